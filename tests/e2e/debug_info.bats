#!/usr/bin/env bats
# Lines and inlines from every kind of DWARF, checked through --lookup.
# shellcheck disable=SC2154

load common

SOURCES=$PROGRAMS/inlines

# build COMPILER [FLAG...]: makes `app` of chain.c and other.c.
build() {
    need "$1"
    "$1" -O2 -g "${@:2}" -o app "$SOURCES/chain.c" "$SOURCES/other.c"
}

# line_of WORD FILE: the line of a source that has the word in its comment.
line_of() {
    grep -n -e "$1" "$SOURCES/$2" | cut -d: -f1
}

# addresses_of FUNCTION-REGEX FILE: every address of the function.
addresses_of() {
    local start size
    read -r start size _ < <(nm -S "$2" | grep -E " [tT] $1\$")
    seq $((16#$start)) $((16#$start + 16#$size - 1)) | xargs printf '0x%x\n'
}

# chains SNAPSHOT: the distinct chains of the addresses on stdin, a line each.
chains() {
    query '[.rows[] | [.frames[] | "\(.function) \(.path):\(.line)"] | join(" < ")] | unique[]' \
        "$1" --lookup - | LC_ALL=C sort
}

marks() {
    readelf -sW "$1" | awk '$NF ~ /^mark_/ { print "0x" $2 }'
}

expected_chains() {
    local inlined
    inlined="leaf $SOURCES/chain.h:$(line_of in-leaf chain.h)"
    inlined+=" < middle $SOURCES/chain.h:$(line_of calls-leaf chain.h)"
    echo "$inlined < chain_other $SOURCES/other.c:$(line_of calls-middle other.c)"
    echo "$inlined < holder $SOURCES/chain.c:$(line_of calls-middle chain.c)"
}

# check_chains FILE [GENSYMS-OPTION...]: both marked addresses have their three frames.
check_chains() {
    gensyms -s -b "$1" -o app.syms "${@:2}" 2>warnings
    lacks "$(<warnings)" warning
    equal "$(marks "$1" | chains app.syms)" "$(expected_chains)"
}

# with_warning FILE: takes a snapshot, which must succeed, and leaves its warnings in $stderr.
with_warning() {
    run --separate-stderr -0 gensyms -s -b "$1" -o app.syms
    equal "$(marks "$1" | query '[.rows[].function] | sort | join(" ")' app.syms --lookup -)" \
        "chain_other holder"
}

debug_file_of() {
    local id
    id=$(readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }')
    echo "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}

# agrees_with_llvm BINARY FILE-WITH-DWARF
agrees_with_llvm() {
    need llvm-readelf python3
    need_version llvm-symbolizer 13
    if [ ! -f "$1" ] || ! readelf -SW "$2" 2>/dev/null | grep -q '\.debug_info'; then
        skip "no debug information is installed for $1"
    fi
    gensyms -s --no-code -b "$1" -o all.syms
    local result
    result=$(python3 "$BATS_TEST_DIRNAME/compare_chains.py" "$2" all.syms 20000)
    between 99.9 "${result% *}" 100
    between 1000 "${result#* }" 20000
}

@test "CPython's inline chains are llvm-symbolizer's" {
    agrees_with_llvm /usr/bin/python3.11 "$(debug_file_of /usr/bin/python3.11)"
}

@test "libc's inline chains are llvm-symbolizer's" {
    libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
    agrees_with_llvm "$libc" "$(debug_file_of "$libc")"
}

@test "a C++ library's inline chains are llvm-symbolizer's" {
    library=$(realpath "$(gcc -print-file-name=libtsan.so)")
    agrees_with_llvm "$library" "$library"
}

@test "gcc: DWARF 2 to 5, and 64-bit" {
    need_version gcc 11
    for flags in -gdwarf-2 -gdwarf-3 -gdwarf-4 '-gdwarf-5 -gdwarf64'; do
        # shellcheck disable=SC2086
        build gcc $flags
        check_chains app
    done
}

@test "clang, which writes no .debug_aranges: DWARF 2 to 5" {
    for version in 2 4 5; do
        build clang -gdwarf-$version -ffunction-sections
        lacks "$(readelf -SW app)" .debug_aranges
        check_chains app
    done
}

@test "compressed sections: zlib, .zdebug and zstd" {
    build gcc
    for method in zlib zlib-gnu zstd; do
        objcopy --compress-debug-sections=$method app packed || skip "objcopy lacks $method"
        between 0 "$(stat -c %s packed)" "$(($(stat -c %s app) - 100))"
        check_chains packed
    done
}

@test "link-time optimisation" {
    build gcc -flto
    check_chains app
    need ld.lld
    build clang -flto -fuse-ld=lld
    check_chains app
}

@test "the ranges of discarded code are ignored, with each linker" {
    need ld.gold ld.lld
    for linker in bfd gold lld; do
        build gcc -gdwarf-4 -fuse-ld=$linker -ffunction-sections -Wl,--gc-sections
        lacks "$(nm app)" unused
        check_chains app
        lacks "$(addresses_of _start app | chains app.syms)" chain.c
    done
}

@test "a debug file alone gives the same chains" {
    build gcc
    objcopy --only-keep-debug app app.debug
    check_chains app.debug
}

@test "DWARF names the functions of a file that has no symbol table" {
    build gcc
    objcopy --strip-all --keep-section='.debug_*' app bare
    gensyms -s -b bare -o app.syms
    equal "$(marks app | query '[.rows[].function] | sort | join(" ")' app.syms --lookup -)" \
        "chain_other holder"
}

@test "dwz: the shared file is found, verified, and missed aloud" {
    need_version dwz 0.14
    for form in '' --dwarf-5; do
        build gcc
        cp app twin
        dwz ${form:+"$form"} -m shared.debug -M "$PWD/shared.debug" app twin
        check_chains app
    done

    build gcc
    cp app twin
    dwz -m shared.debug -M "$PWD/shared.debug" app twin
    mkdir store
    mv shared.debug store/renamed
    check_chains app -S store
    with_warning app
    contains "$stderr" "shared.debug was not found"

    cp twin shared.debug
    with_warning app
    contains "$stderr" "shared.debug is from another build"
    contains "$(marks app | chains app.syms)" "chain.h:$(line_of in-leaf chain.h)"
}

@test "split DWARF: versions 4 and 5 of gcc and clang" {
    need_version gcc 11
    need clang
    for compiler in gcc clang; do
        for version in 4 5; do
            "$compiler" -O2 -g -gdwarf-$version -gsplit-dwarf -ffunction-sections -c \
                "$SOURCES/chain.c" "$SOURCES/other.c"
            "$compiler" -o app chain.o other.o
            check_chains app
        done
    done
}

@test "split DWARF: moved files are found with -S, and another build's are refused" {
    gcc -O2 -g -gsplit-dwarf -c "$SOURCES/chain.c" "$SOURCES/other.c"
    gcc -o app chain.o other.o
    mkdir store
    mv ./*.dwo store
    check_chains app -S store

    cp store/chain.dwo .
    cp store/chain.dwo other.dwo
    with_warning app
    contains "$stderr" "inlines are missing for 1 unit"
    contains "$stderr" "other.dwo is from another build"
    contains "$(marks app | chains app.syms)" "chain_other $SOURCES/chain.h:$(line_of in-leaf chain.h)"
}

@test ".dwp packages: version 2 of GNU dwp, and 2 and 5 of llvm-dwp" {
    need_version clang 14
    need clang llvm-dwp dwp
    for tools in 'gcc 4 dwp' 'clang 4 llvm-dwp' 'clang 5 llvm-dwp'; do
        read -r compiler version packer <<<"$tools"
        "$compiler" -O2 -g -gdwarf-"$version" -gsplit-dwarf -ffunction-sections -c \
            "$SOURCES/chain.c" "$SOURCES/other.c"
        "$compiler" -o app chain.o other.o
        "$packer" -o app.dwp chain.dwo other.dwo
        rm ./*.dwo
        check_chains app
    done
    mkdir kept
    objcopy --only-keep-debug app app.debug
    mv app.dwp kept
    check_chains app.debug -S kept

    printf '\5\0\0\0\4\0\0\0\1\0\0\0\377' >index
    llvm-objcopy --update-section .debug_cu_index=index kept/app.dwp app.dwp
    with_warning app
    contains "$stderr" "app.dwp: .debug_cu_index"
    clang -O1 -g -gsplit-dwarf -c "$PROGRAMS/ryes.c" -o stale.o
    llvm-dwp -o app.dwp stale.dwo
    with_warning app
    contains "$stderr" "app.dwp is from another build"
}

@test "clang's shorter forms of an address" {
    need_version clang 14
    for form in Form Expressions Ranges; do
        build clang -gdwarf-5 -mllvm -minimize-addr-in-v5=$form
        check_chains app
    done
}

@test "a unit whose stated range is too short, or covers another unit" {
    build gcc -gdwarf-2 -gstrict-dwarf -ffunction-sections
    gensyms -s -b app -o app.syms
    # Strict DWARF 2 does not say where a call is.
    equal "$(marks app | chains app.syms)" "$(expected_chains | sed -E 's/(< [a-z_]+) [^ ]+/\1 null:null/g')"

    # The first unit's range is made to run on over all the code that follows.
    gcc -O2 -g -gdwarf-4 -fno-reorder-functions -S "$SOURCES/chain.c"
    grep -q 'Letext0-.Ltext0' chain.s
    sed -i 's/\.Letext0-\.Ltext0/0x8000/' chain.s
    gcc -O2 -g -o app chain.s "$SOURCES/other.c"
    check_chains app
}

@test "other architectures, word sizes and byte orders" {
    for target in s390x-linux-gnu arm-linux-gnueabihf powerpc64le-linux-gnu; do
        build $target-gcc -nostdlib -Wl,-e,main -gz
        check_chains app
    done
}

@test "relocatable files of each architecture, with sections at given addresses" {
    for target in i686-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf powerpc64le-linux-gnu s390x-linux-gnu; do
        build $target-gcc -nostdlib -r -ffunction-sections
        # The sections of main() and unused() get no address, and must not show through.
        $target-objcopy --change-section-address .text.holder=0x100 \
            --change-section-address .text.chain_other=0x2000 app placed.ko
        gensyms -s --jit placed.ko -o app.syms
        found=$(printf '0x%x\n' {256..300} {8192..8236} | chains app.syms)
        equal "$(grep "^leaf [^ ]*:$(line_of in-leaf chain.h) " <<<"$found")" "$(expected_chains)"
        equal "$(query '.rows[0].frames[0].line' app.syms --lookup 0x1000)" null
    done
}

@test "K1OM, and a machine that no tool knows" {
    build gcc
    [ "$(uname -m)" = x86_64 ] || skip "the host's compiler is not for x86-64"
    for machine in '\xb5\x00' '\x54\x76'; do
        printf '%b' "$machine" | dd of=app bs=1 seek=18 conv=notrunc status=none
        check_chains app
    done
}

@test "C++ functions without a linkage name read like their symbols" {
    need g++
    g++ -O2 -g -c -DSECOND_UNIT -o second.o "$SOURCES/names.cpp"
    g++ -O2 -g -o app "$SOURCES/names.cpp" second.o
    gensyms -s -b app -o app.syms
    innermost='[.rows[].frames[0].function] | unique[]'
    equal "$(addresses_of main app | query "$innermost" app.syms --lookup -)" "main
main::{lambda:$(line_of 'auto lambda' names.cpp)}::operator()
outer::(anonymous namespace)::Hidden::method
outer::generic<int>(int)
outer::shared(int)
plain"
    equal "$(addresses_of _Z11second_uniti app | query "$innermost" app.syms --lookup -)" \
        "outer::shared(int)
second_unit(int)"
}

@test "Rust" {
    need rustc
    rustc -O -g -C prefer-dynamic -o app "$SOURCES/chain.rs"
    gensyms -s -b app -o app.syms
    contains "$(addresses_of '.*holder.*' app | chains app.syms)" \
        "chain::shapes::leaf $SOURCES/chain.rs:$(line_of in-leaf chain.rs) < chain::shapes::holder $SOURCES/chain.rs:$(line_of calls-leaf chain.rs)"
}

@test "Fortran" {
    need gfortran
    gfortran -O2 -g -o app "$SOURCES/chain.f90"
    gensyms -s -b app -o app.syms
    contains "$(addresses_of __shapes_MOD_holder app | chains app.syms)" \
        "__shapes_MOD_leaf $SOURCES/chain.f90:$(line_of in-leaf chain.f90) < __shapes_MOD_holder $SOURCES/chain.f90:$(line_of calls-leaf chain.f90)"
}

@test "source paths are absolute and normalised" {
    mkdir -p src out
    cp "$SOURCES"/{chain.c,chain.h,other.c} src
    (cd out && gcc -O2 -g -o ../app ../src/./chain.c ../out/../src/other.c)
    SOURCES=$PWD/src check_chains app
}

@test "damaged DWARF costs only the lines, with a warning" {
    build gcc
    head -c 300 /dev/zero | tr '\0' '\377' >noise
    for section in info abbrev line; do
        objcopy --update-section .debug_$section=noise app damaged
        with_warning damaged
        contains "$stderr" ".debug_$section"
    done

    objcopy --compress-debug-sections=zlib app damaged
    offset=$(readelf -SW damaged | sed -n 's/.* \.debug_info *PROGBITS *[^ ]* \([^ ]*\).*/\1/p')
    dd if=noise of=damaged bs=1 count=8 seek=$((16#$offset + 60)) conv=notrunc status=none
    with_warning damaged
    contains "$stderr" ".debug_info: its compressed data is damaged"
}

@test "an inlined function is one row, and only sampled functions are kept" {
    need_perf_events
    compile hot inlines/hot.c
    record run -- ./hot 0.4
    between 85 "$(share busy run.trc)" 100
    equal "$(query '.rows[0] | "\(.inlined) \(.path)"' run.trc --view functions)" "true $SOURCES/hot.c"
    between 35 "$(share first_caller run.trc --no-inline)" 60
    equal "$(query '.rows[0].line' run.trc --view lines)" "$(line_of hot-line hot.c)"

    address=hot:$(addresses_of never_called hot | head -1)
    equal "$(query '.rows[0] | "\(.function) \(.frames[0].line)"' run.syms --lookup "$address")" \
        "never_called null"
    gensyms -t run.trc --full
    between 1 "$(query '.rows[0].frames[0].line' run.syms --lookup "$address")" 40
}
