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
