#!/usr/bin/env bats
# The AIX modes, which watch the whole machine, so they run inside a guest with this build's tools.

load common
load guest
load ../targets/checks

# shellcheck disable=SC2016
SCRIPT='
mkdir elsewhere realtime offline user
mv ryes elsewhere
chown user user

(cd realtime && tprof -ukes -x sh -c "cd ../elsewhere && exec ./ryes 1.5")
(cd offline && tprof -ukes -A -r ryes -x sh -c "cd ../elsewhere && exec ./ryes 1.5")
as_user "cd user && tprof -ukes -F 400 -x ../elsewhere/ryes 1.5 2>log"

cd elsewhere
gensyms -k -s -b ./ryes >../named.syms
./ryes 100 &
echo $! >../pids
./ryes 100 &
echo $! >>../pids
cd ..
tprof -ukes -x sleep 3
rm -r elsewhere
'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    echo "needs an x86-64 machine" >unavailable
    [ "$(uname -m)" = x86_64 ] && "$ROOT/scripts/guest" --fetch amd64 2>unavailable || return 0
    rm unavailable
    compile ryes ryes.c
    guest amd64 "$SCRIPT" --no-tools --program "$BUILD_DIR/bin/tprof" \
        --program "$BUILD_DIR/bin/tcollect" --program "$BUILD_DIR/bin/gensyms"
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    [ ! -f unavailable ] || skip "$(tail -n 1 unavailable)"
}

@test "real-time mode writes only ROOT.prof" {
    equal "$(ls -A realtime)" sh.prof
    report_has_equal_halves "$(cat realtime/sh.prof)"
}

@test "automated offline mode keeps the files, and -r gives the same report from them" {
    equal "$(echo offline/*)" "offline/ryes.prof offline/ryes.syms offline/ryes.trc"
    report_has_equal_halves "$(cat offline/ryes.prof)"
    cp offline/ryes.{trc,syms} "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR"
    tprof -ukes -r ryes
    diff ryes.prof "$BATS_FILE_TMPDIR/offline/ryes.prof"
}

@test "gensyms -k -s -b names the program and the kernel of a whole-machine trace" {
    cp offline/ryes.trc "$BATS_TEST_TMPDIR"
    cp named.syms "$BATS_TEST_TMPDIR/ryes.syms"
    cd "$BATS_TEST_TMPDIR"
    tprof -ukes -r ryes
    report_has_equal_halves "$(cat ryes.prof)"
    equal "$(query '.rows[] | select(.kind == "kernel") | .names_from != null' ryes.trc --view modules)" true
}

@test "-x sleep finds two copies that were already running" {
    local pid
    equal "$(awk '$1 == "ryes" || $1 ~ /\/ryes$/ { print $2; exit }' sleep.prof)" 2
    while read -r pid; do
        grep -E "ryes +$pid +$pid " sleep.prof
    done <pids
    report_has_equal_halves "$(cat sleep.prof)"
}

@test "-x profiles only the command for an ordinary user, and says so" {
    contains "$(cat user/log)" perf_event_paranoid
    contains "$(cat user/ryes.prof)" "whole machine"
    report_has_equal_halves "$(cat user/ryes.prof)"
}
