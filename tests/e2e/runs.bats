#!/usr/bin/env bats
# Months of runs: --rotate, --tag, --since and --until, and the runs and samples views.

load common
load firmware
load sketches

# sketch_day ROOT DAY FIRMWARE SOLVE: a run at noon UTC of that day of March, with SOLVE of 100.
sketch_day() {
    sketch "$1" <<END
event|cpu-clock|10000000
date|$(date -d "2026-03-$2 12:00 UTC" +%s)
run|$1|board|||stacks
fact|tag.firmware|$3
$(sketch_program)
thread|10|10|app|app
samples|$4|0|app:0x200|app:0x110
samples|$((100 - $4))|0|app:0x310|app:0x120
END
}

sketch_days() {
    mkdir runs
    sketch_day runs/c 01 1.0 10
    sketch_day runs/b 02 1.0 12
    sketch_day runs/a 03 '2 "rc"' 60
}

days() {
    query '[.rows[].date[8:10]] | join(" ")' "$@" --view runs
}

rotation_adds_up() {
    compile fw ryes.c
    tcollect -q "$@" --rotate 0.5 --tag board=b1 -o runs/ -- ./fw 2
    rm fw
    between 4 "$(query '.rows | length' runs --view runs --tag board=b1)" 40
    equal "$(query '.warnings | length' runs --view runs)" 0
    between 1.95 "$(query .cpu_seconds.used runs)" 2.2
    between 0.95 "$(query '.cpu_seconds | .sampled / .used' runs)" 1.05
    has_halves runs
    equal "$(query '[.rows[].exit] | .[-2:] | map(tostring) | join(" ")' runs --view runs)" "null 0"
    local traces=(runs/*.trc)
    equal "$(query '.rows[0].arguments' "${traces[2]}" --view processes)" "./fw 2"
    between 0.8 "$(query '.cpu_seconds | .sampled / .used' "${traces[2]}")" 1.2
    equal "$(query '.rows[0].module' "${traces[2]}" --view functions)" fw
}

@test "rotation writes whole traces with their snapshots, whose time adds up" {
    need_perf_events
    rotation_adds_up -g
}

@test "rotation adds up on the ptrace back end too" {
    need_ptrace
    rotation_adds_up --backend ptrace -F 200
}

@test "no sample falls between two traces" {
    need_perf_events
    echo '#include <stdlib.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
            for (int i = 0; i < 5000; i++, usleep(100))
                *(char *)mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
        }' >faults.c
    gcc -g faults.c -o faults
    tcollect -q -e page-faults@1 --rotate 0.1 -o runs/ -- ./faults
    between 5 "$(query .runs runs)" 1000
    equal "$(query '.rows[] | select(.function == "main") | .self[0]' runs --view functions)" 5000
}

@test "each trace has by itself a deleted program, generated code and Python's functions" {
    need_perf_events
    need_runtime python3.12
    compile fw ryes.c
    compile jit jit_announce.c -pthread
    # shellcheck disable=SC2016
    JITDUMPDIR=$PWD tcollect -q --python --rotate 0.4 -o runs/ -- sh -c \
        '"$0" "$1" shares 1.5 & ./jit 1.5 announce & ./fw 1.5 & sleep 0.1; rm fw; wait' \
        "$RUNTIME/bin/python3" "$PROGRAMS/shares.py"
    local traces=(runs/*.trc)
    rm -f runs/*.syms ./*.dump "/tmp/perf-$(query '.rows[0].pid' runs --view processes -p jit).map"
    gensyms -q -t "${traces[2]}"
    equal "$(query '[.rows[] | select(.function and .self[0] > 3) | .module] | unique |
        map(select(. == "fw" or . == "[generated]" or . == "[python]")) | length' \
        "${traces[2]}" --view functions)" 3
    lacks "$(tprof "${traces[2]}" --view asm -p jit)" "no machine code"
}

@test "-L bounds the folder, spares other files, and --control stops the recording" {
    need_perf_events
    compile fw ryes.c
    mkdir runs
    head -c 100000 /dev/zero >runs/other-20200101T000000.000Z-1-aaaaaa.trc.keep
    TPROF_STORE=store tcollect -q --rotate 0.1 -L 16k -o runs/ -- ./fw 0.01
    local first=(runs/*Z-*.trc)
    ./fw 60 &
    started $!
    TPROF_STORE=store tcollect -q --rotate 0.1 -L 16k -o runs/ -p $! &
    started $!
    wait_for test ! -e "${first[0]}"
    tcollect --control stop runs
    wait $!
    between 4000 "$(cat runs/*.trc runs/*.syms | wc -c)" 16384
    ls runs/*.keep
    between 80 "$(query '100 - 100 * .events[0].unresolved / .events[0].samples' runs --store store)" 100
}

@test "tprof rotates too, here and through --via" {
    need_perf_events
    compile fw ryes.c
    for via in '' env; do
        run -0 --separate-stderr tprof ${via:+--via $via} --rotate 0.3 -o "runs$via/" --tag a=b \
            --view runs --format json -- ./fw 0.8
        between 3 "$(jq '[.rows[] | select(.tags.a == "b")] | length' <<<"$output")" 40
        has_halves "runs$via"
    done
    run -2 tprof --rotate 1 -- ./fw
    run -2 tcollect --rotate 1 -o one.trc -- ./fw
    contains "$output" "-o DIR/"
    run -2 tcollect --tag firmware -- ./fw
    contains "$output" KEY=VALUE
}

@test "runs are listed oldest first, with a function's share of each" {
    sketch_days
    equal "$(query '.rows[2] | [.file, .date, .host, .tags.firmware] | join("|")' runs --view runs)" \
        'runs/a.trc|2026-03-03T12:00:00Z|board|2 "rc"'
    equal "$(query '[.rows[].self_share] | join(" ")' runs --view runs --function solve)" "0.1 0.12 0.6"
    run -0 tprof runs --view runs --function solve --width 80
    contains "$(tr -s ' ' <<<"$output")" '2026-03-03 12:00:00 0.600 60.00 ########## firmware=2 "rc"'
}

@test "tags and dates choose runs, also among those of one file" {
    sketch_days
    cat runs/*.trc >joined.trc
    cp runs/a.syms joined.syms
    tprof runs --format trc -o merged.trc
    for input in runs joined.trc merged.trc; do
        equal "$(days $input --tag firmware=1.0)" "01 02"
        equal "$(days $input --tag ' firmware = 2 "rc" ' --tag firmware=3)" 03
        equal "$(TZ=UTC days $input --since 2026-03-02)" "02 03"
        equal "$(TZ=UTC days $input --since 2026-03-02 --until 2026-03-02)" 02
        equal "$(TZ=UTC days $input --until 20260303 --since 9999w --tag firmware=1.0)" "01 02"
        run -1 tprof $input --tag firmware=1.0 --tag board=x
        contains "$output" "no run in $input"
    done
    equal "$(days runs --since 2026-03-02t12:00z)" "02 03"
    equal "$(days runs --since 2026-03-02T12:00:00.5Z)" 03
    equal "$(days runs --until '2026-03-02 13:30+01:00')" "01 02"
    equal "$(TZ=XXX-2 days runs --until 2026-03-02T13:30)" 01
    equal "$(share solve runs --since 2026-03-03T00Z)" 60
    for bad in yesterday 2026-02-30 03/02/2026 2026-03-02T25:00 2M 2 -2h ''; do
        run -2 tprof runs --since "$bad"
        contains "$output" "'$bad'"
    done
}

@test "a run that is not chosen is not unpacked, and its snapshot is not opened" {
    sketch_days
    echo damaged >runs/c.syms
    printf '%020d' 0 | dd of=runs/c.trc bs=1 seek=$(($(stat -c %s runs/c.trc) - 90)) conv=notrunc
    between 2 "$(query '.warnings | length' runs)" 9
    equal "$(query '.warnings | length' runs --since 2026-03-02T00Z)" 0
}

@test "two builds of one program are told apart, and can be chosen" {
    for flag in -O1 -O2; do
        compile fw ryes.c $flag
        record "run$flag" -- ./fw 0.2
    done
    local id view
    id=fw@$(readelf -n fw | awk '/Build ID/ { print substr($3, 1, 6) }')
    for view in modules functions lines addresses loops asm samples; do
        equal "$(query '[.rows[].module | select(startswith("fw"))] | unique | length' \
            run-O?.trc --view $view -l 0)" 2
    done
    equal "$(query '.rows[1].builds[0]' run-O?.trc --view runs)" "$id"
    equal "$(query '[.rows[].module] | unique | join(" ")' run-O?.trc --view functions --module "$id")" "$id"
    equal "$(query '[.rows[].module] | unique | length' run-O?.trc --view functions --module fw)" 2
    equal "$(query '.rows[0].module' run-O2.trc --view functions)" fw
}

@test "the samples view has a row for each, in every format" {
    sketch many <<END
event|cpu-clock|1000000
run|one|board|||stacks
$(sketch_program)
thread|10|11|app|worker
at|250|3
samples|10000|0|app:0x210|app:0x110
samples|1|0|app:0x310|cut
END
    equal "$(query '.rows | length' many.trc --view samples)" 10001
    equal "$(tprof many.trc --view samples --format tsv | wc -l)" 10002
    equal "$(tprof many.trc --view samples | grep -c ' dot ')" 10000
    equal "$(query '.rows | length' many.trc --view samples --top 5000)" 5000
    equal "$(query '.rows[9000] | [.time, .tid, .cpu, .weight, .function, .line, .stack] | join(" ")' \
        many.trc --view samples)" "0.25 11 3 1000000 dot 5 main;solve;dot"
    equal "$(query '[.rows[].stack] | join(" ")' many.trc --view samples --function walk)" "[cut short];walk"
}

@test "the documented DuckDB query gives each day's share" {
    need_runtime duckdb
    sketch_days
    PATH=$RUNTIME/bin:$PATH
    run -0 bash -c "$(sed -n '/^tprof runs\/ --view samples/,/^```/p' "$ROOT/docs/always-on.md" | sed '$d')"
    contains "$(tr -s ' ' <<<"${output//│/}")" "2026-03-03 60.0"
    contains "$(tr -s ' ' <<<"${output//│/}")" "2026-03-01 10.0"
}

@test "systemd accepts the unit, and tcollect its options" {
    need systemd-analyze
    sed "s|^ExecStart=|&$BUILD_DIR/bin/|" "$ROOT/scripts/tcollect.service" >tcollect.service
    run -0 systemd-analyze verify --man=no ./tcollect.service
    equal "$output" ""
    local options
    read -ra options < <(sed -n 's/.*TCOLLECT_OPTIONS=-a \(.*\)"/\1/p' tcollect.service)
    tcollect -q "${options[@]}" -o runs/ -- true
    ls runs/*.syms
}
