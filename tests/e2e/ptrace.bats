#!/usr/bin/env bats
# The ptrace back end.

load common
load stack_checks

setup_file() {
    compile "$BATS_FILE_TMPDIR/work" traced_workloads.c -pthread
    compile "$BATS_FILE_TMPDIR/ryes" ryes.c
    compile "$BATS_FILE_TMPDIR/refuse_call" refuse_call.c
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/* .
    need_ptrace
}

traced() {
    record run --backend=ptrace -g "$@"
}

# On a loaded machine a thread is often found at the system call where it was preempted, so shares
# are taken with what the function calls.
total_share() {
    stack_share ";$1[; ]" run.trc
}

state_of() {
    awk '$1 == "State:" { print toupper($2) }' "/proc/$1/status"
}

is_stopped() {
    [ "$(state_of "$1")" = T ]
}

@test "it takes over by itself when perf events are absent or forbidden, and says so" {
    for errno in 38 1 13; do
        run -0 ./refuse_call perf $errno tcollect -g -o run.trc -- ./ryes 0.3
        contains "$output" ptrace
        gensyms -t run.trc
        between 35 "$(total_share first_half)" 65
    done
    run -125 ./refuse_call perf 1 tcollect --backend=perf -o run.trc -- ./ryes 0.1
}

@test "it serves an ordinary user" {
    need_root
    need setpriv
    # The test's own directory is closed to other users, so the files go in as descriptors.
    setpriv --reuid 65534 --regid 65534 --clear-groups /dev/fd/7 perf 13 \
        /dev/fd/8 -g -o - -- /dev/fd/9 0.3 7<refuse_call 8<"$BUILD_DIR/bin/tcollect" 9<ryes >run.trc
    gensyms -t run.trc
    between 35 "$(total_share first_half)" 65
}

@test "with ptrace forbidden too, the command does not start and the cause is named" {
    export ASAN_OPTIONS=detect_leaks=0 # the leak checker needs ptrace too
    run -125 ./refuse_call perf 1 ./refuse_call ptrace 1 tcollect -o run.trc -- touch started
    contains "$output" "cannot trace"
    [ ! -e started ]
    [ ! -e run.trc ]
}

@test "what only perf events can do is refused" {
    run -125 tcollect --backend=ptrace -e page-faults -- true
    contains "$output" "cannot sample page-faults"
    run -125 tcollect --backend=ptrace -e cpu-clock:k -- true
}

@test "samples follow each thread's CPU time, and sleeping threads get none" {
    traced -- ./work threads 3
    between 65 "$(total_share steady)" 85
    between 15 "$(total_share fitful)" 35
    between 0 "$(total_share asleep)" 0
    between 520 "$(query '.events[0] | .samples + .lost' run.trc)" 720
    equal "$(query '.rows[0].thread' run.trc --view threads)" "steady one"
}

@test "2,000 sleeping threads and few descriptors do not hide the busy ones" {
    (ulimit -n 48 && traced -- ./work threads 2000)
    between 250 "$(query '.rows[] | select(.function == "steady") | .total[0]' run.trc --view functions)" 520
}

@test "forks and execs are followed, also an exec by a second thread" {
    cp ryes other
    traced -- sh -c './ryes 0.2 & ./work exec ./other 0.2; wait'
    for name in ryes other; do
        between 150 "$(query "[.rows[] | select(.command == \"$name\") | .self[0]] | add" run.trc --view processes)" 280
    done
    between 35 "$(total_share first_half)" 65
}

@test "a library that takes another's place gets its own samples" {
    cat >host.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
}
END
    gcc host.c -o host -ldl
    for name in early late; do
        echo "KEEP static void $name(void) { SPIN(0.2); } void run(void) { $name(); }" |
            gcc -O2 -include "$PROGRAMS/spin.h" -shared -fPIC -x c - -o $name.so
    done
    traced -- ./host ./early.so ./late.so
    between 40 "$(total_share early)" 60
    between 40 "$(total_share late)" 60
}

@test "an epoll server sees no EINTR" {
    traced -F 5000 -- ./work epoll
    between 500 "$(query '.events[0].samples' run.trc)" 5000
}

@test "a handled signal still gives EINTR, and an ignored one does not" {
    traced -F 5000 -- ./work signals
}

@test "long reads and writes are not cut short" {
    traced -F 5000 -- ./work transfers
}

@test "exit statuses, signals and stops are passed on" {
    run -7 tcollect --backend=ptrace -o run.trc -- sh -c 'exit 7'
    run -143 tcollect --backend=ptrace -o run.trc -- sh -c 'kill -TERM $$'
    run -133 tcollect --backend=ptrace -o run.trc -- sh -c 'ulimit -c 0; kill -TRAP $$'
    run -127 tcollect --backend=ptrace -o run.trc -- ./absent
    traced -- ./work jobs
}

@test "Ctrl-Z reaches the command's handler before the job stops" {
    set -m
    tcollect --backend=ptrace -o run.trc -- \
        sh -c 'trap "touch told" TSTP; touch ready; while [ ! -e enough ]; do :; done' 3>&- &
    local job=$!
    set +m
    started $job
    wait_for test -e ready
    kill -TSTP -- -$job
    wait_for is_stopped $job
    kill -CONT -- -$job
    wait_for test -e told
    touch enough
    wait_for test ! -e /proc/$job/task/$job/fd/2
}

@test "-p samples a running server, and leaves it untraced and undisturbed" {
    need_root
    mkfifo input
    ./work server <input >output 3>&- &
    local server=$!
    started $server
    exec 5>input
    wait_for grep -q ready output
    record run --backend=ptrace -g -p $server -d 0.5
    between 90 "$(stack_share 'start_thread;busy|libc[^;]*;busy' run.trc)" 100
    equal "$(cat /proc/$server/task/*/status | awk '$1 == "TracerPid:" { print $2 }' | sort -u)" 0
    echo >&5
    wait $server
}

@test "after -d the command goes on by itself" {
    run -5 tcollect --backend=ptrace -d 0.1 -o run.trc -- sh -c './ryes 0.3; ./ryes 0.05; exit 5'
    between 0 "$(query '.events[0].samples' run.trc)" 200
}

@test "--paused records nothing of the time before it is switched on" {
    cp ryes other
    # The leak checker cannot run in a process that is traced.
    traced --paused -- sh -c './other 0.2; ASAN_OPTIONS=detect_leaks=0 tcollect --control on run.trc; ./ryes 0.2'
    equal "$(query '[.rows[] | select(.command == "other")] | length' run.trc --view processes)" 0
    between 35 "$(total_share first_half)" 65
}

@test "libraries that are mapped just after the first sample are known by the next" {
    compile app stack_shapes.c -pthread -fomit-frame-pointer
    for i in {1..30}; do
        tcollect -q --backend=ptrace -g -F 10000 -o "$i.trc" -- ./app qsort 0.005
    done
    cat {1..30}.trc >run.trc
    gensyms -t run.trc
    between 0 "$(stack_share 'cut short.;(compare|clock_gettime) ' run.trc)" 0.2
    between 1 "$(stack_share ';main;' run.trc)" 100
}

@test "-g gives whole stacks" {
    compile app stack_shapes.c -pthread -fomit-frame-pointer
    traced -- ./app qsort 0.4
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc
}
