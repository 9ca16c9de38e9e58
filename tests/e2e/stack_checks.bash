# What the tests of stacks share.
# shellcheck shell=bash

# stack_share PATTERN TPROF-ARGUMENT...: the percentage of samples whose stack, outermost first and
# joined by semicolons, matches.
stack_share() {
    tprof "${@:2}" --format folded 2>/dev/null |
        awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { hit += $NF } END { print 100 * hit / all }'
}

# reaches_entry LEAF PATH TPROF-ARGUMENT...: at least 99% of the stacks that hold the function LEAF
# run from the program's entry through main and then PATH.
reaches_entry() {
    local seen whole
    seen=$(stack_share ";$1[; ]" "${@:3}")
    whole=$(stack_share ";_start;.*main;$2" "${@:3}")
    between 10 "$seen" 100 && between "$(awk "BEGIN { print 0.99 * $seen }")" "$whole" 100
}
