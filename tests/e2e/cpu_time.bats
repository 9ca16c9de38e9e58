#!/usr/bin/env bats
# The kernel's count of CPU time against the samples, and what is known of each process.
# shellcheck disable=SC2016

load common
load collector

setup_file() {
    compile "$BATS_FILE_TMPDIR/work" time_workloads.c -pthread
}

# near VALUE TRUTH PERCENT
near() {
    between "$(jq -n "$2 * (1 - $3 / 100)")" "$1" "$(jq -n "$2 * (1 + $3 / 100)")"
}

truth() {
    jq -s add used
}

warnings() {
    query '.warnings[]' "$@" 2>/dev/null
}

# The command that the first warning ends in.
cure() {
    warnings "$1" | sed -n 's/.*record again with [^:]*: //p' | head -1
}

@test "a plain run adds up, in JSON, the overview and the foot" {
    need_ptrace
    for backend in perf ptrace; do
        rm -f used
        record t --backend $backend -- ./work spin 0.3
        near "$(query .cpu_seconds.used t.trc)" "$(truth)" 3
        near "$(query .cpu_seconds.sampled t.trc)" "$(truth)" 15
        near "$(query '.rows[0].cpu_used' t.trc --view processes)" "$(truth)" 3
        near "$(query '.rows[0].cpu_used' t.trc --view threads)" "$(truth)" 3
        contains "$(tprof t.trc)" "CPU time: 0.3"
    done
}

@test "random trees of forks, execs, orphans and kills are counted within 3%" {
    need_ptrace
    for run in "perf 1" "perf 6" "ptrace 3" "ptrace 8"; do
        rm -f used
        tcollect --backend "${run% *}" --children -o t.trc -- ./work tree "${run#* }" 2
        equal "$(wc -l <used)" 7
        # Perf's count includes the time that a hypervisor takes, so only a shortfall is a fault.
        between "$(jq -n "$(truth) * 0.97")" "$(query .cpu_seconds.used t.trc)" "$(jq -n "$(truth) * 1.3")"
        lacks "$(warnings t.trc)" outlived
    done
}

@test "threads shorter than a period get a warning, whose cure works as printed" {
    record t -- ./work blink 800
    near "$(query .cpu_seconds.used t.trc)" "$(truth)" 3
    contains "$(warnings t.trc)" "ended between samples (801 ran)"
    contains "$(tprof t.trc --view overview)" "of the CPU time was sampled"
    contains "$(tprof t.trc --format folded 2>&1 >/dev/null)" "was not sampled"
    contains "$(warnings t.trc --time 0,0.1)" "was not sampled"
    tprof t.trc --format trc -o merged.trc
    contains "$(warnings merged.trc)" "was not sampled"
    before=$(query '.cpu_seconds | .sampled / .used' t.trc)
    sh -c "$(cure t.trc)"
    between "$(jq -n "$before + 0.1")" "$(query '.cpu_seconds | .sampled / .used' t.trc)" 2
}

@test "a set-ID child is counted and named" {
    need_root
    cp work setid
    chgrp 54321 setid
    chmod 2755 setid
    tcollect --backend perf -o t.trc -- sh -c './work spin 0.1; ./setid spin 0.3'
    between 0.4 "$(query .cpu_seconds.used t.trc)" 0.5
    contains "$(warnings t.trc)" "set-ID or unreadable programs (setid)"
}

@test "time in the kernel is the cause where only user code is sampled" {
    tcollect --backend perf -e cpu-clock:u -o t.trc -- ./work kernel 0.3
    contains "$(warnings t.trc)" "in the kernel; record again without :u"
}

@test "children that outlive the command are named, and --children waits for them" {
    need_ptrace
    for backend in perf ptrace; do
        rm -f used
        run -5 tcollect --backend $backend -o t.trc -- sh -c './work spin 0.3 & sleep 0.05; exit 5'
        contains "$(warnings t.trc)" "1 process (work) outlived the command"
        wait_for test -s used
        run -5 tcollect --backend $backend --children -o t.trc -- sh -c './work spin 0.2 & exit 5'
        between 0.17 "$(query .cpu_seconds.sampled t.trc)" 0.3
    done
}

# attach_to_server TCOLLECT-OPTION...
attach_to_server() {
    rm -f ready go t.trc
    ./work serve 0.3 &
    local master=$!
    started $master
    wait_for test -e ready
    started "$(pgrep -P $master)"
    tcollect -p $master -o t.trc "$@" &
    wait_for test -e t.trc
    touch go
    wait $!
}

@test "a server's workers are the cause of the gap, and --children records them" {
    need_ptrace
    attach_to_server
    contains "$(warnings t.trc)" "in children that were started before the recording"
    [[ $(cure t.trc) == "tcollect -p "*" -o t.trc --children" ]]
    for backend in perf ptrace; do
        attach_to_server --children --backend $backend
        between 0.25 "$(query .cpu_seconds.sampled t.trc)" 0.4
        between 0.29 "$(query .cpu_seconds.used t.trc)" 0.4
    done
}

@test "time before attaching and while paused is not counted" {
    tcollect --paused -o t.trc -- sh -c './work spin 0.2; tcollect --control on t.trc; ./work spin 0.2
        tcollect --control off t.trc; ./work spin 0.2'
    between 0.18 "$(query .cpu_seconds.used t.trc)" 0.3

    sh -c './work spin 0.3; touch ready; until [ -e go ]; do sleep 0.05; done; ./work spin 0.2' &
    started $!
    wait_for test -e ready
    tcollect -p $! -o a.trc &
    wait_for test -e a.trc
    touch go
    wait $!
    between 0.19 "$(query .cpu_seconds.used a.trc)" 0.3
}

@test "a merged trace keeps the kernel's count only with all the samples" {
    cp work other
    tcollect -o t.trc -- sh -c './work spin 0.1; ./other spin 0.1'
    tprof t.trc --format trc -p other -o part.trc
    equal "$(query .cpu_seconds.used part.trc)" null
    synthesize old
    equal "$(query .cpu_seconds.used old.trc)" null
}

@test "a time namespace changes nothing" {
    unshare -UrTf --monotonic -1 true 2>/dev/null || skip "namespaces are not permitted here"
    for offset in -1 100000; do
        unshare -UrTf --monotonic $offset tcollect --backend perf -o t.trc -- ./work spin 0.2
        between 0.19 "$(query .elapsed t.trc)" 60
        between 150 "$(query '.events[0].samples' t.trc --time "0,$(query .elapsed t.trc)")" 300
    done
}

@test "under another namespace's /proc, the collector mounts its own or refuses" {
    need_namespaces
    need_ptrace
    for backend in perf ptrace; do
        unshare -Urpf tcollect --backend $backend -o t.trc -- sh -c './work spin 0.1; readlink /proc/self >seen'
        gensyms -t t.trc
        between 70 "$(samples_in work t.trc)" 150
        (($(<seen) > 10))
    done
    run -125 unshare -Urpf setpriv --bounding-set=-sys_admin tcollect -o u.trc -- touch ran
    contains "$output" "/proc belongs to another pid namespace"
    [ ! -e ran ]
}

@test "processes show their arguments, parent and status" {
    need_ptrace
    for backend in perf ptrace; do
        run -3 tcollect --backend $backend -o t.trc -- ./work fail 0.05 "it's" 'two words'
        equal "$(query '.rows[0] | "\(.exit) \(.arguments)"' t.trc --view processes)" \
            "3 ./work fail 0.05 'it'\\''s' 'two words'"
    done
    tcollect --backend ptrace -o t.trc -- sh -c 'echo $$ >shell; ./work crash 0.05; true'
    equal "$(query '.rows[0] | "\(.exit) \(.parent)"' t.trc --view processes)" "139 $(<shell)"
}

@test "at 80 columns, namesakes show the arguments that tell them apart" {
    tcollect -o t.trc -- sh -c 'for f in one two; do
        ./work spin 0.05 -quiet -imultiarch x86_64-linux-gnu -D_GNU_SOURCE -I../include $f.c -O2; done'
    run -0 tprof t.trc --view processes --width 80
    contains "$output" "... one.c"
    contains "$output" "... two.c"
}

@test "--no-code keeps arguments out of the trace" {
    tprof -A -r t --no-code -- sh -c './work spin 0.05 my-passphrase; true'
    lacks "$(tprof --dump t.trc t.syms)" my-passphrase
    equal "$(query '.rows[0].arguments' t.trc --view processes)" null
}
