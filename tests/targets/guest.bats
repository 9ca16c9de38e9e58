#!/usr/bin/env bats
# One boot of the guest named in TEST_VARIANT (ARCH or ARCH-SUITE), then reports on this machine.

load ../e2e/common
load ../e2e/guest
load ../e2e/wait_checks
load ../e2e/heap
load boot
load checks

# The files that become golden hold no code, which would be that of libc and the kernel.
# shellcheck disable=SC2016
SCRIPT='
tcollect --no-code -e cpu-clock:u -- ./ryes 1.5
gensyms --no-code -t ryes.trc
tcollect --no-code -e cpu-clock:u -g -- ./sort 1.5
gensyms --no-code -t sort.trc

mkdir /disk
mount -t tmpfs -o ro none /disk
(cd /disk && TMPDIR=/disk tcollect -o - -- /work/ryes 1) >streamed.trc
(cd /disk && TMPDIR=/disk gensyms -t - -o -) <streamed.trc >streamed.syms

as_user "tcollect -F 400 -o user.trc -- ./ryes 1.5 2>user.log && gensyms -t user.trc"
for name in transfers short timeouts orphaned-write orphaned-writev orphaned-signals; do
    as_user "tcollect -q -F 200 -o cut.trc -- ./cut_calls $name 2>&1" | cat >>cut.log
done

tcollect --wall -F 250 -o waits.trc -- ./waits mixed 3 && gensyms -t waits.trc && mv timed waits.timed
as_user "tcollect --wall -F 250 -o polled.trc -- ./waits mixed 3 && gensyms -t polled.trc"

tcollect --no-code -e cpu-clock:u -F 20 --heap=32k -o heap.trc -- ./heap slowly && gensyms --no-code -t heap.trc
as_user "tcollect -F 20 --heap=32k -o traced_heap.trc -- ./heap slowly && gensyms -t traced_heap.trc"
'

setup_file() {
    boot_and_collect "$SCRIPT" ryes sort heap
}

setup() {
    enter_results
}

@test "two equal functions get half each" {
    ryes_has_equal_halves ryes.trc
}

@test "their samples are on the right lines" {
    ryes_has_right_lines ryes.trc
}

@test "99% of stacks through qsort reach the entry without frame pointers" {
    sort_stacks_reach_the_entry
}

@test "the guest's own libc is named" {
    sort_names_the_guests_libc
}

@test "both tools stream from a read-only directory, kernel samples included" {
    ryes_has_right_lines streamed.trc
    equal "$(query '[.rows[] | select(.kind == "kernel") | .problem] | unique | tostring' streamed.trc --view modules)" '[null]'
}

@test "an ordinary user, refused perf events, gets the same from ptrace" {
    contains "$(cat user.log)" ptrace
    contains "$(cat user.log)" perf_event_paranoid
    ryes_has_equal_halves user.trc
    ryes_has_right_lines user.trc
}

@test "ptrace cuts no system call, even when the collector is killed" {
    equal "$(grep -o '.*: unharmed' cut.log | wc -l)" 6 || { cat cut.log && false; }
}

@test "--wall accounts for each wait, for root and for an ordinary user" {
    START_UP=1 lives_add_up waits.trc waits.timed
    START_UP=1 lives_add_up polled.trc timed
    # There a waiting thread's link register cannot be had, so its stack is cut.
    [ "$GUEST" != riscv64 ] || return 0
    phases_are_right waits.trc waits.timed
    causes_are_right waits.trc
    phases_are_right polled.trc timed
    causes_are_right polled.trc
}

@test "--heap gives churn, peak and leak, on both back ends" {
    check_slowly heap.trc
    check_slowly traced_heap.trc
}
