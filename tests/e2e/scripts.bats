#!/usr/bin/env bats
# The set-up scripts: the demonstration, the test runner and the package installer.
# shellcheck disable=SC2016

load common

# run_tests TEST...: the runner, apart from this run of bats and its sanitizer log.
run_tests() {
    run env -i HOME="${HOME:-}" ALLOWED_SKIPS="${SKIPS:-}" PATH="${PATH//$BATS_LIBEXEC:/}" "$ROOT/scripts/lib/run-tests" "$@"
}

# fake PROGRAM BODY: stands in for a system program.
fake() {
    mkdir -p fakes
    printf '#!/bin/sh\n%s\n' "$2" >"fakes/$1"
    chmod +x "fakes/$1"
}

# A machine with every package of the build but libdw-dev and Zydis, which its release lacks.
fake_machine() {
    "$ROOT/scripts/install-deps" --list build | grep -v -e libdw-dev -e zydis | sed 's/^/ii  /' >installed
    fake dpkg-query "cat '$PWD/installed'"
    fake apt-get "echo \"\$*\" >>'$PWD/apt.log'"
    fake apt-cache 'case $2 in *zydis*) ;; *) echo "  Candidate: 1.0" ;; esac'
    fake id "echo $1"
    fake sudo "$2"
    PATH=$PWD/fakes:$PATH
}

@test "the demonstration names the functions of a program that it has deleted" {
    TPROF_BUILD=$BUILD_DIR run -0 "$ROOT/scripts/demo" "$PWD/demo"
    contains "${output#*rm wordfreq}" find_word
    [ ! -e demo/wordfreq ]
    contains "$(tprof demo/wordfreq.trc --view source)" "strcmp((*link)->text, text)"
}

@test "the runner adds up passes, failures and skips, and gives the reasons" {
    printf '%s\n' '@test "good" { true; }' '@test "also good" { true; }' >good.bats
    printf '%s\n' '@test "bad" { echo the evidence; false; }' '@test "idle" { skip "no such card"; }' >mixed.bats
    run_tests good.bats
    equal "$status ${lines[-1]}" "0 2 passed, 0 failed"
    run_tests good.bats mixed.bats
    equal "$status ${lines[-1]}" "1 2 passed, 1 failed, 1 skipped"
    contains "$output" "the evidence"
    contains "$output" "idle -- no such card"
}

@test "with a list of allowed skips, any other skip fails" {
    printf '%s\n' '@test "idle" { skip "no such card"; }' '@test "lazy" { skip "no compiler"; }' >idle.bats
    fake unit 'printf "1..1\nneeds root\nnot ok 1 # SKIP chown\n"'
    printf '%s\n' '# Why.' 'idle.bats: no such card' 'other.bats: no compiler' >allowed
    SKIPS=allowed run_tests idle.bats fakes/unit
    equal "$status ${lines[-1]}" "1 0 passed, 2 failed, 1 skipped"
    contains "$output" "does not allow: lazy -- no compiler"
    contains "$output" "does not allow: chown -- needs root"
    printf '%s\n' 'idle.bats: no compiler' 'fakes/unit: needs root' >>allowed
    SKIPS=allowed run_tests idle.bats fakes/unit
    equal "$status ${lines[-1]}" "0 0 passed, 0 failed, 3 skipped"
    SKIPS=absent run_tests idle.bats
    equal "$status ${lines[-1]}" "1 run-tests: ALLOWED_SKIPS: no file absent"
}

@test "a collector that fails skips nothing, and a kernel that refuses does" {
    need_perf_events
    need_ptrace
    compile refuse_call refuse_call.c
    equal "$(./refuse_call perf 13 permitted perf)" no
    equal "$(ASAN_OPTIONS=detect_leaks=0 ./refuse_call ptrace 1 permitted ptrace)" no

    fake tcollect 'echo cannot trace; exit 125'
    printf '%s\n' "load '$ROOT/tests/e2e/common'" "PATH='$PWD/fakes':\$PATH" \
        '@test "perf" { need_perf_events; tcollect -- true; }' \
        '@test "ptrace" { need_ptrace; tcollect -- true; }' >broken.bats
    run_tests broken.bats
    equal "$status ${lines[-1]}" "1 0 passed, 2 failed"
    contains "$output" "cannot trace"
    fake permitted 'echo no'
    run_tests broken.bats
    equal "$status ${lines[-1]}" "0 0 passed, 0 failed, 2 skipped"
}

@test "the runner counts a test program that dies, stops early or runs nothing as failed" {
    fake dying 'printf "1..1\nok 1 - one\n"; kill -SEGV $$'
    fake early 'printf "1..2\nok 1 - one\n"'
    fake silent true
    run_tests fakes/dying fakes/early fakes/silent
    equal "$status ${lines[-1]}" "1 2 passed, 3 failed"
}

@test "a sanitizer report fails the run even where the test expects a failure" {
    cat >faulty.c <<'END'
#include <stdlib.h>
int main(int argc, char **argv)
{
    volatile char *block = malloc(1);
    return argc > 1 ? 1 << (argc + 40) : block[1];
}
END
    gcc -fsanitize=address,undefined -fno-sanitize-recover=all -static-libasan -static-libubsan \
        faulty.c -o faulty || skip "gcc has no sanitizers here"
    printf '%s\n' '@test "overflow" { ! ./faulty 2>/dev/null; }' '@test "shift" { ! ./faulty x 2>/dev/null; }' >hiding.bats
    run_tests hiding.bats
    equal "$status ${lines[-1]}" "1 2 passed, 2 failed"
    contains "$output" "shift exponent"
}

@test "a data race fails the run" {
    cat >racy.c <<'END'
#include <pthread.h>
static volatile int count, done;
static void *add(void *unused)
{
    count++;
    __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
    return unused;
}
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, add, 0);
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
        continue;
    count++;
    return pthread_join(thread, 0);
}
END
    gcc -fsanitize=thread -pthread racy.c -o racy || skip "gcc has no thread sanitizer here"
    echo '@test "race" { ./racy 2>/dev/null || true; }' >hiding.bats
    run_tests hiding.bats
    equal "$status ${lines[-1]}" "1 1 passed, 1 failed"
    contains "$output" "data race"
}

@test "install-deps installs what is missing, without a Zydis that the release lacks" {
    fake_machine 0 'exit 1'
    run -0 "$ROOT/scripts/install-deps"
    contains "$output" "no libzydis-dev"
    [[ $(tail -n 1 apt.log) == *"--no-install-recommends libdw-dev" ]]
}

@test "install-deps goes through sudo for an ordinary user" {
    fake_machine 1000 "[ \"\$1\" = -n ] || { echo sudo >>'$PWD/apt.log'; exec \"\$@\"; }"
    run -0 "$ROOT/scripts/install-deps"
    equal "$(tail -n 2 apt.log | awk '{ print $NF }' | xargs)" "sudo libdw-dev"
}

@test "install-deps lists the packages for a user who cannot install, and fails only for required ones" {
    fake_machine 1000 'exit 1'
    run -1 "$ROOT/scripts/install-deps" </dev/null
    contains "$output" "apt-get install libdw-dev"
    echo "ii  libdw-dev" >>installed
    run -0 "$ROOT/scripts/install-deps" </dev/null
    [ ! -e apt.log ]
}

@test "install-deps lists the packages on a system without apt" {
    local tool
    mkdir plain
    for tool in bash dirname tr sort awk xargs echo; do
        ln -s "$(type -P $tool)" plain
    done
    run -0 env PATH="$PWD/plain" "$ROOT/scripts/install-deps"
    contains "$output" "libdw-dev libelf-dev"
}
