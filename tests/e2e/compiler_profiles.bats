#!/usr/bin/env bats
# --format llvm-profile and --format order, read by the compiler and the linker.

load common
load annotation

BUILD=(-O2 -gline-tables-only -fdebug-info-for-profiling -ffunction-sections -no-pie -fno-pie)

train() {
    need clang llvm-profdata
    need_perf_events
    clang "${BUILD[@]}" -o app "$PROGRAMS/stack_machine.c"
    record app -F 5000 -- ./app 2000000
}

# Each basic block's samples for an instruction, times 100, as llvm-profgen takes them. The blocks
# come from objdump.
ranges() {
    query '.rows[] | select(.module == "app") | "\(.address[2:]) \(.self[0])"' app.trc --view asm >counts
    objdump -d --no-show-raw-insn -j .text app | tr -d : | grep '^ ' >code
    awk 'function finish() { if (sum) print first "-" last ":" int(100 * sum / size); size = sum = 0 }
        FNR == 1 { file++ }
        file == 1 { samples[$1] = $2 }
        file == 2 && $2 ~ /^j/ { is_target[$3] }
        file < 3 { next }
        $1 in is_target { finish() }
        { first = size++ ? first : $1; last = $1; sum += samples[$1] }
        $2 ~ /^(j|ret)/ { finish() }' counts code code >blocks
    wc -l <blocks && cat blocks && echo 0
}

@test "the profile agrees with llvm-profgen's of the same samples, and clang uses it" {
    need_x86_64
    train
    profgen=$(llvm-config --bindir)/llvm-profgen
    need "$profgen"
    ranges >ranges.txt
    "$profgen" --binary=app --unsymbolized-profile=ranges.txt --use-offset=0 --format=text --output=reference.prof
    mv app app.moved
    tprof app.trc --format llvm-profile -o app.prof
    contains "$(llvm-profdata show --sample app.prof)" "inlined callee: collatz"
    grep -Eq '^ +[0-9]+\.[0-9]+: [1-9]' app.prof
    between 95 "$(llvm-profdata overlap --sample reference.prof app.prof |
        sed -n 's/.*profile similarity: \(.*\)%/\1/p' | head -1)" 100
    run clang "${BUILD[@]}" -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile -c "$PROGRAMS/stack_machine.c"
    equal "$status" 0
    contains "$output" "samples from profile"
}

@test "the linker puts the hot functions first" {
    train
    need ld.lld
    tprof app.trc --format order -o app.order
    equal "$(head -2 app.order)" $'interpret\nscramble'
    lacks "$(cat app.order)" never_called
    clang "${BUILD[@]}" -fuse-ld=lld -Wl,--symbol-ordering-file=app.order,--fatal-warnings -o ordered "$PROGRAMS/stack_machine.c"
    equal "$(nm -n ordered | grep -Eo 'interpret|scramble|never_called' | xargs)" "interpret scramble never_called"
}

@test "a snapshot that lacks what is needed says how to make it" {
    run -1 tprof "$ROOT/tests/golden/loops/arm64-matmul-O2.trc" --format llvm-profile
    contains "$output" "older gensyms"
    contains "$output" "gensyms -t "
    train
    gensyms -t app.trc --no-code
    run -1 tprof app.trc --format llvm-profile
    contains "$output" "without --no-code"
    clang -O2 -o plain "$PROGRAMS/stack_machine.c"
    record plain -- ./plain 300000
    run -1 tprof plain.trc --format llvm-profile
    contains "$output" "-fdebug-info-for-profiling"
}
