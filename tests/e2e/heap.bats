#!/usr/bin/env bats
# --heap, on programs that allocate known amounts.
# shellcheck disable=SC2016

load common
load heap

# Small copies leave room for a whole burst, so the gaps stay as they are on a busy machine.
HEAP=(--heap=32k --stack-size 4k)

setup_file() {
    export APP=$BATS_FILE_TMPDIR/app TMPDIR=$BATS_FILE_TMPDIR
    compile "$APP" heap_workloads.c -pthread
    cd "$BATS_FILE_TMPDIR" && record known "${HEAP[@]}" -- "$APP" known
    export KNOWN=$BATS_FILE_TMPDIR/known.trc
}

# heap MODE [OPTION...]: leaves app.trc.
heap() {
    record app "${HEAP[@]}" "${@:2}" -- "$APP" "$1"
}

jemalloc() {
    JEMALLOC=$(gcc -print-file-name=libjemalloc.so.2)
    [ -f "$JEMALLOC" ] || skip "jemalloc is not installed"
}

@test "churn, peak and leak, on both back ends" {
    check_known "$KNOWN"
    equal "$(query '[.events[] | "\(.name):\(.kind):\(.unit)"][1:] | join(" ")' "$KNOWN" --view functions)" \
        "allocated:heap:bytes peak:heap:bytes live:heap:bytes"
    contains "$(tprof "$KNOWN" --format folded)" ";main;known;hold "
    need_ptrace
    heap known --backend ptrace
    check_known app.trc
}

@test "the overview names the holder of the peak, what keeps growing, and the error" {
    run tprof "$KNOWN" --view overview
    [[ $output =~ Heap:\ [67][0-9]\.[0-9]\ MiB\ peak\ \(\+-4%\) ]]
    contains "$output" "Keeps growing: leak"
    contains "$(grep -A1 "Holders of the peak" <<<"$output")" " hold "
    lacks "$output" "most is not heap"
    heap mapped
    run tprof app.trc --view overview
    contains "$output" "most is not heap"
    lacks "$output" "Keeps growing"
}

@test "--time gives what was allocated in a span and is still live" {
    half=$(query '.rows[0].elapsed / 2' "$KNOWN" --view runs)
    early=$(mib live leak "$KNOWN" --time "0,$half") late=$(mib live leak "$KNOWN" --time "$half,")
    between 8 "$early" 32
    between -0.01 "$(jq -n "$early + $late - $(mib live leak "$KNOWN")")" 0.01
    equal "$(query '[.rows[].time] | . == sort' "$KNOWN" --view samples)" true
}

check_forms() {
    for form; do
        near 32 "$(mib allocated "by_$form" app.trc)"
        near 16 "$(mib live "by_$form" app.trc)"
    done
}

@test "every form of malloc, in front of glibc and of jemalloc" {
    heap forms
    check_forms calloc realloc memalign aligned_alloc posix_memalign valloc
    jemalloc
    LD_PRELOAD=$JEMALLOC tcollect "${HEAP[@]}" -o app.trc -- sh -c 'grep -q jemalloc /proc/$$/maps && exec "$0" forms' "$APP"
    gensyms -t app.trc
    check_forms calloc realloc memalign aligned_alloc posix_memalign valloc
}

@test "every form of new is counted once, and still throws, also in a plug-in" {
    need g++
    g++ -std=c++17 -O2 -g -o objects "$PROGRAMS/heap_objects.cpp"
    record app "${HEAP[@]}" -- ./objects
    check_forms new array nothrow aligned
    g++ -std=c++17 -O2 -g -shared -fPIC -o plugin.so "$PROGRAMS/heap_objects.cpp"
    record app "${HEAP[@]}" -- /usr/bin/python3 -c 'import ctypes; exit(ctypes.CDLL("./plugin.so").run())'
    check_forms new array nothrow aligned
    jemalloc
    g++ -std=c++17 -O2 -g -o objects "$PROGRAMS/heap_objects.cpp" "$JEMALLOC"
    record app "${HEAP[@]}" -- ./objects
    check_forms new array nothrow aligned
}

@test "a free on another thread counts" {
    heap threads
    holds app.trc hold 64 64 0
}

@test "fork and exec each start a heap of their own" {
    heap family
    holds app.trc hold 64 64 64
    holds app.trc leak 24 24 24
    equal "$(query '[.rows[] | select(.self[3] > 100)] | length' app.trc --view processes)" 3
}

@test "a program that is killed gives its profile" {
    run -137 tcollect "${HEAP[@]}" -o app.trc -- "$APP" killed
    gensyms -t app.trc
    holds app.trc leak 32 32 32
}

@test "errno, a failed realloc and a coroutine's stack are unharmed" {
    heap careful
    equal "$(mib live careful app.trc)" 16
    heap coroutine
    holds app.trc leak 8 8 8
}

@test "the program never waits for the collector: a full ring is a counted loss" {
    tcollect --backend perf --heap=4k -o app.trc -- "$APP" patient 2>errors 3>&- &
    started $!
    wait_for test -e ready
    kill -STOP $! && touch stop
    wait_for test -e finished
    kill -CONT $! && wait $!
    contains "$(cat errors)" "faster than they could be recorded"
    gensyms -t app.trc
    between 1000 "$(query '.events[1].lost' app.trc --view functions)" 1e12
}

@test "the program and its later children survive the collector" {
    tcollect --heap -o app.trc -- sh -c '"$0" patient && "$0" small && touch survived' "$APP" 2>errors 3>&- &
    wait_for test -e ready
    kill -KILL $! && touch stop
    wait_for test -e survived
    lacks "$(cat errors)" preload
}

@test "what cannot be seen gets a message" {
    run -2 tcollect --heap -p $$
    contains "$output" "--heap must start the program"
    compile static heap_workloads.c -pthread -static
    record app --heap -- ./static bound
    run tprof app.trc --view overview
    contains "$output" "cannot see the allocations of static"
    contains "$output" "Hottest functions"
}

@test "--python gives allocations to Python's functions" {
    printf 'import time\ndef hold():\n    return bytes(50 << 20)\nkept = hold()\ntime.sleep(0.5)\n' >app.py
    record app --heap --python -- /usr/bin/python3 app.py
    between 50 "$(mib peak hold app.trc --own-code)" 51
}

@test "tprof records it, through --via too, and --rotate gives each interval what is live" {
    tprof --heap=32k --via env -A -r app --view functions -- "$APP" known >/dev/null
    check_known app.trc
    tcollect "${HEAP[@]}" --rotate 0.4 -o runs/ -- "$APP" known
    traces=(runs/*.trc)
    wait_for test -e "${traces[-1]%.trc}.syms"
    # The program may end just before an interval does, which leaves the last one empty.
    (($(query '[.events[].samples] | add' "${traces[-1]}"))) || unset 'traces[-1]'
    near 40 "$(mib live leak "${traces[-1]}")"
    near 40 "$(mib allocated leak runs)"
}

@test "merging, the gate and pprof have the events" {
    tprof "$KNOWN" --format trc -o merged.trc
    cp "${KNOWN%.trc}.syms" merged.syms
    check_known merged.trc
    heap small
    run -3 tprof "$KNOWN" --base app.trc --sort-event live --fail-above 10
    need go
    tprof "$KNOWN" --format pprof -o app.pb.gz
    contains "$(go tool pprof -raw app.pb.gz)" "alloc_objects/count alloc_space/bytes peak_objects/count peak_space/bytes[dflt] inuse_objects/count inuse_space/bytes"
    between 35000 "$(go tool pprof -top -inuse_objects app.pb.gz | awk '$NF == "leak" || $6 == "leak" { print $1 }')" 47000
}

# Sums folded stacks by their two innermost named functions, heaviest first.
holders() {
    sed -E 's/ \([^;]*\)//g; s/(0x[0-9a-f]+|\[[^;]*\]);//g; s/;? ([0-9]+)$/;\1/' |
        awk -F';' 'NF > 2 { sum[$(NF - 2) ">" $(NF - 1)] += $NF } END { for (key in sum) print sum[key], key }' | sort -nr
}

@test "a real program's peak and its top five holders agree with heaptrack's" {
    need heaptrack heaptrack_print
    jq -n '[range(120000) | {id: ., name: "item \(.)", tags: [., . + 1]}]' >items.json
    program=(jq 'group_by(.id % 1000) | map(map(tojson)) | length' items.json)
    heaptrack -o theirs "${program[@]}"
    heaptrack_print theirs.* --flamegraph-cost-type peak -F folded >/dev/null
    record app --heap=2k -T 256M -- "${program[@]}"
    holders <folded >theirs
    tprof app.trc --format folded --no-inline | holders >ours
    paste theirs ours | head
    between 0.95 "$(awk '{ sum[FILENAME] += $1 } END { print sum["ours"] / sum["theirs"] }' ours theirs)" 1.05
    while read -r bytes holder; do
        between $((bytes * 9 / 10)) "$(awk -v key="$holder" '$2 == key { print $1 }' ours)" $((bytes * 11 / 10))
    done < <(head -5 theirs)
}
