#!/usr/bin/env bats
# tprof starting the other two tools on this machine. The -x modes are in whole_machine.bats.
# shellcheck disable=SC2016,SC2154

load common
load ../targets/checks

setup_file() {
    compile "$BATS_FILE_TMPDIR/ryes" ryes.c
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir scratch work
    export TMPDIR=$PWD/scratch
    cd work || return
    cp "$BATS_FILE_TMPDIR/ryes" .
}

no_scratch_is_left() {
    [ -z "$(ls -A "$TMPDIR")" ]
}

@test "tprof -- COMMAND reports and leaves no file behind" {
    run -0 --separate-stderr tprof -- ./ryes 0.8
    report_has_equal_halves "$output"
    equal "$(ls -A)" ryes
    no_scratch_is_left
}

@test "-A keeps both files, under the command's name or -r" {
    tprof -A -- ./ryes 0.6
    tprof -A -r 'my run' -- ./ryes 0.1
    rm ryes
    ryes_has_equal_halves ryes.trc
    between 70 "$(query '100 * ([.rows[:2][].self[0]] | add) / .events[0].samples' 'my run.trc' --view functions)" 100
    [ -s 'my run.syms' ]
}

@test "post-processing with a snapshot of named files, with and without a file after -k" {
    mkdir elsewhere
    mv ryes elsewhere
    (cd elsewhere && tcollect -o ../ryes.trc -- ./ryes 0.8)
    mv elsewhere/ryes .
    gensyms -k -s -b ./ryes >ryes.syms
    tprof -ukes -r ryes
    report_has_equal_halves "$(cat ryes.prof)"

    rm ryes.prof
    printf '%s\n' 'ffffffff81000000 T _stext' 'ffffffff81000100 T _etext' >kallsyms
    gensyms -k kallsyms -s -b ./ryes >ryes.syms
    tprof -ukes -r ryes
    report_has_equal_halves "$(cat ryes.prof)"
}

@test "the command keeps its input, and its output stays out of a report for programs" {
    run -0 --separate-stderr tprof -- cat <<<"passed through"
    equal "${lines[0]}" "passed through"
    run -0 --separate-stderr tprof --format json -- echo chatter
    equal "$(jq -r .view <<<"$output")" summary
    contains "$stderr" chatter
}

@test "-g, -F and --event reach the collector" {
    tprof -A -g -F 200 --event cpu-clock -- ./ryes 0.5
    between 60 "$(query '.events[0].samples' ryes.trc)" 140
    equal "$(query '.rows[] | select(.callee == "first_half") | .caller' ryes.trc --view callers)" main
}

@test "a command that fails is reported, with its status" {
    run -0 --separate-stderr tprof -- sh -c './ryes 0.1; exit 7'
    contains "$output" first_half
    contains "$stderr" "status 7"
}

@test "a command that cannot start is an error, and the earlier recording is neither lost nor shown" {
    tprof -A -r run -- ./ryes 0.1
    cp run.trc before
    run -1 --separate-stderr tprof -A -r run -- ./absent
    contains "$stderr" absent
    contains "$stderr" "nothing was recorded"
    equal "$output" ""
    cmp run.trc before
}

@test "--attach profiles a running process" {
    ./ryes 30 3>&- &
    started $!
    run -0 --separate-stderr tprof --attach $! -d 1 --view functions
    contains "$output" first_half
    contains "$output" second_half
    kill -0 $!
}

@test "a signal ends the recording and the report still comes" {
    tprof -- sh -c './ryes 0.2; touch ready; exec ./ryes 30' >report 2>errors 3>&- &
    started $!
    wait_for test -e ready
    kill -TERM $!
    wait $!
    contains "$(cat report)" first_half
    lacks "$(cat report errors)" "cut short"
    no_scratch_is_left
}

@test "temporary files go even when tprof is killed" {
    tprof -- sh -c 'echo $$ $PPID >pids; exec sleep 30' >/dev/null 2>&1 3>&- &
    wait_for test -s pids
    started "$(cat pids)"
    run -1 no_scratch_is_left
    kill -KILL $!
    wait_for no_scratch_is_left
}

@test "the other tools are found beside tprof, through a link, then on PATH" {
    mkdir linked alone
    ln -s "$BUILD_DIR/bin/tprof" linked
    cp "$BUILD_DIR/bin/tprof" alone
    run -0 env PATH=/nowhere linked/tprof -- ./ryes 0.1
    contains "$output" first_half
    run -0 alone/tprof -- ./ryes 0.1
    contains "$output" first_half
    run -1 env PATH=/nowhere alone/tprof -- ./ryes 0.1
    contains "$output" "tcollect is neither beside tprof nor on PATH"
}

@test "-S names a stripped program for one report, and --save-syms for good" {
    mkdir -p build/deep
    cp ryes build/deep/unstripped
    strip ryes
    record ryes -- ./ryes 0.3
    rm ryes
    cp ryes.syms before
    equal "$(share first_half ryes.trc)" 0
    between 25 "$(share first_half ryes.trc -S nowhere:build)" 75
    cmp ryes.syms before
    no_scratch_is_left

    tprof ryes.trc -S build --save-syms
    rm -r build
    between 25 "$(share first_half ryes.trc)" 75
}

@test "--sysroot names a trace that has no snapshot" {
    tcollect -- ./ryes 0.3
    install -D ryes "sysroot/$PWD/ryes"
    rm ryes
    between 25 "$(share first_half ryes.trc --sysroot sysroot)" 75
    [ ! -e ryes.syms ]
}

@test "a --jit file that is not there is an error that names it" {
    record ryes -- ./ryes 0.05
    run -1 tprof ryes.trc --jit absent.map
    contains "$output" absent.map
}
