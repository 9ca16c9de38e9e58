#!/usr/bin/env bats
# Function bounds and names, from every kind of ELF file.

load common
load symbols

# stubs_match_objdump FILE [OBJDUMP]: every stub that objdump names has that name.
stubs_match_objdump() {
    local addresses expected
    "${2:-objdump}" -d "$1" | sed -n 's/^0*\([0-9a-f]*\) <\([a-z_].*@plt\)>:$/0x\1 \2+0/p' >stubs
    contains "$(cat stubs)" puts@plt
    mapfile -t addresses < <(cut -d' ' -f1 stubs)
    expected=$(cut -d' ' -f2 stubs | xargs)
    gensyms -qsb "$1" -o stubs.syms
    equal "$(lookup stubs.syms "${addresses[@]}")" "$expected"
}

@test "names are right whatever the linker made of offsets and addresses" {
    need ld.lld ld.gold
    for flag in -fuse-ld=lld -fuse-ld=gold -no-pie -static -static-pie; do
        compile app names.c "$flag"
        trace_at app.trc file=app "$(at app hidden_helper)" "$(at app main 1)"
        gensyms -t app.trc
        equal "$(names app.trc)" "hidden_helper main"
    done
}

@test "a stripped library has one unnamed range a function, never the nearest export" {
    compile full.so names.c -shared -fPIC
    strip -o lib.so full.so
    trace_at app.trc file=lib.so "$(at full.so hidden_helper)" "$(at full.so hidden_helper 9)" \
        "$(at full.so cloned.constprop.0 2)" "$(at full.so exported_work)"
    gensyms -t app.trc
    equal "$(names app.trc)" "null null null exported_work"
    equal "$(query '[.rows[] | select(.function == null) | "\(.start) \(.self[0])"] | join(" ")' \
        app.trc --view functions)" "$(at full.so hidden_helper) 2 $(at full.so cloned.constprop.0) 1"
    equal "$(reason app.trc)" stripped
}

@test "a library without section headers still gives its exports and bounds" {
    need llvm-objcopy
    for style in gnu sysv; do
        compile full.so names.c -shared -fPIC -Wl,--hash-style=$style
        llvm-objcopy --strip-sections full.so lib.so
        trace_at app.trc file=lib.so "$(at full.so hidden_helper 9)" "$(at full.so main)" \
            "$(at full.so with_cold_part)"
        gensyms -t app.trc
        equal "$(names app.trc)" "null main with_cold_part"
        equal "$(query '.rows[0].start' app.trc --view unresolved)" "$(at full.so hidden_helper)"
    done
}

@test "a symbol without a size ends at the next symbol, frame or section end" {
    cat >bare.s <<'EOF'
    .text
    .globl to_symbol, to_frame, to_section
to_symbol: .fill 16, 1, 0
to_frame: .fill 16, 1, 0
    .cfi_startproc
    .fill 16, 1, 0
    .cfi_endproc
to_section: .fill 16, 1, 0
EOF
    gcc -shared -nostdlib -o bare.so bare.s
    gensyms -sb bare.so -o bare.syms
    equal "$(lookup bare.syms "$(at bare.so to_symbol 15)" "$(at bare.so to_frame 15)" \
        "$(at bare.so to_frame 16)" "$(at bare.so to_section 15)" "$(at bare.so to_section 16)")" \
        "to_symbol+15 to_frame+15 null to_section+15 null"
}

@test "aliases give one public name, stripped or not" {
    { cat "$PROGRAMS/names.c" && echo '__asm__(".symver exported_work, old@V1");'; } >versioned.c
    echo 'V1 { }; V2 { global: exported_*; } V1;' >versions
    gcc -O2 -shared -fPIC -I"$PROGRAMS" -Wl,--version-script=versions -o full.so versioned.c
    strip -o lib.so full.so
    for file in full.so lib.so; do
        gensyms -sb $file -o lib.syms
        equal "$(lookup lib.syms "$(at full.so alias)")" exported_work+0
    done
}

@test "cold parts and clones count with their function, and keep their symbol in addresses" {
    for debug in -g -g0; do
        compile app names.c $debug
        trace_at app.trc file=app "$(at app with_cold_part)" "$(at app with_cold_part.cold)" \
            "$(at app cloned.constprop.0)"
        gensyms -t app.trc
        equal "$(names app.trc)" "cloned.constprop.0 with_cold_part with_cold_part.cold"
        equal "$(query '[.rows[] | "\(.function) \(.self[0]) \(.path | split("/") | last)"] | join(", ")' \
            app.trc --view functions --no-inline)" "with_cold_part 2 names.c, cloned 1 names.c"
    done
}

@test "PLT stubs are named for each linker and layout" {
    need_version objdump 2.38
    need ld.lld ld.gold
    [ "$(uname -m)" = x86_64 ] || skip "the layouts are those of x86-64"
    for flags in -Wl,-z,lazy -Wl,-z,now -Wl,-z,ibtplt -fuse-ld=gold -fuse-ld=lld \
        "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt"; do
        # shellcheck disable=SC2086
        compile app names.c $flags
        stubs_match_objdump app
    done
}

@test "the stub of an indirect function in a static program is named" {
    [ "$(uname -m)" = x86_64 ] || skip "reads x86-64 disassembly"
    compile app names.c -static
    stub=$(objdump -d --disassemble=with_cold_part app | awk '/call/ { print "0x" $(NF - 1); exit }')
    gensyms -sb app -o app.syms
    equal "$(lookup app.syms "$stub")" strlen@plt+0
}

@test "foreign programs have their stubs, real starts and lines" {
    for target in aarch64-linux-gnu arm-linux-gnueabihf s390x-linux-gnu i686-linux-gnu; do
        need $target-gcc
        TEST_CC=$target-gcc compile app names.c
        stubs_match_objdump app $target-objdump
        start=$(printf 0x%x $(($(at app hidden_helper) & ~1)))
        equal "$(lookup stubs.syms "$start")" hidden_helper+0
        contains "$(frames stubs.syms "$start")" hidden_helper:1
        lacks "$(tprof --dump stubs.syms)" '"$'
    done
}

@test "a stripped ARM library takes its bounds from the unwind index" {
    need arm-linux-gnueabihf-gcc
    TEST_CC=arm-linux-gnueabihf-gcc compile full.so names.c -shared -fPIC -funwind-tables \
        -Wl,--no-merge-exidx-entries
    arm-linux-gnueabihf-strip -o lib.so full.so
    trace_at app.trc file=lib.so "$(at full.so hidden_helper 7)"
    gensyms -t app.trc
    equal "$(query '.rows[0].start' app.trc --view unresolved)" "$(at full.so hidden_helper -1)"
}

@test "ppc64 has its call stubs named, and its descriptors followed" {
    need powerpc64le-linux-gnu-gcc
    TEST_CC=powerpc64le-linux-gnu-gcc compile app names.c
    stub=$(nm app | awk '/plt_call.puts/ { print "0x" $1 }')
    powerpc64le-linux-gnu-strip app
    gensyms -sb app -o app.syms
    equal "$(lookup app.syms "$stub")" puts@plt+0

    TEST_CC=powerpc64le-linux-gnu-gcc compile old.so toy_kernel.c -mbig-endian -mabi=elfv1 \
        -shared -fPIC -nostdlib -g0
    entry=$(powerpc64le-linux-gnu-nm --synthetic old.so | awk '$3 == ".handle_tick" { print "0x" $1 }')
    gensyms -sb old.so -o old.syms
    equal "$(lookup old.syms "$entry" "$(at old.so handle_tick)")" "handle_tick+0 null"
}

@test "MiniDebugInfo joins the dynamic symbols" {
    need xz
    compile full.so names.c -shared -fPIC
    objcopy --only-keep-debug full.so mini
    objcopy -S --keep-symbol=hidden_helper mini
    xz mini
    objcopy -S --add-section .gnu_debugdata=mini.xz full.so lib.so
    trace_at app.trc file=lib.so "$(at full.so hidden_helper)" "$(at full.so exported_work)"
    gensyms -t app.trc
    equal "$(names app.trc)" "exported_work hidden_helper"
}

@test "K1OM and an unknown machine give functions, lines and inlines" {
    for machine in '\xb5\x00' '\x34\x12'; do
        compile app names.c -Wl,--build-id=none
        address=$(at app exported_work 4)
        printf %b "$machine" | dd of=app bs=1 seek=18 conv=notrunc status=none
        trace_at app.trc file=app "$address"
        gensyms -t app.trc
        equal "$(frames app.syms "$address")" "inlined_step:19 exported_work:25"
    done
}

@test "the vDSO is named from the image in the trace" {
    need_perf_events
    cat >clock.c <<'EOF'
#include "spin.h"
int main(void)
{
    struct timespec now;
    while (cpu_seconds() < 0.2)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}
EOF
    gcc -O2 -I"$PROGRAMS" -o clock clock.c
    record clock -- ./clock
    contains "$(query '.rows[0].function' clock.trc --view functions --module '[vdso]')" clock_gettime
}

@test "a damaged symbol table costs only its names, with a warning" {
    compile lib.so names.c -shared -fPIC -g0
    compile app names.c
    helper=$(at lib.so hidden_helper) work=$(at lib.so exported_work)
    trace_at app.trc file=lib.so "$helper" "$work" file=app "$(at app main)"
    truncate -s -100 lib.so
    run -0 gensyms -t app.trc
    contains "$output" "lib.so: its section headers are damaged"
    equal "$(names app.trc)" "null exported_work main"

    truncate -s 40 lib.so
    run -0 gensyms -t app.trc -o cut.syms
    contains "$output" "lib.so: the ELF header is cut short"
}
