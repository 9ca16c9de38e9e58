#!/usr/bin/env bats
# Work that the tools share among cores gives what one core gives. ThreadSanitizer runs this file.
# shellcheck disable=SC2016

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need taskset
    [ "$(nproc)" -gt 1 ] || skip "needs two cores"
}

# same_on_one_core COMMAND...
same_on_one_core() {
    echo "$*"
    taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$@" >one.out 2>one.err
    "$@" >all.out 2>all.err
    [ -s all.out ]
    cmp one.out all.out
    cmp one.err all.err
}

# same_reports TPROF-ARGUMENT...
same_reports() {
    local choice
    for choice in summary ranks threads lines tree; do
        same_on_one_core tprof "$@" --view $choice --format json
    done
    for choice in html folded pprof firefox trc; do
        same_on_one_core tprof "$@" --format $choice
    done
    same_on_one_core tprof "$@" --view callers --function function_1 --time 0.5,3
}

@test "reports of a job, with a damaged rank, are the same on one core and on all" {
    synthesize job ranks=9 samples=600 frequency=100 depth=8 functions=40 generated=5 threads=2
    truncate -s -300 job/rank6.trc
    same_reports job
}

@test "reports of one long trace are the same on one core and on all" {
    synthesize long samples=40000 frequency=4000 depth=12 functions=40 generated=5 processes=2
    same_reports long.trc
}

@test "many addresses are looked up the same on one core and on all" {
    synthesize app functions=4000 modules=1
    # shellcheck disable=SC2046
    printf '%x\n' $(seq 4096 7 260000) >addresses
    same_on_one_core sh -c 'exec tprof app.syms --lookup - <addresses'
}

@test "a snapshot of several traces is the same on one core and on all" {
    need_perf_events
    mkdir job binaries
    compile binaries/nbody nbody.c -gz -lm
    compile binaries/matmul matmul.c
    tcollect -q -g -o job/1.trc -- binaries/nbody 0.05
    tcollect -q -g -o job/2.trc -- binaries/matmul 0.05
    mv binaries moved
    same_on_one_core sh -c 'gensyms -t job/1.trc -t job/2.trc -S moved -o - >both.syms &&
        tprof job both.syms --view lines'
    contains "$(cat all.out)" nbody.c
}

@test "a snapshot of many compilation units is the same on one core and on all" {
    same_on_one_core sh -c 'gensyms --full -s -b "$0" -o - >full.syms &&
        tprof --dump full.syms | sed "s/ created=[0-9]*//"' "$BUILD_DIR/bin/tcollect"
}
