# Shared by the tests of the source, asm and loops views.
# shellcheck shell=bash

need_x86_64() {
    [ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
}

need_zydis() {
    need_x86_64
    grep -qa ZydisDecoder "$BUILD_DIR/bin/tprof" || skip "tprof was built without Zydis"
}

# set_machine FILE BYTES: overwrites e_machine.
set_machine() {
    printf %b "$2" | dd of="$1" bs=1 seek=18 conv=notrunc status=none
}

# marked SOURCE NAME: the number of the line of tests/programs/SOURCE that ends in /* NAME */.
marked() {
    grep -n -F "/* $2 */" "$PROGRAMS/$1" | cut -d: -f1
}

# survey FILE [ADDRESS...]: writes FILE.trc and FILE.syms as if every function of the ELF file, or
# each address, had one sample. Nothing is run, so the file may be for any machine.
survey() {
    gensyms -s -b "$1" --no-code -o "$1.names" &&
        sample_functions "$1.names" "${@:2}" >"$1.trc" && gensyms -t "$1.trc"
}

# nest FUNCTION TPROF-ARGUMENT...: the function's distinct loops as "DEPTH:LINE", sorted.
nest() {
    query "[.rows[] | select(.holder == \"$1\") | \"\(.depth):\(.line)\"] | unique | join(\" \")" \
        "${@:2}" --view loops
}

# loop_share self|total LINE TPROF-ARGUMENT...: the percentage of user samples in that line's loops.
loop_share() {
    local samples
    samples=$(query '[.rows[] | select(.kind == "user") | .self[0]] | add' "${@:3}" --view modules)
    query "100 * ([.rows[] | select(.line == $2) | .$1[0]] | add) / $samples" "${@:3}" --view loops
}

# check_matmul TRACE
check_matmul() {
    local rows columns terms
    rows=$(marked matmul.c rows) columns=$(marked matmul.c columns) terms=$(marked matmul.c terms)
    # gcc 14 at -O3 makes two loops of the columns.
    equal "$(nest multiply "$1" | sed "s/3:$columns 4:/3:/")" "1:$rows 2:$columns 3:$terms"
    between 97 "$(loop_share total "$rows" "$1")" 100
    between 85 "$(loop_share self "$terms" "$1")" 100
    between 0 "$(loop_share self "$rows" "$1")" 4
}

# check_nbody TRACE
check_nbody() {
    local pulling second
    pulling=$(marked nbody.c pulling) second=$(marked nbody.c second)
    equal "$(nest advance "$1")" "1:$(marked nbody.c pulled) 1:$(marked nbody.c move) 2:$pulling"
    equal "$(nest energy "$1")" "1:$(marked nbody.c first) 2:$second"
    between 65 "$(loop_share self "$pulling" "$1")" 83
    between 17 "$(loop_share self "$second" "$1")" 33
}
