# What must hold for the files that come out of a guest, whether fresh or golden, and for
# other recordings of the same workloads. The checks read files from the current directory.
# shellcheck shell=bash

# ryes_has_equal_halves TRACE
ryes_has_equal_halves() {
    local first second
    first=$(share first_half "$1")
    second=$(share second_half "$1")
    between 38 "$first" 62
    between 38 "$second" 62
    between 88 "$(jq -n "$first + $second")" 100
}

# report_has_equal_halves TEXT: the same, in the classic report.
report_has_equal_halves() {
    local first second
    first=$(awk '$1 == "first_half" { print $2; exit }' <<<"$1")
    second=$(awk '$1 == "second_half" { print $2; exit }' <<<"$1")
    # These are shares of the machine, where a collector under a sanitizer takes a third.
    between 50 "$(jq -n "$first + $second")" 100
    between 38 "$(jq -n "100 * $first / ($first + $second)")" 62
}

# ryes_has_right_lines TRACE: each half's time is on the line where it spins.
ryes_has_right_lines() {
    local lines
    mapfile -t lines < <(grep -n 'SPIN(' "$PROGRAMS/ryes.c" | cut -d: -f1)
    equal "$(query '[.rows[:2][] | "\(.function) \(.path):\(.line)"] | sort | join(", ")' "$1" --view lines)" \
        "first_half /src/tests/programs/ryes.c:${lines[0]}, second_half /src/tests/programs/ryes.c:${lines[1]}"
}

# Everything but the dynamic linker's start-up runs below the program's own entry.
sort_stacks_reach_the_entry() {
    local entry='.function == "_start" and .module == "sort"'
    # PowerPC's _start jumps to libc instead of calling it, and so has no frame.
    [[ $(tprof sort.trc --view functions) != *"(ppc64le)"* ]] || entry='.function == "__libc_start_main"'
    between 99 "$(query '100 * ([.rows[] | select('"$entry"') | .total[0]] | add // 0)
        / ([.rows[] | select(.module | startswith("ld") | not) | .self[0]] | add)' sort.trc --view functions)" 101
    equal "$(query '[.rows[] | select(.callee == "scramble") | .caller] | unique | join(" ")' \
        sort.trc --view callers)" compare_keys
}

sort_names_the_guests_libc() {
    between 90 "$(query '100 * ([.rows[] | select(.module == "libc.so.6" and (.function // "" | startswith("qsort")))
        | .total[0]] | max) / .events[0].samples' sort.trc --view functions)" 100
}

events_share_the_callers_view() {
    equal "$(query '[.events[].name | sub(":.*"; "")] | join(" ")' events.trc --view callers)" "cycles page-faults"
    local edge='[.rows[] | select(.caller == "main" and .callee == '
    between 195 "$(query "$edge"'"touch_pages")][0].total[1]' events.trc --view callers)" 205
    between 100 "$(query "$edge"'"compute")][0].total[0]' events.trc --view callers)" 100000
    between 0 "$(query "$edge"'"compute")][0].total[1]' events.trc --view callers)" 1
}

machine_shows_processes_and_a_kernel_module() {
    equal "$(query '[.rows[] | select(.command == "ryes")] | length' machine.trc --view processes)" 1
    between 20 "$(query '[.rows[] | select(.function == "first_half") | .self[0]] | add' machine.trc --view functions)" 100000
    equal "$(query '[.rows[] | select(.kind == "kmod")] | length > 0' machine.trc --view modules)" true
    local report
    report=$(tprof -e machine.trc)
    contains "$report" zram
    [[ $report =~ zram_[a-z_]+ ]]
    lacks "$report" first_half
}
