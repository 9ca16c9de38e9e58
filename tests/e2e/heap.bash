# Shared by the tests of --heap, here and in guests.
# shellcheck shell=bash

# mib EVENT FUNCTION TPROF-ARGUMENT...: the function's own MiB.
mib() {
    query "([.events[].name] | index(\"$1\")) as \$event
        | ([.rows[] | select(.function == \"$2\") | .self_weight[\$event]] | add // 0) / 1048576" \
        "${@:3}" --view functions
}

# near EXPECTED ACTUAL: MiB, within five standard deviations of --heap=32k.
near() {
    between -1 "$(awk -v a="$1" -v b="$2" 'BEGIN { print (b - a) / (5 * sqrt(a / 32) + 1e-9) }')" 1 ||
        { echo "expected $1 MiB, got $2" >&2 && return 1; }
}

# holds TRACE FUNCTION ALLOCATED PEAK LIVE
holds() {
    near "$3" "$(mib allocated "$2" "$1")" && near "$4" "$(mib peak "$2" "$1")" &&
        near "$5" "$(mib live "$2" "$1")"
}

# check_known TRACE: of `heap_workloads known`.
check_known() {
    holds "$1" hold 64 64 0
    holds "$1" leak 40 10 40
    holds "$1" churn 320 0 0
}

# check_slowly TRACE: of `heap_workloads slowly`.
check_slowly() {
    holds "$1" hold 64 64 0
    holds "$1" leak 8 2 8
    holds "$1" churn 16 0 0
    contains "$(tprof "$1" --format folded)" ";main;slowly;hold "
}
