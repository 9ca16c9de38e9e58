# What the scripts share. Sourcing it sets ROOT, the top of the source tree.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT

note() {
    echo "${0##*/}: $*" >&2
}

die() {
    note "$@"
    exit 1
}

# Prints the comment that opens the running script, and exits with the given status.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&$(($1 ? 2 : 1))
    exit "$1"
}

# Sets SCRATCH to a directory that goes when the script ends.
make_scratch() {
    SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/tprof-${0##*/}.XXXXXX")
    trap 'rm -rf "$SCRATCH"' EXIT
}

# build MAKE-ARGUMENT...: runs make quietly, on every core.
build() {
    make -s -C "$ROOT" --no-print-directory -j"${JOBS:-$(nproc)}" "$@"
}

FIRST_RELEASE=565d1f75fb894c18154a9881720462f7bc190b83

# build_baseline [REVISION]: sets BASELINE to a tree in which that revision, or else the first
# release, is built. Without a revision, TPROF_BASELINE may name such a tree.
build_baseline() {
    local commit
    if [ -z "${1:-}" ] && [ -n "${TPROF_BASELINE:-}" ]; then
        [ -x "$TPROF_BASELINE/build/bin/tprof" ] || die "TPROF_BASELINE: no build/bin/tprof in $TPROF_BASELINE"
        BASELINE=$(realpath "$TPROF_BASELINE")
        return
    fi
    commit=$(git -C "$ROOT" rev-parse --quiet --verify "${1:-$FIRST_RELEASE}^{commit}") ||
        die "${1:-the first release} is not in this tree's history; a shallow clone needs git fetch --unshallow"
    BASELINE=$ROOT/build/revisions/$commit
    [ ! -e "$BASELINE/.built" ] || return 0
    note "building ${commit:0:7} into ${BASELINE#"$ROOT"/}"
    rm -rf "$BASELINE"
    mkdir -p "$BASELINE"
    git -C "$ROOT" archive "$commit" | tar -x -C "$BASELINE"
    ROOT=$BASELINE build BUILD=build WERROR= all test-tools
    touch "$BASELINE/.built"
}
