#!/usr/bin/env bats
# What one pass through a loop does, against counts made from the source; and --remarks.

load common
load annotation

# Without unrolling, a pass handles one vector of elements.
FLAGS=(-O3 -g -fno-math-errno -fno-unroll-loops -shared -fPIC -nostdlib)

# work FILE FUNCTION: its loops as "BITS:FLOPS/LOADED/STORED/DIVISIONS/GATHERS/CALLS", widest first.
work() {
    query "[.rows[] | select(.holder == \"$2\")] | sort_by(-(.vector_bits // 0)) | map(
        \"\(.vector_bits):\(.flops)/\(.bytes_loaded)/\(.bytes_stored)/\(.divisions)/\(.gathers)/\(.calls)\"
        ) | join(\" \")" "$1.trc" --view loops
}

# Text lists only the loops with samples, so this gives one to each instruction.
survey_everywhere() {
    mapfile -t addresses < <(objdump -d -j .text "$1" | sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p')
    survey "$1" "${addresses[@]}"
}

# check_kernels BITS COMPILER...
check_kernels() {
    local bits=$1 bytes=$(($1 / 8)) floats=$(($1 / 32)) doubles=$(($1 / 64))
    "${@:2}" "${FLAGS[@]}" -o k "$PROGRAMS/kernels.c"
    survey k
    contains " $(work k axpy) " " $bits:$((2 * floats))/$((2 * bytes))/$bytes/0/0/0 "
    contains " $(work k norm) " " $bits:$((2 * doubles))/$((2 * bytes))/$bytes/2/0/0 "
    contains " $(work k integers) " " $bits:0/$((2 * bytes))/$bytes/0/0/0 "
    equal "$(work k may_overlap)" "$bits:$doubles/$((2 * bytes))/$bytes/0/0/0 0:1/16/8/0/0/0"
    equal "$(work k recurrence)" "0:2/8/8/0/0/0"
    equal "$(work k calling)" "0:0/8/8/0/0/1"
    equal "$(query '[.rows[] | select(.holder == "axpy" or .holder == "recurrence") | .vector_share]
        | unique | join(" ")' k.trc --view loops)" "0 1"
}

@test "gcc, from SSE to AVX-512" {
    need_zydis
    check_kernels 128 gcc
    check_kernels 256 gcc -march=haswell
    check_kernels 512 gcc -march=skylake-avx512 -mprefer-vector-width=512
    # Later releases of gcc avoid gathers on this processor.
    if objdump -d k | grep -q vgather; then contains " $(work k pick) " " 512:0/128/64/0/1/0 "; fi
}

@test "clang, from SSE to AVX-512" {
    need_zydis
    need clang
    check_kernels 128 clang
    check_kernels 512 clang -march=skylake-avx512 -mprefer-vector-width=512
    check_kernels 256 clang -march=skylake
    equal "$(work k pick)" "256:0/64/32/0/1/0 0:0/8/4/0/0/0"
}

@test "NEON from gcc and clang" {
    need aarch64-linux-gnu-gcc clang ld.lld
    check_kernels 128 aarch64-linux-gnu-gcc
    check_kernels 128 clang --target=aarch64-linux-gnu -fuse-ld=lld
}

@test "gfortran on x86-64" {
    need_zydis
    need gfortran
    gfortran "${FLAGS[@]}" -march=haswell -o k "$PROGRAMS/kernels.f90"
    survey k
    equal "$(work k triad_)" "256:8/64/32/0/0/0"
}

@test "gfortran on arm64" {
    need aarch64-linux-gnu-gfortran
    aarch64-linux-gnu-gfortran "${FLAGS[@]}" -o k "$PROGRAMS/kernels.f90"
    survey k
    equal "$(work k triad_)" "128:4/32/16/0/0/0"
}

@test "Knights Corner: a broadcast loads one element, and a prefetch none" {
    need_zydis
    cat >k.s <<'END'
.globl f
.type f, @function
f:  .byte 0x62, 0xf1, 0xf9, 0x08, 0x28, 0x0f # vmovapd zmm1, [rdi]
    .byte 0x62, 0xf1, 0xf9, 0x08, 0x58, 0xc1 # vaddpd zmm0, zmm0, zmm1
    .byte 0x62, 0xf2, 0x79, 0x08, 0xb8, 0x06 # vfmadd231ps zmm0, zmm0, [rsi]
    .byte 0x62, 0xf2, 0x79, 0x18, 0xb8, 0x06 # vfmadd231ps zmm0, zmm0, [rsi] {1to16}
    .byte 0x62, 0xf1, 0x78, 0x08, 0x29, 0x02 # vmovaps [rdx], zmm0
    .byte 0xc5, 0xf8, 0x18, 0x0f             # vprefetch0 [rdi]
    dec %rcx
    jnz f
    ret
.size f, . - f
END
    gcc -shared -nostdlib -g -o k k.s
    set_machine k '\xb5\x00'
    survey k
    equal "$(work k f)" "512:72/132/64/0/0/0"
}

@test "what cannot be counted is null, never 0" {
    equal "$(query '[.rows[] | .vector_bits, .vector_share, .flops, .bytes_loaded, .divisions] | unique
        | tostring' "$ROOT/tests/golden/loops/s390x-matmul-O3.trc" --view loops)" "[null]"
    need aarch64-linux-gnu-gcc
    aarch64-linux-gnu-gcc "${FLAGS[@]}" -march=armv8.2-a+sve -o k "$PROGRAMS/kernels.c"
    survey k
    contains "$(work k axpy)" "null:null/null/null/"
}

@test "the versions of a source loop are grouped, and text has one short column" {
    need_zydis
    need clang
    gcc "${FLAGS[@]}" -march=haswell -o g "$PROGRAMS/kernels.c" && survey g
    clang "${FLAGS[@]}" -march=haswell -o c "$PROGRAMS/kernels.c" && survey c
    versions='[.rows[] | select(.holder == "may_overlap")]
        | "\(map(.source_loop) | unique | length) \(map(.version) | sort | join(" "))"'
    equal "$(query "$versions" g.trc --view loops)" "1 scalar vector"
    equal "$(query "$versions" c.trc --view loops)" "1 remainder vector"
    survey_everywhere g
    run tprof g.trc --view loops
    contains "$(grep -F "kernels.c:$(marked kernels.c axpy)" <<<"$output")" " 256-bit "
    contains "$(grep -F "kernels.c:$(marked kernels.c recurrence)" <<<"$output")" " scalar "
}

# reasons FUNCTION REMARKS
reasons() {
    query "[.rows[] | select(.holder == \"$1\") | .remarks] | unique | tostring" k.trc --view loops --remarks "$2"
}

@test "gcc's remarks join their loops, however the file was saved" {
    gcc "${FLAGS[@]}" -fopt-info-vec-all=k.txt -o k "$PROGRAMS/kernels.c"
    survey k
    contains "$(reasons calling k.txt)" "clobbers memory"
    contains "$(reasons axpy k.txt)" "loop vectorized"
    lacks "$(reasons axpy k.txt)" "clobbers memory"
    { printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' k.txt; } >saved.txt
    equal "$(reasons calling saved.txt)" "$(reasons calling k.txt)"
    survey_everywhere k
    contains "$(tprof k.trc --view loops --remarks k.txt)" "clobbers memory"
}

@test "clang's remarks join their loops, from a file or a folder" {
    need clang
    mkdir -p objects/deep
    clang "${FLAGS[@]}" -fsave-optimization-record -foptimization-record-file=objects/deep/k.opt.yaml \
        -o k "$PROGRAMS/kernels.c"
    survey k
    contains "$(reasons calling objects)" "call instruction cannot be vectorized"
    contains "$(reasons axpy objects/deep/k.opt.yaml)" "vectorized loop"
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' objects/deep/k.opt.yaml; } >saved.yaml
    equal "$(reasons calling saved.yaml)" "$(reasons calling objects)"
}

@test "remarks that cannot be read are named with their line" {
    trace=$ROOT/tests/golden/loops/arm64-matmul-O3.trc
    printf -- '--- !Missed\nPass: loop-vectorize\nName: [open\nFunction: f\n...\n' >bad.yaml
    run -1 tprof "$trace" --view loops --remarks bad.yaml
    [[ $output =~ bad\.yaml:[34]: ]]
    printf '\n\nShopping list\n' >other.txt
    run -1 tprof "$trace" --view loops --remarks other.txt
    contains "$output" "other.txt:3: this is neither"
    mkdir empty
    run -1 tprof "$trace" --view loops --remarks empty
    contains "$output" "empty holds no remarks"
}
