#!/usr/bin/env bats
# The loops view: nests, lines and shares, on every machine that has a decoder.

load common
load annotation

# loops FUNCTION FILTER TRACE: runs a jq filter over the list of the function's loops.
loops() {
    query "[.rows[] | select(.holder == \"$1\")] | $2" "$3" --view loops
}

# check_shapes COMPILER [FLAG...]
check_shapes() {
    need "$1"
    TEST_CC=$1 compile shapes flow_shapes.c "${@:2}"
    survey shapes
    tprof shapes.trc --view loops --format json >loops.json 2>/dev/null
    of() { jq -r "[.rows[] | select(.holder == \"$1\")] | $2" loops.json; }

    # The inner loop is reached only through the table.
    equal "$(of switch_in_loop 'map(select(.depth == 1)) | length')" 1
    equal "$(of switch_in_loop "map(select(.line == $(marked flow_shapes.c 'case loop')))
                                | .[0].depth > 1")" true
    equal "$(of computed_goto 'map(select(.depth == 1)) | length')" 1
    equal "$(of two_ways_in 'map(.depth) | @csv')" 1
    equal "$(of no_loop length)" 0
    equal "$(of holds_inlined 'map("\(.depth) \(.function) \(.line) \(.inlined)") | unique | .[]')" \
        "1 holds_inlined $(marked flow_shapes.c 'holding loop') false
2 sum_row $(marked flow_shapes.c 'inlined loop') true"
    equal "$(nest cold_in_loop shapes.trc | cut -d' ' -f1)" "1:$(marked flow_shapes.c 'cold loop')"
    equal "$(jq -r '[.rows[] | select(.incomplete) | .holder] | unique | @tsv' loops.json)" unknown_jump
    contains "$(jq -r '.warnings[]' loops.json)" "unknown_jump: the flow graph is incomplete"
}

@test "a matrix multiply has its nest, lines and shares at -O2 and -O3" {
    for level in -O2 -O3; do
        compile matmul matmul.c "$level"
        record matmul -F 2000 -- ./matmul 0.25
        check_matmul matmul.trc
    done
}

@test "an n-body program has its nests, lines and shares at -O2 and -O3" {
    for level in -O2 -O3; do
        compile nbody nbody.c "$level" -fno-math-errno -lm
        record nbody -F 2000 -- ./nbody
        check_nbody nbody.trc
    done
}

@test "the same holds for recordings from the arm64 and s390x guests" {
    for machine in arm64 s390x; do
        for level in O2 O3; do
            check_matmul "$ROOT/tests/golden/loops/$machine-matmul-$level.trc"
            check_nbody "$ROOT/tests/golden/loops/$machine-nbody-$level.trc"
        done
    done
}

@test "flow shapes from gcc for x86-64" {
    check_shapes gcc
    equal "$(loops two_ways_in '.[0].irreducible' shapes.trc)" true
    equal "$(loops cold_in_loop '.[0].irreducible' shapes.trc)" false
    check_shapes gcc -no-pie -fno-pie -fcf-protection=full
    check_shapes gcc -O1
}

@test "flow shapes from clang and lld, which leaves relocated tables zeroed" {
    need ld.lld
    check_shapes clang -fuse-ld=lld
}

@test "flow shapes for i386" {
    check_shapes i686-linux-gnu-gcc
    check_shapes i686-linux-gnu-gcc -no-pie -fno-pie
}

@test "flow shapes for arm64" {
    check_shapes aarch64-linux-gnu-gcc
    check_shapes clang --target=aarch64-linux-gnu -fuse-ld=lld
}

@test "flow shapes for Thumb and ARM" {
    check_shapes arm-linux-gnueabihf-gcc -mthumb
    check_shapes arm-linux-gnueabihf-gcc -marm
}

@test "flow shapes for ppc64el" {
    check_shapes powerpc64le-linux-gnu-gcc
}

@test "flow shapes for RISC-V" {
    check_shapes riscv64-linux-gnu-gcc
    check_shapes riscv64-linux-gnu-gcc -march=rv64gc_zba_zbb
}

@test "flow shapes for s390x" {
    check_shapes s390x-linux-gnu-gcc
    check_shapes s390x-linux-gnu-gcc -march=z14
}

@test "a nest that -O3 has made irreducible keeps its three levels and their lines" {
    need aarch64-linux-gnu-gcc
    for compiler in gcc aarch64-linux-gnu-gcc; do
        TEST_CC=$compiler compile shapes flow_shapes.c -O3
        survey shapes
        equal "$(nest multiply_by_rows shapes.trc)" \
            "1:$(marked flow_shapes.c rows) 2:$(marked flow_shapes.c terms) 3:$(marked flow_shapes.c columns)"
    done
}

@test "a sample in a cold part counts in its function's loop, with or without symbols" {
    compile shapes flow_shapes.c
    cold=$(nm shapes | awk '$3 == "cold_in_loop.cold" { print $1 }')
    [ -n "$cold" ] || skip "this compiler splits off no cold part"
    survey shapes "$cold"
    equal "$(loops cold_in_loop 'map(.self[0]) | @csv' shapes.trc)" 1
    header=$(loops cold_in_loop '.[0].header' shapes.trc)

    mkdir bare && strip -o bare/shapes shapes && rm shapes
    survey bare/shapes "$cold"
    equal "$(query '.rows[] | "\(.function) \(.line) \(.header) \(.self[0])"' bare/shapes.trc \
        --view loops)" "null null $header 1"
}

@test "a stripped program's loops have addresses in place of lines" {
    compile matmul matmul.c -s
    record matmul -- ./matmul 0.15
    run --separate-stderr tprof matmul.trc --view loops
    [[ $output =~ \ 3\ +([a-z0-9-]+\ +)?0x[0-9a-f]+-0x[0-9a-f]+ ]]
    equal "$(query '.rows | max_by(.self[0]) | "\(.depth) \(.line)"' matmul.trc --view loops)" "3 null"
}

@test "with stacks, a loop's total includes the functions that it calls" {
    compile matmul matmul.c
    record matmul -g -- ./matmul 0.2
    repeat=$(marked matmul.c repeat)
    between 95 "$(loop_share total "$repeat" matmul.trc)" 110
    between 0 "$(loop_share self "$repeat" matmul.trc)" 2
    equal "$(query '.rows | map(.line) | @csv' matmul.trc --view loops --top 1)" "$(marked matmul.c terms)"
}

@test "loops give the spread over ranks" {
    compile matmul matmul.c
    mkdir job
    PMI_RANK=0 PMI_SIZE=2 tcollect -o job/ -- ./matmul 0.1
    PMI_RANK=1 PMI_SIZE=2 tcollect -o job/ -- ./matmul 0.3
    gensyms -t job
    equal "$(query '.rows | max_by(.self[0]) | [.ranks.max_rank, .ranks.max > 2 * .ranks.min] | @csv' \
        job --view loops)" 1,true
}

@test "CPython's interpreter is one loop around its computed gotos" {
    python=$(readlink -f /usr/bin/python3) && [ -x "$python" ] || skip "python3 is not installed"
    start=$(nm -D "$python" | awk '$3 == "_PyEval_EvalFrameDefault" { print $1 }')
    [ -n "$start" ] || skip "this python3 keeps its interpreter in a library"
    ln -s "$python" python
    survey python "$start"
    all=$(query '.rows | length' python.trc --view asm)
    between 90 "$(query "100 * (.rows | map(.instructions) | max) / $all" python.trc --view loops)" 100
    equal "$(query '.rows | any(.incomplete)' python.trc --view loops)" false
}
