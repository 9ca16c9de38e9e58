#!/usr/bin/env bats
# --store: snapshots that all runs share.
# shellcheck disable=SC2154

load common
load firmware

entries() {
    find store -type f | sort
}

entry_of() {
    local id
    id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
    echo store/"${id:0:2}/${id:2}"/*.syms
}

@test "a build is added when it is made, and names its runs once it is thrown away" {
    build_firmware
    cp fw build/stripped-copy
    objcopy --only-keep-debug build/fw build/fw.debug
    run -0 gensyms --store store -S build
    contains "$output" "1 module"
    equal "$(entries)" "$(entry_of fw)"
    tcollect -q -- ./fw 0.3
    rm -r fw build
    has_halves fw.trc --store store
    TPROF_STORE=store has_halves fw.trc
    contains "$(tprof fw.trc --store store --view asm --function first_half)" "0x"
    tprof --dump "$(entries)" | grep -q first_half
}

@test "a program without a build id is found by its contents, unless two builds share them" {
    build_firmware -Wl,--build-id=none
    gensyms -q --store store -b build/fw
    tcollect -q -- ./fw 0.3
    has_halves fw.trc --store store
    objcopy --redefine-sym first_half=renamed build/fw build/other
    gensyms -q --store store -b build/other
    run -0 tprof fw.trc --store store --view functions
    lacks "$output" renamed
    contains "$output" "name it differently"
}

@test "with a trace, only what the store lacks is added, and the snapshot points there" {
    build_firmware
    tcollect -q -o one.trc -- ./fw 0.3
    tcollect -q -o two.trc -- ./fw 0.3
    gensyms -q --store store -t one.trc -S build
    local before
    before=$(stat -c '%i %y' "$(entry_of fw)")
    gensyms -q --store store -t two.trc -S build
    equal "$(stat -c '%i %y' "$(entry_of fw)")" "$before"
    run -0 gensyms --store store -t two.trc
    contains "$output" "0 modules (0 B) added"
    between 1 "$(stat -c %s two.syms)" 4000
    rm -r fw build
    has_halves two.trc --store store
    run -0 tprof two.trc --view unresolved
    contains "$output" "tprof --store $PWD/store two.trc"
}

@test "a stripped entry is improved on when the debug file turns up" {
    build_firmware
    tcollect -q -- ./fw 0.3
    gensyms -q --store store -t fw.trc
    equal "$(share first_half fw.trc --store store)" 0
    tprof fw.trc --store store -S build >/dev/null
    rm -r build
    has_halves fw.trc --store store
}

@test "a report opens only the entries of its own modules" {
    need strace
    build_firmware
    compile other matmul.c
    gensyms -q --store store -b build/fw,other
    tcollect -q -- ./fw 0.1
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%file tprof fw.trc --store store >/dev/null
    grep -qF "$(entry_of fw)" calls
    run -1 grep -F "$(dirname "$(entry_of other)")" calls
}

@test "many writers at once, some of them killed, leave only whole entries" {
    build_firmware
    local i pids=()
    for i in {1..12}; do
        timeout -s KILL "0.0$((i % 4 ? i : 999))" gensyms -q --store store -b "build/fw,$BUILD_DIR/bin/tcollect" &
        gensyms -q --store store -b build/fw &
        pids+=($!)
    done
    for i in "${pids[@]}"; do wait "$i"; done
    wait
    for i in store/*/*/*.syms; do
        run -0 --separate-stderr tprof --dump "$i"
        equal "$stderr" ""
        lacks "$output" "syms: "
    done
    equal "$(entry_of fw | wc -w)" 1
}

@test "a damaged entry costs only its module, and the next snapshot mends it" {
    build_firmware
    compile other ryes.c -O1
    tcollect -q -o both.trc -- sh -c './fw 0.2; ./other 0.2'
    gensyms -q --store store -t both.trc -S build
    local entry
    entry=$(entry_of fw)
    for damage in 'truncate -s 100' 'truncate -s 0' 'shred -n 1 -x'; do
        $damage "$entry"
        run -0 tprof both.trc --store store --view functions
        contains "$output" "$entry"
        equal "$(query '[.rows[] | select(.function == "first_half") | .module] | join(" ")' \
            both.trc --store store --view functions)" other
        gensyms -q --store store -t both.trc -S build
        has_halves both.trc --store store -p fw
    done
}

@test "the documented way to prune keeps what is in use" {
    build_firmware
    compile other matmul.c
    gensyms -q --store store -b build/fw,other
    touch -d '1 year ago' store/*/*
    tcollect -q -- ./fw 0.1
    tprof fw.trc --store store >/dev/null
    eval "$(grep '^find store' "$ROOT/docs/store-format.md")"
    equal "$(entries)" "$(entry_of fw)"
}

@test "names stay in the snapshot when the store cannot take them, or it goes to a pipe" {
    compile fw ryes.c
    tcollect -q -- ./fw 0.3
    mkdir store
    touch "$(dirname "$(dirname "$(entry_of fw)")")"
    run -0 gensyms -q --store store -t fw.trc
    contains "$output" "stay in the snapshot"
    has_halves fw.trc
    run -1 gensyms --store store -b fw
    rm fw.syms
    TPROF_STORE=unused gensyms -q -t fw.trc -o - >piped.syms
    has_halves fw.trc piped.syms
    [ ! -e unused ]
    run -1 tprof fw.trc --store missing
    contains "$output" "missing is not a folder"
}

@test "a lock keeps its name beside a store" {
    compile work wait_workloads.c -pthread
    tcollect -q --wall -o t.trc -- ./work mixed 0.5
    gensyms -q -t t.trc -o alone.syms
    local filter='[.rows[] | select(.reason == "lock") | .object] | unique | join(" ")' expected
    expected=$(query "$filter" t.trc alone.syms --view waits)
    [[ $expected == *[g-wyz]* ]]
    gensyms -q --store store -b work
    gensyms -q --store store -t t.trc
    equal "$(query "$filter" t.trc --store store --view waits)" "$expected"
}

@test "a second trace for one -o file warns of the first one's names, and keeps them" {
    compile one ryes.c
    compile two ryes.c -O1
    tcollect -q -- ./one 0.2
    tcollect -q -- ./two 0.2
    gensyms -q -t one.trc -o all.syms
    run -0 gensyms -q -t two.trc -o all.syms
    contains "$output" "--store"
    has_halves one.trc all.syms.old
    run -0 gensyms -q -t one.trc -t two.trc -o all.syms
    equal "$output" ""
}

@test "--save-syms on a folder reaches the report of any one run" {
    build_firmware
    mkdir runs
    record runs/monday -- ./fw 0.2
    tcollect -q -o runs/ -- ./fw 0.2
    tprof runs -S build --save-syms >/dev/null
    rm -r build
    for trace in runs/*.trc; do has_halves "$trace"; done
}
