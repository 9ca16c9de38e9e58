#!/usr/bin/env bats
# What only the arm64 guest has, or is quick enough for: hardware events and kernel modules.

load ../e2e/common
load ../e2e/guest
load boot
load checks

# shellcheck disable=SC2016
SCRIPT='
tcollect --no-code -g -e cycles:u,page-faults:u@10 -- ./events
gensyms --no-code -t events.trc

load_module zram
echo 16M >/sys/block/zram0/disksize
./ryes 100 &
tcollect --no-code -a -d 2 -o machine.trc &
collector=$!
while kill -0 $collector 2>/dev/null; do
    dd if=/dev/zero of=/dev/zram0 bs=1M count=16 oflag=direct 2>/dev/null
done
wait $collector
gensyms --no-code -t machine.trc
'

setup_file() {
    boot_and_collect "$SCRIPT" events machine
}

setup() {
    enter_results
}

@test "cycles and page-faults are both in the callers view" {
    events_share_the_callers_view
}

@test "the whole machine shows a process that was already running, and a kernel module under -e" {
    machine_shows_processes_and_a_kernel_module
}
