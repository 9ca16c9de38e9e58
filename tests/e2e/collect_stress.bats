#!/usr/bin/env bats
# The collector under pressure: every loss is counted, and the workload is not harmed.
# shellcheck disable=SC2016

load common
load collector

has_exited() {
    [ ! -e "/proc/$1/exe" ]
}

# peak_kib TCOLLECT-OPTION... -- SCRIPT: the collector's peak memory when the script has run.
peak_kib() {
    tcollect "${@:1:$#-1}" sh -c "${*: -1}"'; sleep 0.3; awk "/^VmHWM/ { print \$2 }" /proc/$PPID/status'
}

# unattended TCOLLECT-OPTION... COMMAND: the collector is stopped while the command runs. The shell
# waits on a pipe, since polling would add page faults for as long as a busy machine kept it waiting.
unattended() {
    mkfifo go
    tcollect "${@:1:$#-1}" -- sh -c 'echo $$ >pid; read -r line <go; exec '"${*: -1}" 2>errors 3>&- &
    started $!
    wait_for test -s pid
    kill -STOP $!
    echo >go
    wait_for has_exited "$(cat pid)"
    kill -CONT $!
    wait $!
}

@test "what a full ring drops is counted, up to the last sample" {
    unattended -T 4k -e page-faults@1 -o t.trc './work faults 20000'
    between 19500 "$(query '.events[0].lost' t.trc)" 23000
    contains "$(cat errors)" " $(query '.events[0].lost' t.trc) lost"
}

@test "after mapping records are lost, no sample gets the previous program's names" {
    workload one -DBUSY=in_one -no-pie
    workload two -DBUSY=in_two -no-pie
    tcollect -o t.trc -- taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" \
        ./one flood go ./two exec /bin/sh -c 'touch finished' 2>errors 3>&- &
    started $!
    wait_for test -e ready
    kill -STOP $!
    touch go
    wait_for test -e finished
    kill -CONT $!
    wait $!
    contains "$(cat errors)" "mapping and process records lost"
    gensyms -t t.trc
    equal "$(samples_in in_one t.trc)" 0
}

@test "a rate above the kernel's maximum is lowered, with a warning" {
    local most
    most=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
    run -0 tcollect -F $((most + 1)) -o t.trc -- true
    contains "$output" "to $most Hz, which is kernel.perf_event_max_sample_rate"
    contains "$(query '.warnings[]' t.trc)" "the rate is lowered"
}

@test "a burst of page faults with stack copies is all accounted for" {
    tcollect -g --stack-size 8k -e page-faults@10 -o t.trc -- ./work faults 4000
    between 390 "$(query '.events[0] | .samples + .lost' t.trc)" 430
}

@test "the default buffer holds a burst of stack copies, even with nobody reading" {
    need_root # whose buffers no limit on locked memory makes smaller
    # The burst fills half of one CPU's share of 16 MiB, or of the 512 KiB that each gets anyway.
    local count=$((16384 / 16 / $(getconf _NPROCESSORS_ONLN)))
    count=$((count > 400 ? 400 : count < 32 ? 32 : count))
    unattended -g --stack-size 8k -e page-faults@100 -o t.trc "./work faults $((100 * count))"
    equal "$(query '.events[0].lost' t.trc)" 0
    between $((count - 4)) "$(samples t.trc)" $((count + 30))
}

@test "with no locked memory of its own, an ordinary user gets smaller rings" {
    become_public
    run -0 as_user sh -c 'ulimit -l 0; ./tcollect --backend=perf -T 64M -o t.trc -- ./work spin'
    contains "$output" "ulimit -l"
    between 70 "$(samples t.trc)" 130
}

@test "sixty collectors at once fit in an ordinary user's locked memory" {
    become_public
    as_user sh -c 'ulimit -l 64; mkfifo gate; exec 8<>gate
        for rank in $(seq 0 59); do
            PMI_RANK=$rank PMI_SIZE=60 MPI_LOCALNRANKS=60 ./tcollect --backend=perf -F 100 -o job/ -- \
                sh -c "touch up.$rank; read -r line <&8" 2>>errors &
        done
        until [ "$(ls | grep -c ^up)" = 60 ] || grep -q cannot errors; do sleep 0.1; done
        seq 60 >&8; wait'
    lacks "$(cat errors)" cannot
    equal "$(grep -c 'written to job/' errors)" 60
}

@test "everything flushed is readable after the collector is killed, and the command goes on" {
    tcollect -o t.trc -- sh -c './work spin; until [ -e go ]; do sleep 0.1; done; touch finished' 3>&- &
    started $!
    wait_for has_samples t.trc
    kill -KILL $!
    touch go
    wait_for test -e finished
    between 1 "$(samples t.trc)" 200
    run -1 is_complete t.trc
    [ "$(query '.warnings | length' t.trc)" -gt 0 ]
}

@test "a full disk is an error that keeps what was written, and the command finishes" {
    need_namespaces
    mkdir disk
    run -0 unshare -Urm sh -c 'mount -t tmpfs -o size=64k none disk
        tcollect -F 10000 -o disk/t.trc -- sh -c "./work spin
            until tprof --dump disk/t.trc 2>&1 | grep -q ^sample; do sleep 0.2; done
            cat /dev/zero >disk/filler; ./work storm 2000; touch finished"
        echo status $?; cp disk/t.trc .'
    contains "$output" "No space left on device; what was written until then can be read"
    contains "$output" "status 125"
    [ -e finished ]
    between 100 "$(samples t.trc)" 100000
}

@test "a closed pipe ends the recording and not the command, unless --hang-up is given" {
    run bash -c 'tcollect -o - -- sh -c "sleep 0.5; touch finished" | head -c 1 >/dev/null
        echo status "${PIPESTATUS[0]}"'
    contains "$output" "Broken pipe"
    contains "$output" "status 125"
    [ -e finished ]
    run timeout 20 bash -c 'tcollect --hang-up -o - -- sleep 60 | head -c 1 >/dev/null'
    equal "$status" 0
}

@test "2,000 threads are told apart" {
    tcollect -F 10000 -o t.trc -- ./work threads 2000
    between 1900 "$(query '.rows | length' t.trc --view threads)" 2001
}

@test "a storm of 10,000 processes stays within 8 MiB" {
    local peak
    peak=$(peak_kib -o t.trc -- './work storm 10000')
    is_sanitized || between 1 "$peak" 8192
    gensyms -t t.trc
    between 70 "$(samples_in busy t.trc)" 130
}

@test "stacks stay within 32 MiB" {
    ! is_sanitized || skip "the sanitizer has its own memory"
    between 1 "$(peak_kib -g -F 10000 -o t.trc -- './work spin 0.3')" 32768
}

@test "with few descriptors, many programs are still named" {
    local cpus
    cpus=$(getconf _NPROCESSORS_ONLN)
    for i in $(seq 30); do cp work "copy$i"; done
    (ulimit -n $((4 * cpus + 20)) &&
        tcollect --backend=perf -F 5000 -o t.trc -- sh -c 'for p in ./copy*; do $p spin 0.01; done' 3>&- 4>&-)
    gensyms -t t.trc
    equal "$(dumped module t.trc | grep -c /copy)" 30
    between 1300 "$(samples_in busy t.trc)" 2200
    run -125 bash -c 'exec 3>&- 4>&-; ulimit -n 7; exec tcollect --backend=perf -- true'
    contains "$output" "ulimit -n"
}
