# For tests that put samples at chosen addresses with trace_at, and ask what they are called.
# shellcheck shell=bash

# at FILE SYMBOL [OFFSET]: the symbol's link-time address.
at() {
    local value
    value=$(readelf -Ws "$1" | awk -v name="$2" '$8 == name && $7 != "UND" { print $2; exit }')
    [ -n "$value" ] || { echo "$1 has no symbol $2" >&2 && return 1; }
    printf '0x%x\n' $((0x$value + ${3:-0}))
}

# names TPROF-ARGUMENT...: the functions of the sampled addresses, sorted; "null" for no name.
names() {
    query '[.rows[].function] | sort | map(tostring) | join(" ")' "$@" --view addresses --no-inline
}

# reason TPROF-ARGUMENT...: why samples have no name.
reason() {
    query '[.rows[].reason] | unique | join(" ")' "$@" --view unresolved
}

# lookup SNAPSHOT ADDRESS...: FUNCTION+OFFSET for each, on one line.
lookup() {
    printf '%s\n' "${@:2}" >.addresses
    tprof "$1" --lookup - --format json <.addresses |
        jq -r '[.rows[] | if .function then "\(.function)+\(.offset)" else "null" end] | join(" ")'
}

# frames SNAPSHOT ADDRESS: the inline chain as FUNCTION:LINE, innermost first.
frames() {
    query '[.rows[0].frames[] | "\(.function):\(.line)"] | join(" ")' "$1" --lookup "$2"
}

# count_of KIND SNAPSHOT: how many lines of its dump start with that word.
count_of() {
    tprof --dump "$2" | awk -v kind="$1" '$1 == kind { count++ } END { print count + 0 }'
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}
