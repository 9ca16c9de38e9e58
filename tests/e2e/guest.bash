# Tests on real kernels of other architectures. A test file says `load common` and `load guest`.
# scripts/guest --help describes the guest. A boot takes seconds, so do much in one.
# shellcheck shell=bash

load_architecture() {
    # shellcheck source=scripts/lib/common.bash
    . "$ROOT/scripts/lib/common.bash"
    # shellcheck source=scripts/lib/foreign.bash
    . "$ROOT/scripts/lib/foreign.bash"
    select_architecture "$1"
}

# guest_setting ARCH NAME: TRIPLET or QEMU for that architecture.
guest_setting() (
    load_architecture "$1"
    echo "${!2}"
)

# guest_sysroot ARCH: the directory here that holds the guest's libraries and busybox.
guest_sysroot() (
    shopt -s inherit_errexit
    load_architecture "$1"
    sysroot_directory
)

# need_guest ARCH [OPTION...]: skips the test unless that guest can be built for and booted.
need_guest() {
    local why
    need "$(guest_setting "$1" TRIPLET)-gcc" "$(guest_setting "$1" QEMU)" cpio
    why=$("$ROOT/scripts/guest" --fetch "${@:2}" "$1" 2>&1) || skip "${why##*$'\n'}"
}

# guest_compile ARCH OUTPUT SOURCE [FLAG...]: like `compile`, linked against the guest's libc.
guest_compile() {
    TEST_CC=$(guest_setting "$1" TRIPLET)-gcc compile "${@:2}"
}

# guest ARCH SCRIPT [OPTION...]: runs the script there, on a copy of the current directory, and
# brings back the files that it leaves.
guest() {
    "$ROOT/scripts/guest" "${@:3}" "$1" . "$2"
}
