# What the tests of tcollect share. A test file says `load common` and `load collector`.
# shellcheck shell=bash

# workload OUTPUT [FLAG...]: builds collector_workloads.c. -DBUSY=NAME names its busy function.
workload() {
    compile "$1" collector_workloads.c -pthread -ldl "${@:2}"
}

# Several workloads wait for the collector, and would do so for ever if it failed.
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

setup_file() {
    workload "$BATS_FILE_TMPDIR/work"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_perf_events
    cp "$BATS_FILE_TMPDIR/work" .
}

teardown() {
    stop_started
    [ -z "${PUBLIC:-}" ] || rm -rf "$PUBLIC"
}

# samples TRACE [EVENT-INDEX]
samples() {
    query ".events[${2:-0}].samples" "$1" --view processes
}

# samples_in FUNCTION TRACE
samples_in() {
    query "[.rows[] | select(.function == \"$1\") | .self[0]] | add // 0" "$2" --view functions
}

# dumped KIND TRACE: the lines of that kind in the trace's text form.
dumped() {
    tprof --dump "$2" | grep -a "^$1 " || true
}

# Succeeds when the trace has its end chunk.
is_complete() {
    [ -n "$(dumped end "$1")" ]
}

has_samples() {
    [ -n "$(dumped sample "$1" 2>/dev/null)" ]
}

need_namespaces() {
    unshare -Urmpf --mount-proc true 2>/dev/null || skip "namespaces are not permitted here"
}

# Moves to a directory where as_user can run ./tcollect and ./work.
become_public() {
    PUBLIC=$(mktemp -d)
    cp "$BUILD_DIR/bin/tcollect" "$BUILD_DIR/tools/permitted" work "$PUBLIC"
    chmod 777 "$PUBLIC"
    cd "$PUBLIC" || return
    skip_if_refused "an ordinary user may not use perf events here" as_user ./permitted perf
}

as_user() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --reuid=54321 --regid=54321 --clear-groups "$@"
    else
        "$@"
    fi
}

is_sanitized() {
    grep -q "__[at]san_init" "$BUILD_DIR/bin/tcollect"
}
