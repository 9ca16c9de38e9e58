#!/usr/bin/env bats
# Seeded runs with a known truth: no name is wrong, and the CPU time adds up.

load common
load stack_checks

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    compile chaos chaos.c -ldl -fno-omit-frame-pointer
    for n in 0 1 2 3; do
        echo "void work_$n(long count) { while (count) count--; }" |
            gcc -O0 -shared -fPIC -x c - -o work_$n.so
    done
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/* .
    export JITDUMPDIR=$PWD
    need_perf_events
    need_ptrace
}

# names_hold LEAST: that percentage of the samples has a name, and none has a wrong one.
names_hold() {
    jq -r '"/tmp/perf-\(.pid).map"' used | xargs rm -f
    gensyms -q -t run.trc
    tprof run.trc --format folded >stacks 2>/dev/null
    equal "$(grep -P 'call_(\d);work_(?!\1)' stacks)" ""
    grep -q 'call_[0-9];work_' stacks
    between 0 "$(stack_share 'generated' run.trc)" $((100 - $1))
}

# holds LEAST SEED SOURCE OPTION...
holds() {
    echo "seed $2, $3, ${*:4}"
    rm -f used
    tcollect -q -g -o run.trc "${@:4}" -- ./chaos "$2" 16 "$3"
    names_hold "$1"
    local truth
    truth=$(jq -s 'map(.seconds) | add' used)
    # Perf's count includes the time that a hypervisor takes, so it may be higher.
    between "$(jq -n "$truth * 0.97")" "$(query .cpu_seconds.used run.trc)" "$(jq -n "$truth * 1.3")"
    between "$(jq -n "$truth * 0.9")" "$(query .cpu_seconds.sampled run.trc)" "$(jq -n "$truth * 1.3")"
}

# CHAOS_SEEDS tries more.
@test "names from jitdumps and libraries are right on both back ends" {
    for seed in ${CHAOS_SEEDS:-1 2}; do
        holds 70 "$seed" dump --backend perf
        holds 70 "$seed" dump --backend ptrace
    done
}

@test "names from perf maps are right on both back ends" {
    for seed in ${CHAOS_SEEDS:-3 4}; do
        holds 50 "$seed" map --backend perf
        holds 50 "$seed" map --backend ptrace
    done
}

@test "a child has no name that its parent announced just after the fork" {
    for backend in perf ptrace; do
        rm -f used
        tcollect -q -g --backend $backend -o run.trc -- ./chaos 0 24 dump
        names_hold 70
    done
}

@test "names end where the files stop being saved" {
    for seed in ${CHAOS_SEEDS:-5}; do
        holds 0 "$seed" dump --backend perf --save-limit 5k
        contains "$(query '.warnings[]' run.trc)" "--save-limit"
        holds 0 "$seed" dump --backend ptrace --save-limit 5k
    done
}

@test "a killed collector leaves no wrong name" {
    for backend in perf ptrace; do
        rm -f used run.trc finished
        tcollect -q -g --backend $backend -o run.trc -- sh -c './chaos 6 90 dump; touch finished' &
        sleep 1.3
        kill -KILL $!
        wait_for test -e finished
        names_hold 40
    done
}
