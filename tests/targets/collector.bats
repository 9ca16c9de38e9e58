#!/usr/bin/env bats
# What needs a machine of its own: changed kernel settings, an offline CPU, and Linux 5.10.
# shellcheck disable=SC2016

load ../e2e/common
load ../e2e/guest

@test "on Linux 5.10, throttling is counted and CPUs beyond an offline one are sampled" {
    need_guest arm64 --suite bullseye
    guest_compile arm64 ryes ryes.c -static
    guest arm64 '
        echo 0 >/sys/devices/system/cpu/cpu1/online
        tcollect -o offline.trc -- sh -c "taskset 1 ./ryes 0.2; taskset 4 ./ryes 0.2; rm ryes"
        gensyms -t offline.trc
        echo 250 >/proc/sys/kernel/perf_event_max_sample_rate
        tcollect -e cpu-clock@500000 -o throttled.trc -- \
            sh -c "for i in \$(seq 20000); do :; done" 2>closing' --suite bullseye --cpus 3
    equal "$(query '[.rows[] | select(.self[0] > 50) | .cpu] | sort | join(" ")' offline.trc --view cpus)" "0 2"
    between 30 "$(share first_half offline.trc)" 60
    contains "$(cat closing)" throttled
    contains "$(tprof throttled.trc 2>&1)" hrottled
}
