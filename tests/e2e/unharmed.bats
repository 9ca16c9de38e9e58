#!/usr/bin/env bats
# The program gets the same results, and never waits, whatever becomes of the collector.
# shellcheck disable=SC2016

load common

setup_file() {
    compile "$BATS_FILE_TMPDIR/cut_calls" cut_calls.c -pthread
    compile "$BATS_FILE_TMPDIR/remap" remapped_code.c -ldl
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/* .
    need_ptrace
}

# The pipe stays open until the program ends, even when the collector has been killed.
is_unharmed() {
    equal "$(tcollect -q --backend=ptrace "${@:2}" -o run.trc -- ./cut_calls "$1" 2>&1)" "$1: unharmed"
}

@test "every kind of long transfer is complete, through stops and ignored signals" {
    is_unharmed transfers -F 5000
}

@test "a handler or a closed pipe still ends a transfer" {
    is_unharmed short
}

@test "ignored signals neither end a timed wait nor start its timeout again" {
    is_unharmed timeouts
}

@test "a transfer ends whole, and once, when the collector is killed in the middle of it" {
    is_unharmed orphaned-write
    is_unharmed orphaned-writev
}

@test "no signal is lost with a killed collector" {
    for _ in {1..10}; do
        is_unharmed orphaned-signals
    done
}

@test "a transfer ends whole when the recording ends in the middle of it" {
    head -c 1M /dev/urandom >in
    tcollect -q --backend=ptrace -d 0.2 -o run.trc -- \
        sh -c '(sleep 0.1; kill -WINCH $$) & exec dd if=in bs=1M status=none' | (sleep 0.5 && cat >out)
    cmp in out
}

@test "the program runs to its end while nobody reads the trace, and its time is accounted for" {
    compile ryes ryes.c
    # Such a file is saved in the trace once it is deleted, which fills the pipe.
    head -c 300k /dev/urandom >pad
    objcopy --add-section .pad=pad ryes
    tcollect -q --backend=ptrace -g -o - -- \
        sh -c './ryes 1.5 & sleep 0.2; rm ryes; wait; sh -c "touch finished"' |
        (wait_for test -e finished && cat >run.trc)
    between 1400 "$(query '.events[0] | .samples + .lost' run.trc)" 1700
}

# Each library's function runs below its own caller, so a stale name shows as a mixed pair.
names_follow_remapping() {
    for name in early late; do
        echo "KEEP void $name(void) { for (volatile int i = 0; i < 300000; i++); }" |
            gcc -O2 -include "$PROGRAMS/spin.h" -shared -fPIC -x c - -o $name.so
    done
    record run --backend=ptrace -g -F 5000 -- ./remap "$@"
    tprof run.trc --format folded >stacks
    equal "$(grep -cE 'call_early;late|call_late;early' stacks)" 0
    grep -q 'call_early;early' stacks
    grep -q 'call_late;late' stacks
}

@test "a library never gets the samples of the one before it, however many mappings there are" {
    names_follow_remapping reload 5000
}

@test "nor does code that mremap has exchanged without a page fault" {
    names_follow_remapping exchange 0
}
