# What every end-to-end test shares. A test file says `load common`, and each of its tests starts
# in an empty directory of its own with the tools on PATH.
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD_DIR=${TPROF_BUILD:-$ROOT/build}
PROGRAMS=$ROOT/tests/programs
export ROOT BUILD_DIR PROGRAMS
export PATH=$BUILD_DIR/bin:$BUILD_DIR/tools:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    stop_started
}

# started PID: ends that process when the test does.
started() {
    echo "$1" >>"$BATS_TEST_TMPDIR/.started"
}

stop_started() {
    [ -f "$BATS_TEST_TMPDIR/.started" ] || return 0
    xargs kill -KILL <"$BATS_TEST_TMPDIR/.started" 2>/dev/null || true
}

# need PROGRAM...: skips the test unless all are installed.
need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# need_version PROGRAM VERSION: likewise, unless it is that release or a later one.
need_version() {
    need "$1"
    { echo "$2" && "$1" --version 2>&1 | grep -oE '[0-9]+\.[0-9]+' | head -1; } | sort -VC ||
        skip "needs $1 $2 or later"
}

# need_runtime NAME: sets RUNTIME to the folder of one in scripts/lib/conda.bash, or skips the test.
need_runtime() {
    # shellcheck source=scripts/lib/conda.bash
    . "$ROOT/scripts/lib/conda.bash"
    RUNTIME=$CONDA_RUNTIMES/$1
    [ -f "$RUNTIME/.packages" ] || skip "$1 is not installed; run scripts/install-deps runtimes"
}

# skip_if_refused REASON COMMAND...: the command runs tests/tools/permitted. If it cannot answer,
# the test fails. A reason to skip never comes from the tools under test.
skip_if_refused() {
    local answer
    answer=$("${@:2}") || return
    [ "$answer" = yes ] || skip "$1"
}

need_perf_events() {
    skip_if_refused "perf events are not permitted here" permitted perf
}

need_ptrace() {
    skip_if_refused "ptrace is not permitted here" permitted ptrace
}

# Those of tests/readers.
need_readers() {
    /usr/bin/python3 -c 'import zstandard' 2>/dev/null || skip "python3-zstandard is not installed"
}

need_root() {
    [ "$(id -u)" = 0 ] || skip "needs root"
}

# compile OUTPUT SOURCE [FLAG...]: builds tests/programs/SOURCE, with -O2 -g unless a flag overrides.
compile() {
    "${TEST_CC:-gcc}" -O2 -g -I"$PROGRAMS" -o "$1" "$PROGRAMS/$2" "${@:3}"
}

# record NAME [TCOLLECT-OPTION...] -- COMMAND...: writes NAME.trc and NAME.syms.
record() {
    tcollect -o "$1.trc" "${@:2}" && gensyms -t "$1.trc"
}

# query FILTER TPROF-ARGUMENT...: runs a jq filter over a JSON report.
query() {
    local report
    report=$(tprof "${@:2}" --format json) && jq -r "$1" <<<"$report"
}

# share FUNCTION TPROF-ARGUMENT...: the function's percentage of the first event's samples.
share() {
    query "100 * ([.rows[] | select(.function == \"$1\") | .self[0]] | add // 0) / .events[0].samples" \
        "${@:2}" --view functions
}

# between LOW VALUE HIGH
between() {
    awk -v low="$1" -v value="$2" -v high="$3" \
        'BEGIN { exit !(value ~ /^-?[0-9.]/ && low <= value + 0 && value + 0 <= high) }' ||
        { echo "expected $1 <= $2 <= $3" >&2 && return 1; }
}

# equal ACTUAL EXPECTED
equal() {
    [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2 && return 1; }
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || { printf 'expected no: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# wait_for COMMAND...: tries it for up to 30 seconds, or WAIT_SECONDS.
wait_for() {
    local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.05
    done
}
