#!/usr/bin/env bats
# The asm view, --skid, and code that is generated or cannot be decoded.
# shellcheck disable=SC2016,SC2154 # jq has variables of its own, and bats sets $stderr

load common
load annotation

# boundaries OBJDUMP FILE: compares where instructions start, in every function of the file.
boundaries() {
    survey "$2"
    tprof "$2.trc" --view asm --format tsv -l 0 2>/dev/null |
        awk -F'\t' 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
                    $at["text"] !~ /^\.byte/ { print substr($at["address"], 3) }' |
        LC_ALL=C sort >ours
    "$1" -dz --no-show-raw-insn "$2" |
        awk -F':?\t' '/^ *[0-9a-f]+:\t/ && $2 !~ /^\.(word|short|byte|long)/ {
                        sub(/^ +/, "", $1); print $1, $2 }' | LC_ALL=C sort >theirs
    equal "$(LC_ALL=C join -v1 ours theirs | head)" ""
    LC_ALL=C join -v2 ours theirs >unlisted
}

@test "instruction boundaries equal objdump's over all of x86-64 libc" {
    need_zydis
    need objdump
    ln -s "$(readlink -f "$(gcc -print-file-name=libc.so.6)")" libc
    boundaries objdump libc
    between 200000 "$(wc -l <ours)" 2000000
    # Only the padding between functions is in none of them.
    equal "$(grep -v -E '^[0-9a-f]+ ((cs|data16) )*(nop|xchg +%ax,%ax|int3)' unlisted | head)" ""
}

@test "instruction boundaries equal objdump's for Thumb, with its data, and for s390x" {
    need arm-linux-gnueabihf-gcc s390x-linux-gnu-gcc
    for prefix in arm-linux-gnueabihf s390x-linux-gnu; do
        TEST_CC=$prefix-gcc compile "$prefix" flow_shapes.c
        boundaries "$prefix-objdump" "$prefix"
        between 300 "$(wc -l <ours)" 3000
    done
}

# As objdump reads them, but for a rounding mode, a fence's kinds and the names of targets.
riscv_text() {
    riscv64-linux-gnu-objdump -dz --no-show-raw-insn "$1" | grep -P '^ *[0-9a-f]+:\t' |
        sed -E 's/^ +//; s/ +[<#].*//; s/,r(tz|ne|dn|up|mm)$//; s/\tfence\t.*/\tfence/'
}

@test "RISC-V: all of libm and libc, assembled again from our text, reads the same to objdump" {
    need riscv64-linux-gnu-gcc
    for name in libm.so.6 libc.so.6; do
        cp "$(riscv64-linux-gnu-gcc -print-file-name=$name)" lib
        survey lib
        query '.rows[] | "\(.address[2:]):\t\(.text)"' lib.trc --view asm | sed -E 's/ +[<#;].*//' |
            grep -vP '\t\.byte 0x00, 0x00$' | LC_ALL=C sort >ours
        riscv_text lib | LC_ALL=C sort | LC_ALL=C join -t$'\t' -o 2.1,2.2,2.3 ours - | sed 's/\t$//' >theirs
        between 20000 "$(wc -l <theirs)" 2000000
        jumps='\t(b[a-z]+|j|jal)[ \t]'
        diff <(grep -P "$jumps" ours | sed -E 's/\t.*0x/ /') <(grep -P "$jumps" theirs | sed -E 's/\t.*[,\t]/ /') | head >differences
        grep -vP "$jumps" ours | cut -f2 | riscv64-linux-gnu-as -march=rv64g -o again.o
        diff <(riscv_text again.o | cut -f2-) <(grep -vP "$jumps" theirs | cut -f2-) | head -20 >>differences
        equal "$(cat differences)" ""
    done
}

@test "rows have the symbol, line, inline context, named targets and loop marks" {
    compile shapes flow_shapes.c
    survey shapes
    row=$(query '.rows[] | select(.text | endswith("<opaque>"))' shapes.trc --view asm --function holds_inlined)
    equal "$(jq -r '[.function, .line, .inlines, .loop_depth] | @tsv' <<<"$row")" "$(printf '%s\t' \
        holds_inlined $(($(marked flow_shapes.c 'inlined loop') + 1)) \
        "sum_row at flow_shapes.c:$(($(marked flow_shapes.c 'holding loop') + 1))")2"
    start=0x$(nm shapes | awk '$3 == "holds_inlined" { print $1 }')
    equal $(($(jq -r .address <<<"$row") - $(jq .offset <<<"$row"))) $((start))

    run --separate-stderr tprof shapes.trc --view asm --function holds_inlined
    [[ $output =~ holds_inlined\+0x[0-9a-f]+\ +\|\|\ [a-z]+\ .*\<opaque\> ]]
    contains "$output" " |> "
    contains "$(tprof shapes.syms --lookup "$(jq -r .address <<<"$row")")" "<opaque>"
}

@test "the rows of asm and source add up to the samples, with code or without" {
    compile nbody nbody.c -fno-math-errno -lm
    record with -g -- ./nbody 0.1
    record without --no-code -- ./nbody 0.1
    for trace in with.trc without.trc; do
        for view in asm source; do
            equal "$(query '([.rows[].self[0]] | add) == .events[0].samples' "$trace" --view "$view")" true
        done
    done
    run --separate-stderr tprof without.trc --view loops
    contains "$stderr" "--no-code"
    contains "$output" "no machine code"
}

@test "--skid moves samples back, but not from an entry or a jump's target" {
    compile matmul matmul.c
    survey matmul
    read -r entry header second third < <(query '[.rows[0].address] + (.rows
        | (map(.loop_header and .loop_depth == 3) | index(true)) as $at | .[$at:$at + 3]
        | map(.address)) | @tsv' matmul.trc --view asm --function multiply)
    survey matmul "$entry" "$header" "$third" "$third"
    sampled='[.rows[] | select(.self[0] > 0) | "\(.address) \(.self[0]) \(.skid_ambiguous)"] | join(", ")'
    equal "$(query "$sampled" matmul.trc --view asm)" "$entry 1 false, $header 1 false, $third 2 false"
    equal "$(query "$sampled" matmul.trc --view asm --skid)" "$entry 1 true, $header 1 true, $second 2 false"
    equal "$(query '.rows[0].address' matmul.trc --view addresses --skid)" "$second"
    [[ $(tprof matmul.trc --view asm --skid) =~ \?\ *$header ]]
}

@test "a hand-assembled loop in an anonymous buffer shows its instructions and its loops" {
    need_x86_64
    compile anonymous anonymous_loop.c
    buffer=$(record run -- ./anonymous)
    rm anonymous
    listing='[.rows[] | select(.module == "[generated]")]'
    equal "$(query "$listing"' | map(.text | split(" ")[0] | sub("jne"; "jnz")) | join(" ")' run.trc --view asm)" \
        "xor mov imul dec jnz dec jnz ret"
    equal "$(query "$listing"' | .[] | "\(.depth) \(.start) \(.end)"' run.trc --view loops)" \
        "$(printf '1 %#x %#x\n2 %#x %#x' $((buffer + 2)) $((buffer + 20)) $((buffer + 7)) $((buffer + 15)))"
    between 85 "$(query "100 * ($listing | .[1].self[0]) / .events[0].samples" run.trc --view loops)" 100

    printf '%x 15 kernel one\n' "$buffer" >names.map
    equal "$(query "$listing"' | map(.function) | @tsv' run.trc --view loops --jit names.map)" \
        "kernel one"$'\t'"kernel one"
    contains "$(tprof run.trc --view asm --jit names.map)" "<kernel one+0x7>"
}

@test "generated code that is rewritten has a listing for each version" {
    need_x86_64
    compile anonymous anonymous_loop.c
    record run -- ./anonymous again
    hot=$(query '[.rows[] | select(.module == "[generated]") | .text | split(" ")[0] | sub("jne"; "jnz")] | join(" ")' run.trc --view asm)
    contains "$hot" "xor mov imul dec jnz dec jnz ret"
    contains "$hot" "shl rol dec jnz ret"
    equal "$(query '[.rows[] | select(.module == "[generated]") | .depth] | sort | join(" ")' run.trc --view loops)" "1 1 2"
}

@test "a jitdump's bytes and lines are enough, without the trace's pages" {
    need_x86_64
    compile anonymous anonymous_loop.c -DANNOUNCE -I"$ROOT/include"
    buffer=$(JITDUMPDIR=$PWD tcollect -o run.trc -- ./anonymous)
    gensyms -t run.trc -s --jit jit-*.dump -o jit.syms
    sample_functions jit.syms "$(printf %x $((buffer + 7)))" >jit.trc
    equal "$(query '.rows[] | "\(.function) \(.depth) \(.line) \(.self[0])"' jit.trc --view loops)" \
        $'nest 1 1 0\nnest 2 2 1'
}

@test "Knights Corner code is decoded, and an unknown machine says that it cannot be" {
    need_zydis
    printf '.globl f\n.type f, @function\nf: .byte 0x62, 0xf1, 0xf9, 0x08, 0x58, 0xc1, 0x06\n ret\n.size f, . - f\n' >f.s
    gcc -shared -nostdlib -g -o card f.s && cp card odd
    set_machine odd '\x92\x10'
    survey odd
    run --separate-stderr tprof odd.trc --view asm --format json
    equal "$status" 0
    contains "$stderr" "odd: disassembly is unavailable"
    equal "$(jq -r '.rows[] | "\(.function) \(.text) \(.self[0])"' <<<"$output")" "f null 1"

    set_machine card '\xb5\x00'
    survey card
    run --separate-stderr query '.rows[].text' card.trc --view asm
    [[ $output == "vaddpd zmm0"*$'\n.byte 0x06\nret' ]]
}

@test "text is coloured by heat, honours NO_COLOR and fits the width" {
    need script
    trace=$ROOT/tests/golden/loops/arm64-nbody-O2.trc
    for view in asm source loops; do
        command=$(printf '%q ' tprof "$trace" --view "$view" -M "$PROGRAMS")
        contains "$(TERM=xterm NO_COLOR='' script -qec "$command" /dev/null)" $'\e['
        lacks "$(TERM=xterm NO_COLOR=1 script -qec "$command" /dev/null)" $'\e['
        for width in 60 80; do
            between 40 "$(tprof "$trace" --view "$view" -M "$PROGRAMS" --width "$width" | wc -L)" "$width"
        done
    done
}
