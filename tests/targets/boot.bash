# One boot for all the tests of a file. TEST_VARIANT names the guest, as ARCH or ARCH-SUITE.
# shellcheck shell=bash

GUEST=${TEST_VARIANT:-arm64}

# boot_and_collect SCRIPT GOLDEN-ROOT...: runs the script beside the workloads, then deletes them.
boot_and_collect() {
    local architecture=${GUEST%-*} options=() name golden=$ROOT/tests/golden/guests/$GUEST
    local flags=(-fomit-frame-pointer "-ffile-prefix-map=$ROOT=/src" "-ffile-prefix-map=$BATS_FILE_TMPDIR=/src")
    cd "$BATS_FILE_TMPDIR" || return
    if [ "$GUEST" != "$architecture" ]; then
        # An older release may have left the archive; the current one must boot.
        options=(--suite "${GUEST#*-}")
        "$ROOT/scripts/guest" --fetch "${options[@]}" "$architecture" || return 0
    fi
    guest_compile "$architecture" ryes ryes.c "${flags[@]}"
    guest_compile "$architecture" sort guest_sort.c "${flags[@]}"
    guest_compile "$architecture" events guest_events.c "${flags[@]}"
    guest_compile "$architecture" cut_calls cut_calls.c -pthread
    # An emulator takes ten times as long to read a stack.
    guest_compile "$architecture" waits wait_workloads.c -pthread -DSHORT_SLEEP=2000
    guest_compile "$architecture" heap heap_workloads.c -pthread "${flags[@]}"
    guest "$architecture" "$1" "${options[@]}"
    rm ryes sort events cut_calls waits heap
    touch booted

    [ -n "${RECORD_GOLDEN:-}" ] || return 0
    for name in "${@:2}"; do
        [ -e "$golden/$name.trc" ] || install -D -m 644 -t "$golden" "$name.trc" "$name.syms"
    done
}

enter_results() {
    cd "$BATS_FILE_TMPDIR" || return
    [ -f booted ] || skip "the package archive has no kernel for $GUEST"
}
