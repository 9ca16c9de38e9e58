#!/usr/bin/env bats
# podman and runc, on a root file system that holds the program and none of the tools.

load ../e2e/common
load ../targets/checks
load ../e2e/heap
load roots

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -a "$(root_directory bookworm bookworm)" root
    compile root/ryes ryes.c "-ffile-prefix-map=$ROOT=/src"
    compile root/heap heap_workloads.c -pthread
    export PODMAN="podman --root $PWD/storage --runroot $PWD/state --storage-driver vfs --runtime runc --events-backend none"
    $PODMAN run -d --name box --network none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --rootfs "$PWD/root" sleep 600 3>&-
}

teardown_file() {
    $PODMAN rm -f -t 0 box
}

@test "--via copies the tools in, records with what the container permits, and removes them" {
    tprof --via "$PODMAN exec -i box" -A -r run -g -- /ryes 1.5 >report
    ryes_has_equal_halves run.trc
    ryes_has_right_lines run.trc
    equal "$(ls "$BATS_FILE_TMPDIR/root/tmp")" ""
}

@test "--heap works through --via" {
    tprof --via "$PODMAN exec -i box" -A -r run --heap=32k -- /heap known
    check_known run.trc
}

@test "from outside, a container's program is named after the container's file is gone" {
    cp "$BATS_FILE_TMPDIR"/root/{ryes,fleeting}
    $PODMAN exec box /fleeting 3 3>&- &
    wait_for pgrep -x fleeting
    tcollect -g -o run.trc -p "$(pgrep -x fleeting)"
    wait
    rm "$BATS_FILE_TMPDIR/root/fleeting"
    gensyms -t run.trc
    ryes_has_right_lines run.trc
    between 0 "$(query '100 * .events[0].unresolved / .events[0].samples' run.trc --view modules)" 1
}
