#!/usr/bin/env bats
# --wall, and the reports of waits.
# shellcheck disable=SC2016

load common
load collector
load sketches
load wait_checks

setup_file() {
    compile "$BATS_FILE_TMPDIR/work" wait_workloads.c -pthread
}

all_is_right() {
    gensyms -t t.trc
    phases_are_right t.trc timed
    lives_add_up t.trc timed
    causes_are_right t.trc
}

# seconds EVENT TPROF-ARGUMENT...
seconds() {
    query ".events[] | select(.name == \"$1\") | .weight / 1e9" "${@:2}"
}

@test "each kind of wait gets its time, reason, count and longest" {
    tcollect --wall -o t.trc -- ./work mixed 2
    all_is_right
    equal "$(query '[.events[] | .name + " " + .kind] | join(", ")' t.trc)" "wall wall, cpu-clock cpu, wait wait"
    equal "$(wait_of sleep_long .count t.trc)" "$(jq .rounds timed)"
    between 0.059 "$(wait_of sleep_long .longest t.trc)" 0.5
    between "$(jq '.rounds * 70' timed)" "$(wait_of sleep_short .count t.trc)" "$(jq '.rounds * 130' timed)"
    # A file system in memory has nothing to wait for.
    [ "$(stat -fc %T .)" = tmpfs ] ||
        equal "$(wait_of sync_file '.call + " " + .object' t.trc --reason disk)" "fsync $PWD/journal"
}

@test "an ordinary user gets the same, from a program with frame pointers" {
    compile work wait_workloads.c -pthread -fno-omit-frame-pointer
    become_public
    as_user ./tcollect --wall -o t.trc -- ./work mixed 2
    all_is_right
}

@test "so does ptrace, from a program without optimisation" {
    need_ptrace
    compile work wait_workloads.c -pthread -O0
    tcollect --backend ptrace --wall -o t.trc -- ./work mixed 2
    all_is_right
}

@test "root gets the kernel's frames of a wait" {
    need_root
    [ -r /proc/self/stack ] && cat /proc/self/stack >/dev/null || skip "the kernel shows no stacks here"
    record t --wall -- ./work sleepers 1 0.3
    between 90 "$(query '100 * (.rows[] | select(.kind == "kernel") | .self[2]) / .events[2].samples' t.trc --view modules)" 100
}

@test "a thread that sleeps from before the start until after the end is seen, and never woken" {
    need_ptrace
    for backend in perf ptrace; do
        rm -f ready input
        mkfifo input
        ./work still <input >switches 3>&- &
        started $!
        exec 8>input
        wait_for test -e ready
        record t --wall --backend $backend -p $! -d 0.5
        exec 8>&-
        wait $!
        equal "$(wait_of lie_still '.reason + " " + .object' t.trc)" "pipe $PWD/input"
        between 0.45 "$(wait_of lie_still '.self_weight[0] / 1e9' t.trc)" 1
        [ $backend = ptrace ] || equal "$(cat switches)" 1
    done
}

@test "a socket is named by its address, and a child is a reason" {
    port=$(tcollect --wall -o t.trc -- ./work client)
    gensyms -t t.trc
    equal "$(wait_of await_reply .reason t.trc)" socket
    contains "$(wait_of await_reply .object t.trc)" "127.0.0.1:$port"
    equal "$(wait_of await_child .reason t.trc)" child
    equal "$(query '[.rows[].reason] | unique | join(" ")' t.trc --view waits --reason SOCKET)" socket
    between 0.28 "$(seconds wall t.trc --reason socket)" 1
    run -2 tprof t.trc --reason boredom
    contains "$output" "sleep, lock"
}

@test "idle threads cost few bytes, and do not drown the answer" {
    record t --wall -- ./work pool 1000 1.5
    between 0 "$(stat -c %s t.trc)" 150000
    equal "$(query '[.rows[] | select(.reason != "preempted")][0].function' t.trc --view waits)" sleep_long
    equal "$(wait_of await_job .idle t.trc --reason lock)" true
    run tprof t.trc --view overview --width 80
    # A new thread that waits long for a CPU is not idle throughout.
    [[ $(tr -s '\n ' ' ' <<<"$output") =~ ([0-9]+)\ of\ 1001\ threads\ throughout ]]
    between 500 "${BASH_REMATCH[1]}" 1000
    contains "$output" sleep_long
    lacks "$output" await_job
    between 10 "${#lines[@]}" 24
}

@test "the path shown for a wait is the heaviest over all threads" {
    record t --wall -- ./work crowd
    contains "$(tprof t.trc --view overview --width 80 --reason sleep)" "in_a_crowd > rest > sleep_long"
}

@test "a trace of waits without a clock is read by every view and format" {
    {
        printf '%s\n' 'event|wait|1000000' 'run|a|node|||stacks'
        sketch_program
        printf '%s\n' 'thread|10|10|app' 'samples|50|0|app:0x310|app:0x110'
    } | sketch t
    equal "$(query '.rows[0] | [.function, .self_weight[0]] | join(" ")' t.trc --view functions)" "walk 50000000"
    for option in view format; do
        for choice in $(tprof "--$option" x 2>&1 | sed -n 's/,//g; s/.*the choices are //p'); do
            run tprof t.trc "--$option" "$choice" -o out
            ((status == 0)) || equal "$choice $status" "llvm-profile 1"
        done
    done
}

@test "waits too brief to read still add up" {
    took=$(tcollect --wall -o t.trc -- ./work ping-pong 50000)
    gensyms -t t.trc
    for life in $(query '.rows[].self_weight[0] / 1e9' t.trc --view threads); do
        between "$(jq -n "$took * 0.95")" "$life" "$(jq -n "$took * 1.1 + 0.1")"
    done
}

@test "a time range takes its part of a long wait" {
    record t --wall -- ./work sleepers 1 1.2
    between 0.79 "$(query '[.rows[].self_weight[0]] | add / 1e9' t.trc --view waits --time 0.5,0.9)" 0.81
}

@test "exports, merges and comparisons have the waits" {
    record a --wall -- ./work mixed 0.5
    record b --wall -- ./work mixed 1
    contains "$(tprof a.trc --format folded)" "mixed;sleep_long;"
    lacks "$(tprof a.trc --format folded --sort-event cpu-clock --reason lock)" sleep_long
    for format in pprof callgrind firefox; do
        tprof a.trc --format $format -o exported
        zcat -f exported | grep -qa sleep_long
    done
    sum=$(jq -n "$(seconds wait a.trc) + $(seconds wait b.trc)")
    tprof a.trc b.trc --format trc -o both.trc
    between "$(jq -n "$sum * 0.999")" "$(seconds wait both.trc a.syms b.syms)" "$(jq -n "$sum * 1.001")"
    equal "$(wait_of wait_for_lock .holder both.trc a.syms b.syms)" hold_the_lock
    contains "$(tprof b.trc --base a.trc --own-code)" sleep_long
    record plain -- ./work mixed 0.3
    run -1 tprof a.trc --base plain.trc
    contains "$output" "did not record wall"
}

@test "a program that mostly waits is told of --wall, in a command that works" {
    record t -- ./work sleepers 1 0.6
    contains "$(tprof t.trc --view waits)" "--wall"
    command=$(tprof t.trc --view overview | grep -o 'tcollect .*--wall.*')
    eval "$command"
    between 1.1 "$(seconds wait ./*.trc)" 2
}

@test "tprof records waits itself, also through --via" {
    contains "$(tprof --wall --view waits -- ./work mixed 0.3)" "held by hold_the_lock"
    tprof --wall -A -r there --via env -- ./work mixed 0.3
    equal "$(wait_of wait_for_lock .object there.trc)" ledger_lock
}

@test "Redis with appendfsync always shows fdatasync and its file" {
    need redis-check-rdb redis-benchmark redis-cli
    [ "$(stat -fc %T .)" != tmpfs ] || skip "the scratch folder is in memory"
    ln -s "$(command -v redis-check-rdb)" redis-server
    tcollect --wall -o t.trc -- ./redis-server --port 0 --unixsocket s --save '' \
        --appendonly yes --appendfsync always >log 3>&- &
    started $!
    wait_for redis-cli -s s ping
    timeout 2 redis-benchmark -s s -t set -c 4 -l -q >/dev/null || true
    redis-cli -s s shutdown nosave
    wait $!
    gensyms -t t.trc
    tprof t.trc --view overview --width 80 | grep 'flushAppendOnlyFile  *fdatasync .*incr.aof'
}

@test "PostgreSQL with contended updates shows the wait for the row's lock" {
    need_runtime postgres
    need_namespaces
    PATH=$RUNTIME/bin:$PATH
    # It refuses to run as root.
    nobody=(unshare --map-user=65534 --map-group=65534)
    export PGHOST=$PWD PGUSER=tester PGDATABASE=postgres
    "${nobody[@]}" initdb -D data -A trust -U tester --no-sync >/dev/null
    "${nobody[@]}" tcollect --wall -o t.trc -- postgres -D data -k "$PWD" -c listen_addresses= \
        -c timezone=UTC0 -c log_timezone=UTC0 2>log 3>&- &
    wait_for pg_isready
    started "$(head -1 data/postmaster.pid)"
    pgbench -iq && pgbench -c 12 -T 2
    kill -INT "$(head -1 data/postmaster.pid)"
    wait $!
    gensyms -t t.trc
    contains "$(tprof t.trc --view overview --width 80)" ProcSleep
}
