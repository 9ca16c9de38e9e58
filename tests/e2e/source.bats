#!/usr/bin/env bats
# The source view: finding text, telling when it has changed, and showing it safely.
# shellcheck disable=SC2154 # bats sets $stderr

load common
load annotation

hot=$(marked matmul.c hot)

# Builds src/matmul.c as ./matmul, with a sample on each instruction of multiply().
build_matmul() {
    mkdir -p src && cp -n "$PROGRAMS/matmul.c" src/
    touch -d '1 minute ago' src/matmul.c
    "${1:-gcc}" -O2 -g -I"$PROGRAMS" -o matmul "$PWD/src/matmul.c"
    survey matmul
    mapfile -t addresses < <(query '.rows[].address' matmul.trc --view asm --function multiply)
    survey matmul "${addresses[@]}"
}

# hot_line FIELD [TPROF-OPTION...]
hot_line() {
    query ".rows[] | select(.line == $hot) | .$1" matmul.trc --view source "${@:2}"
}

@test "hot lines come in order, with context and a column for each event" {
    compile matmul matmul.c
    record run -e cpu-clock,page-faults -- ./matmul 0.15
    numbers=$(query '[.rows[] | select(.function == "multiply") | .line]' run.trc --view source)
    equal "$(jq ". == unique and contains([$((hot - 2)), $hot, $((hot + 2))])" <<<"$numbers")" true
    equal "$(query '.rows[0].function' run.trc --view source)" multiply
    run --separate-stderr tprof run.trc --view source --top 1
    [[ $output =~ cpu-clock.*page-faults.*Line ]]
    # The processor decides which of the inner loop's two lines gets the samples.
    [[ $output =~ [0-9]{2}\.[0-9]{2}[\ 0-9.]+($((hot - 1))\ +for\ \(int\ k|$hot\ +sum\ \+=\ left) ]]
    lacks "$output" "argc"
}

@test "functions below half a percent are left out unless they are asked for" {
    compile matmul matmul.c
    read -r main multiply < <(nm matmul | awk '{ at[$3] = $1 } END { print at["main"], at["multiply"] }')
    mapfile -t many < <(yes "$multiply" | head -n 300)
    survey matmul "$main" "${many[@]}"
    for view in source asm; do
        lacks "$(tprof matmul.trc --view "$view")" "main  ("
        contains "$(tprof matmul.trc --view "$view" -l 0.1)" "main  ("
        contains "$(tprof matmul.trc --view "$view" --function main)" "main  ("
    done
}

@test "a call site carries what was inlined there, and the body has its own name" {
    trace=$ROOT/tests/golden/loops/s390x-nbody-O2.trc
    call=$(($(marked nbody.c pulling) + 1))
    query .rows "$trace" --view source -M "$PROGRAMS" --function advance >rows.json
    equal "$(jq -r 'map("\(.function) \(.inlined)") | [.[0], .[-1]] | @tsv' rows.json)" \
        "advance false"$'\t'"distance true"
    equal "$(jq -r ".[] | select(.line == $call) | [.calls, .total[0] - .self[0]] | @tsv" rows.json)" \
        "distance"$'\t'"$(jq 'map(select(.function == "distance") | .self[0]) | add' rows.json)"
    contains "$(jq -r '.[] | select(.function == "distance") | .text' rows.json)" "return sqrt("
    equal "$(query '.rows | any(.function == "distance")' "$trace" --view source --no-inline)" false
}

@test "a missing file still gives lines, and -M, --source-map and --source find it" {
    build_matmul
    cp matmul.trc kept.trc && gensyms -t kept.trc --source
    mkdir away && mv src away/
    equal "$(hot_line 'self[0] > 0 and .text == null')" true
    contains "$(tprof matmul.trc --view source 2>&1 >/dev/null)" "source not found: $PWD/src/matmul.c"
    contains "$(hot_line text -M absent:away)" "/* hot */"
    contains "$(hot_line text -M away/src/)" "/* hot */"
    contains "$(hot_line text --source-map "$PWD/src/=$PWD/away/src")" "/* hot */"
    equal "$(hot_line text --source-map "$PWD/sr=$PWD/away/sr")" null
    contains "$(hot_line text kept.syms)" "/* hot */"
}

@test "a file that is newer or too short is flagged, and a fresh copy is not" {
    build_matmul
    equal "$(hot_line changed)" false
    mkdir copy short && cp src/matmul.c copy/ && head -n 5 src/matmul.c >short/matmul.c
    touch -d '1 hour' src/matmul.c copy/matmul.c
    equal "$(hot_line changed -M copy)" false
    equal "$(hot_line changed -M short)" true
    run --separate-stderr tprof matmul.trc --view source
    contains "$output" "source changed since the build"
    contains "$stderr" "matmul.c has changed since matmul was built"
}

@test "a checksum tells an edited file from a touched or converted one, and picks the right copy" {
    need_version clang 14
    build_matmul clang
    mkdir edited windows
    sed 's/160/161/' src/matmul.c >edited/matmul.c
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' src/matmul.c; } >windows/matmul.c
    touch -d '1 hour' src/matmul.c
    equal "$(hot_line changed)" false
    rm -r src
    equal "$(hot_line changed -M edited)" true
    equal "$(hot_line changed -M edited:windows)" false
}

@test "CRLF, a byte order mark and UTF-16 read like a clean file" {
    build_matmul
    mkdir windows wide
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' src/matmul.c; } >windows/matmul.c
    iconv -t UTF-16 src/matmul.c >wide/matmul.c
    clean=$(tprof matmul.trc --view source --context 50)
    equal "$(tprof matmul.trc --view source --context 50 -M windows)" "$clean"
    equal "$(tprof matmul.trc --view source --context 50 -M wide)" "$clean"
}

@test "tabs and escape sequences in source do no harm, and a FIFO does not block" {
    build_matmul
    mkdir odd fifo
    sed "${hot}s|.*|\tx\ty\x1b[2J\xff|" src/matmul.c >odd/matmul.c
    contains "$(tprof matmul.trc --view source -M odd)" "$hot          x       y\\x1b[2J\\xff"
    equal "$(hot_line text -M odd)" $'\tx\ty\e[2J\\xff'
    mkfifo fifo/matmul.c
    rm src/matmul.c && mkfifo src/matmul.c
    contains "$(timeout 20 tprof matmul.trc --view source -M fifo)" "source not found"
}

@test "a program without debug information says why it has no lines" {
    compile matmul matmul.c -g0
    survey matmul
    run --separate-stderr tprof matmul.trc --view source --function multiply
    contains "$output" "no source lines"
    contains "$stderr" "matmul has no source lines"
}

@test "the kernel has source and instructions, given a vmlinux" {
    [ "$(getconf LONG_BIT)" = 64 ] || skip "the toy kernel has 64-bit addresses"
    compile vmlinux toy_kernel.c -nostdlib -static -fPIC -Wl,--build-id,-e,0 -T "$PROGRAMS/toy_kernel.ld"
    gensyms -s -k vmlinux -o kernel.syms
    sample_functions kernel.syms >kernel.trc
    contains "$(tprof kernel.trc --view source --function count_tick)" "ticks += 3;"
    equal "$(query '.rows[-1].text' kernel.trc --view asm --function handle_tick)" ret
}
