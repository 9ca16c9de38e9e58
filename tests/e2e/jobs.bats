#!/usr/bin/env bats
# Whole MPI jobs, and merged traces.

load common

# same_reports "INPUT..." "INPUT..."
same_reports() {
    local view side
    for view in ranks threads cpus modules functions lines addresses callers tree; do
        for side in 1 2; do
            # shellcheck disable=SC2086
            query '{events, rows} | del(.rows[].fix)' ${!side} --view $view >$side.json
        done
        cmp 1.json 2.json || { echo "the $view view differs" && return 1; }
    done
}

@test "30 ranks of an MPI program give every view, and the slow rank is named" {
    need mpicc.mpich mpiexec.mpich
    need_perf_events
    mpicc.mpich -O2 -g -fno-math-errno -I"$PROGRAMS" -o nbody "$PROGRAMS/mpi_nbody.c" -lm
    UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -np 30 \
        tcollect -F 500 -o job/ -- ./nbody 100 17
    gensyms -t job
    rm nbody

    equal "$(query '[.rows[].rank] | sort == [range(30)]' job --view ranks)" true
    local hottest
    hottest=$(query '.rows[] | select(.function == "compute_forces")' job --view functions)
    equal "$(jq .ranks.max_rank <<<"$hottest")" 17
    between 2 "$(jq '.ranks.max / .ranks.mean' <<<"$hottest")" 6
    equal "$(query '[.rows[] | select(.module | startswith("libmpi")) | .self[0]] | add > 0' job --view modules)" true
    equal "$(query '[.rows[] | select(.function == "compute_forces")][0] | "\(.path | split("/")[-1]) \(.ranks.max_rank)"' job --view lines)" "mpi_nbody.c 17"
    equal "$(query '.rows[] | select(.depth == 2) | "\(.line) \(.ranks.max_rank)"' job --view loops --function compute_forces)" \
        "$(grep -n 'inner loop' "$PROGRAMS/mpi_nbody.c" | cut -d: -f1) 17"

    tprof job --format trc -o all.trc
    same_reports job "all.trc $(echo job/*.syms)"
}

@test "merging in stages gives exactly the counts of merging at once" {
    synthesize job ranks=12 samples=3000 depth=6 threads=2 processes=2 generated=20 rank=5 extra=700
    tprof job --format trc -o once.trc
    tprof job/rank{0..3}.trc --format trc -o a.trc 2>warnings
    tprof job/rank{4..10}.trc --format trc -o b.trc
    tprof a.trc b.trc --format trc -o ab.trc
    tprof ab.trc job/rank11.trc --format trc -o staged.trc
    lacks "$(cat warnings)" missing
    same_reports job "once.trc job/job.syms"
    same_reports job "staged.trc job/job.syms"
    between 30 "$(query '[.rows[] | select(.function | test("generated"))] | length' staged.trc job/job.syms --view functions)" 40
}

@test "a merged trace is smaller, and a rank that is given again counts once" {
    synthesize job ranks=40 samples=6000 frequency=100
    tprof job --format trc -o all.trc
    between 1 "$(wc -c <all.trc)" $(($(cat job/*.trc | wc -c) / 4))
    equal "$(query '.events[0].samples' all.trc job all.trc)" 240000
    equal "$(query '.events[0].samples' all.trc --rank 3,7)" 12000
}

@test "what went wrong in a rank survives merging" {
    synthesize job ranks=4 samples=3000
    truncate -s -100 job/rank1.trc
    echo junk >job/rank2.trc
    tprof job --format trc -o all.trc
    tprof all.trc --format trc -o again.trc
    local warnings
    warnings=$(query '.warnings[]' again.trc --view ranks)
    contains "$warnings" "rank 1 on node0 is unfinished"
    contains "$warnings" "rank2.trc is not a trace"
    contains "$warnings" "rank 2 is missing"
}

@test "a merged trace keeps its attachments, once" {
    need_perf_events
    compile ryes ryes.c
    for name in a b; do
        cp ryes gone
        exec 7<gone
        rm gone
        tcollect -o $name.trc -- /proc/self/fd/7 0.1
    done
    exec 7<&-
    rm ryes
    tprof a.trc b.trc --format trc -o both.trc
    equal "$(tprof --dump both.trc | grep -c '^file .*gone')" 1
    gensyms -t both.trc
    between 25 "$(share first_half both.trc)" 75
}
