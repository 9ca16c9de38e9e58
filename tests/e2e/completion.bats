#!/usr/bin/env bats
# Bash completion, and that it keeps up with --help.

load common

# completes WORD...: the sorted offers for the last word, on one line.
completes() {
    bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _tprof_complete; printf "%s\n" "${COMPREPLY[@]}"' \
        "$ROOT/scripts/completion.bash" "$@" | LC_ALL=C sort | paste -sd ' '
}

@test "every option of --help is offered, and nothing else" {
    local tool
    for tool in tcollect gensyms tprof; do
        equal "$(completes $tool -)" \
            "$($tool --help | grep -oE '^  (-[a-zA-Z](, |\b))?(--[a-z-]+)?' | tr ', ' '\n' | grep . | LC_ALL=C sort | paste -sd ' ')"
    done
    equal "$(completes tprof --sort-)" --sort-event
}

@test "the offered choices are those that the tools accept" {
    local option
    for option in "tprof --view" "tprof --format" "tprof --color" "tcollect --stacks" \
        "tprof --sort" "tprof --names" "tcollect --backend" "tcollect --control"; do
        # shellcheck disable=SC2086
        equal "$(completes $option '')" \
            "$($option '?????????' 2>&1 | sed -n 's/.*the choices are //p' | tr -s ', ' '\n' | LC_ALL=C sort | paste -sd ' ')"
    done
}

@test "values are completed after a space, an equals sign, a cluster and a comma" {
    equal "$(completes tprof --view l)" "lines loops"
    equal "$(completes tprof --view = l)" "lines loops"
    equal "$(completes tprof --stacks =)" "cfi fp none"
    contains "$(completes tcollect -gp "1,$$")" "1,$$"
    equal "$(completes tprof --top '')" ""
}

@test "events are this machine's" {
    need_perf_events
    equal "$(completes tcollect -e cpu-clock,page-)" cpu-clock,page-faults
    equal "$(completes tprof --event task)" task-clock
}

@test "files are offered by kind, and a command after -- or -x" {
    mkdir job
    touch 'my run.trc' run.syms notes.txt
    equal "$(completes tprof '')" "job my run.trc run.syms"
    equal "$(completes gensyms -t '')" "job my run.trc"
    equal "$(completes gensyms -S lib : j)" job
    equal "$(completes gensyms -S lib :)" job
    equal "$(completes gensyms --jit n)" notes.txt
    contains "$(completes tcollect -g -- gensy)" gensyms
    contains "$(completes tprof -ukesx gensy)" gensyms
    equal "$(completes tcollect -- cat n)" notes.txt
}
