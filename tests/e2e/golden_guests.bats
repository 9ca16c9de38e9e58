#!/usr/bin/env bats
# Files that real kernels of other architectures wrote (scripts/test-targets --record), read
# without QEMU.

load common
load heap
load ../targets/checks

GUESTS=$ROOT/tests/golden/guests

in_each_guest() {
    local directory
    for directory in "$GUESTS"/*/; do
        echo "in $directory"
        cd "$directory" || return
        "$@"
    done
}

@test "every guest's two equal functions get half each" {
    in_each_guest ryes_has_equal_halves ryes.trc
}

@test "every guest's samples are on the right lines" {
    in_each_guest ryes_has_right_lines ryes.trc
}

@test "every guest's stacks reach the entry, through its own libc" {
    in_each_guest sort_stacks_reach_the_entry
    in_each_guest sort_names_the_guests_libc
}

@test "arm64's cycles and page-faults are both in the callers view" {
    cd "$GUESTS/arm64"
    events_share_the_callers_view
}

@test "arm64's whole machine shows a kernel module under -e" {
    cd "$GUESTS/arm64"
    machine_shows_processes_and_a_kernel_module
}

@test "the heaps of a 32-bit and a 64-bit guest have their churn, peak and leak" {
    for guest in armhf riscv64; do
        check_slowly "$GUESTS/$guest/heap.trc"
    done
}
