#!/usr/bin/env bats
# --via: through a real sshd on loopback, which parses the arguments again, and through prefixes
# that behave like docker exec, su -c and an old adb.
# shellcheck disable=SC2016,SC2154

load common
load remote
load ../targets/checks

AWKWARD=('two words' "it's" '"quoted"' '$HOME `id` $(id)' 'back\slash\\ \n' '' '*' '-x' 'a;b&c|d>e!f' $'new\nline' $'\xff~')

setup_file() {
    compile "$BATS_FILE_TMPDIR/ryes" ryes.c
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    make_target
    cp "$BATS_FILE_TMPDIR/ryes" "$TARGET"
    script "$TARGET/show" 'printf "[%s]\n" "$@" >arguments'
}

arguments_survive() {
    rm -f "$TARGET/arguments"
    tprof --via "$1" -- ./show "${AWKWARD[@]}"
    cmp "$TARGET/arguments" <(printf '[%s]\n' "${AWKWARD[@]}")
}

has_samples() {
    [ "$(query '.events[0].samples >= 100' "$1" 2>/dev/null)" = true ]
}

# start_long_run PREFIX: returns once samples are arriving. TPROF is tprof's pid and process group.
start_long_run() {
    set -m
    tprof --via "$1" -A -r run -- sh -c 'echo $$ >pid; exec ./ryes 60' >report 2>errors </dev/null 3>&- &
    set +m
    TPROF=$!
    started $TPROF
    wait_for has_samples run.trc
    started "$(cat "$TARGET/pid")"
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "ssh: one command brings both files back and reports, and the program's output stays out" {
    start_sshd
    run -0 --separate-stderr tprof --via "$SSH" -A -r run -- sh -c 'cat; echo to-stderr >&2; ./ryes 0.8' <<<from-stdin
    report_has_equal_halves "$output"
    contains "$stderr" from-stdin
    contains "$stderr" to-stderr
    lacks "$stderr" copying
    equal "$(ls -A "$TARGET/tmp")" ""
    rm -r "$TARGET"
    ryes_has_equal_halves run.trc
    equal "$(query '[.warnings[] | select(test("damaged|cut short"))] | length' run.trc)" 0
}

@test "ssh: arguments arrive intact" {
    start_sshd
    arguments_survive "$SSH"
}

@test "arguments arrive intact through prefixes that parse them never, as one word, or twice" {
    script joining 'exec sh -c "$*"'
    arguments_survive ./direct
    arguments_survive "./direct sh -c"
    arguments_survive "./direct $PWD/joining $PWD/joining"
    arguments_survive "GREETING='two words' ./direct"
}

@test "ssh: a dropped connection leaves a readable partial trace, and the command is hung up on" {
    start_sshd
    script client "echo \$\$ >client.pid; exec $SSH \"\$@\""
    start_long_run ./client
    kill -KILL "$(cat client.pid)"
    wait "$TPROF"
    contains "$(cat report)" first_half
    contains "$(query '.warnings[]' run.trc)" "cut short"
    wait_for is_gone "$(cat "$TARGET/pid")"
}

@test "a target that never answers again still leaves the partial trace, and says how to name it" {
    script flaky '[ ! -e down ] || exit 255; echo $$ >client.pid; exec ./direct "$@"'
    start_long_run ./flaky
    touch down
    kill -KILL "$(cat client.pid)"
    wait "$TPROF"
    contains "$(cat errors)" 'run `gensyms -t run.trc` on the target'
    contains "$(cat report)" ryes
    [ ! -e run.syms ]
}

@test "ssh: Ctrl-C stops the collector over there and ends with a complete trace" {
    start_sshd
    start_long_run "$SSH"
    kill -INT -- "-$TPROF"
    wait "$TPROF"
    contains "$(cat report)" first_half
    lacks "$(query '.warnings[]' run.trc)" "cut short"
    wait_for is_gone "$(cat "$TARGET/pid")"
}

@test "ssh: missing tools are copied for the target's architecture, and removed again" {
    local tool
    start_sshd
    rm "$TARGET"/bin/*
    script "$TARGET/bin/uname" 'echo aarch64'
    mkdir -p targets/arm64/bin
    for tool in tcollect gensyms; do
        script targets/arm64/bin/$tool "echo \"\$0\" >>'$PWD/ran'; exec '$BUILD_DIR/bin/$tool' \"\$@\""
    done
    TPROF_TARGETS=targets run -0 tprof --via "$SSH" -- ./ryes 0.2
    contains "$output" first_half
    grep "^$TARGET/tmp/tprof.*/tcollect" ran
    grep "^$TARGET/tmp/tprof.*/gensyms" ran
    equal "$(ls -A "$TARGET/tmp")" ""
}

@test "an architecture with no static tools is an error that says how to build them" {
    rm "$TARGET"/bin/*
    script "$TARGET/bin/uname" 'echo k1om'
    run -1 tprof --via ./direct -- ./ryes 0.1
    contains "$output" "k1om"
    contains "$output" "target-tools"
    script "$TARGET/bin/uname" 'echo ../../secrets'
    run -1 tprof --via ./direct -- ./ryes 0.1
    contains "$output" "as its architecture"
}

@test "a prefix without standard input, like docker exec without -i, works too" {
    local tool
    rm "$TARGET"/bin/*
    script "$TARGET/bin/uname" 'echo s390x'
    mkdir -p targets/s390x/bin
    for tool in tcollect gensyms; do
        script targets/s390x/bin/$tool "cp \"\$0\" '$PWD'; exec '$BUILD_DIR/bin/$tool' \"\$@\""
        head -c 70000 "$BUILD_DIR/bin/$tool" >>targets/s390x/bin/$tool
    done
    script deaf 'exec ./direct "$@" </dev/null'
    TPROF_TARGETS=targets run -0 tprof --via ./deaf -- ./ryes 0.2
    contains "$output" first_half
    cmp tcollect targets/s390x/bin/tcollect
    equal "$(ls -A "$TARGET/tmp")" ""
}

@test "a prefix that mixes the two output streams and hides the status does not spoil the trace" {
    script mixing './direct sh -c "$*" 2>&1; exit 0'
    run -0 tprof --via ./mixing -A -r run -- sh -c 'echo chatter; ./ryes 0.2'
    contains "$output" "mixes standard error"
    contains "$output" first_half
    equal "$(query '[.warnings[] | select(test("damaged|cut short"))] | length' run.trc)" 0
}

@test "a target with the tools needs no writable disk" {
    unshare -Urm true || skip "user namespaces are not permitted here"
    script frozen 'for point in $(cut -d" " -f2 /proc/self/mounts); do mount -o remount,bind,ro "$point" 2>/dev/null; done; exec ./direct "$@"'
    run ! unshare -Urm ./frozen touch tmp/file
    run -0 tprof --via 'unshare -Urm ./frozen' -- ./ryes 0.2
    contains "$output" first_half
}

@test "ssh: a terminal is refused before anything is recorded" {
    start_sshd
    run -1 tprof --via "${SSH/ssh/ssh -tt}" -- ./ryes 0.1
    contains "$output" "leave out its -t"
}

@test "failures to connect or to start name the cause and spare the earlier recording" {
    tprof --via ./direct -A -r run -- ./ryes 0.1
    cksum run.* >before
    script refusing 'echo "no route to card0" >&2; exit 255'
    run -1 tprof --via ./refusing -A -r run -- ./ryes 0.1
    contains "$output" "no route to card0"
    run -1 tprof --via true -A -r run -- ./ryes 0.1
    contains "$output" "does not run the command"
    run -1 tprof --via ./direct -A -r run -- ./absent
    contains "$output" absent
    run -2 tprof --via ' ' -- ./ryes
    cksum run.* | cmp - before

    tprof --via ./direct -A -r run -- ./ryes 0.1
    cksum run.*.old | sed 's/.old$//' | cmp - before
}
