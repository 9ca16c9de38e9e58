# A program that is shipped stripped, for the tests of stores, servers and runs.
# shellcheck shell=bash

# build_firmware [FLAG...]: writes build/fw with its debug information, and a stripped fw.
build_firmware() {
    mkdir -p build
    compile build/fw ryes.c "$@"
    strip -o fw build/fw
}

# has_halves TPROF-ARGUMENT...: both of its functions are named, and so are their lines.
has_halves() {
    between 25 "$(share first_half "$@")" 75
    between 25 "$(share second_half "$@")" 75
    contains "$(query '.rows[0].path' "$@" --view lines --function first_half)" "$PROGRAMS/"
}
