#!/usr/bin/env bats
# Names for generated code: perf maps, jitdumps, ELF files and tprof_jit.h.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export JITDUMPDIR=$BATS_TEST_TMPDIR
    [[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "the workload has no code for this machine"
}

# record_kernels MODE [COMPILER-ARGUMENT...]: writes run.trc and run.syms.
record_kernels() {
    need_perf_events
    compile jit jit_announce.c -pthread "${@:2}"
    record run -- ./jit 0.4 "$1"
}

warnings_of() {
    query '.warnings[]' "$@" --view functions
}

# record_node FLAG: records in a directory that is then emptied of all but the two files.
record_node() {
    need node
    need_perf_events
    record run -- node "$1" "$PROGRAMS/hot_function.js" 0.6
    pid=$(query '.rows[0].pid' run.trc --view processes)
    rm -f "/tmp/perf-$pid.map" ./*.dump ./*.log
    between 50 "$(query '100 * ([.rows[] | select(.function // "" | contains("crunchNumbers")) |
        .self[0]] | add) / .events[0].samples' run.trc --view functions)" 100
}

@test "Node.js with --perf-basic-prof is named after its map is gone" {
    record_node --perf-basic-prof
}

@test "Node.js with --perf-prof has names and lines after its dump is gone" {
    record_node --perf-prof
    equal "$(query '.rows[0] | "\(.path):\(.line)"' run.trc --view lines)" \
        "$PROGRAMS/hot_function.js:$(grep -n hot-line "$PROGRAMS/hot_function.js" | cut -d: -f1)"
}

@test "a function's tiers have one short name, and a runtime without a map is told its option" {
    record_node --perf-basic-prof
    equal "$(query '[.rows[] | select(.function // "" | contains("crunchNumbers")) | .short_name] |
        unique | map(sub(":.*"; "")) | join(",")' run.trc --view functions)" "crunchNumbers hot_function.js"
    record bare -- node "$PROGRAMS/hot_function.js" 0.3
    contains "$(query '.rows[] | select(.reason == "generated") | .fix' bare.trc --view unresolved)" \
        "give node --perf-prof"
}

@test "announced code is named by the sample's moment, with its lines" {
    record_kernels announce
    rm jit-*.dump run.syms
    gensyms -t run.trc
    between 15 "$(share 'first kernel' run.trc)" 35
    between 62 "$(share 'second kernel' run.trc)" 85
    equal "$(query '[.rows[:2][] | "\(.function) \(.path):\(.line)"] | join(", ")' run.trc --view lines)" \
        "second kernel /models/kernel.dsl:21, first kernel /models/kernel.dsl:11"
    lacks "$(warnings_of run.trc)" jitdump
}

@test "a jitdump written after the run goes by load order, with a warning" {
    record_kernels silent
    ./jit 0 announce
    between 90 "$(share 'second kernel' run.trc --jit jit-*.dump)" 100
    contains "$(warnings_of run.trc --jit jit-*.dump)" "load order decides"
}

@test "a perf map names code after the run, however it was saved" {
    record_kernels silent
    printf '\xef\xbb\xbf\r\n0x70000000\t0x10\tmy kernel (v2)\r\n\r\n7000' >untidy.map
    between 90 "$(share 'my kernel (v2)' run.trc --jit untidy.map)" 100
    lacks "$(warnings_of run.trc --jit untidy.map)" untidy.map

    printf '70000000 10 earlier\nnot a line\n70000000 10 later\n' >overlap.map
    between 90 "$(share later run.trc --jit overlap.map)" 100
    warnings=$(warnings_of run.trc --jit overlap.map)
    contains "$warnings" ambiguous
    contains "$warnings" "overlap.map: line 2:"
}

@test "an ELF file names code by its symbols or its subprograms" {
    record_kernels silent "$PROGRAMS/jit_unit.s"
    between 90 "$(share described_kernel run.trc --jit jit)" 100

    printf '.globl %s\n.set %s, 0x70000000\n.size %s, 16\n' absolute{,,} | gcc -c -x assembler -o absolute.o -
    between 90 "$(share absolute run.trc --jit absolute.o)" 100

    printf '.text\n.globl placed\nplaced: .skip 16\n' | gcc -c -x assembler -o unplaced.o -
    objcopy --change-section-address .text=0x70000000 unplaced.o placed.o
    between 90 "$(share placed run.trc --jit placed.o)" 100

    run -1 gensyms -t run.trc --jit unplaced.o
    contains "$output" "unplaced.o: it has no function symbols with run-time addresses"
}

@test "tprof_jit.h is clean C99 and C++11, and two source files share one dump" {
    need g++
    strict=(-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I"$ROOT/include")
    echo '#include "tprof_jit.h"
int from_c(void) { return tprof_jit_announce("from_c", "code", 4, NULL, 0); }' >one.c
    echo '#include "tprof_jit.h"
extern "C" int from_c(void);
int main() { return from_c() || tprof_jit_announce("from_cxx", "more", 4, nullptr, 0); }' >two.cpp
    gcc -std=c99 -D_POSIX_C_SOURCE=200809L "${strict[@]}" -c one.c
    g++ -std=c++11 "${strict[@]}" -o both two.cpp one.o
    ./both
    equal "$(grep -a -o 'from_c[x]*' jit-*.dump | xargs)" "from_c from_cxx"
    equal "$(stat -c %a jit-*.dump)" 600
    JITDUMPDIR=$PWD/missing run -1 ./both
}

@test "tprof_jit.h keeps threads' records whole, and a child's apart" {
    record_kernels silent
    pid=$(./jit 0 threads)
    gensyms -t run.trc --jit "jit-$pid.dump"
    equal "$(seq $((0x70000000)) $((0x70000000 + 1999)) | xargs printf '[generated]:0x%x\n' |
        query '[.rows[] | select(.function == "at_" + .address[2:])] | length' run.syms --lookup -)" 2000
    mv "jit-$pid.dump" parent
    equal "$(grep -a -o 'in_child\|at_7[0-9a-f]*' jit-*.dump)" in_child
}

@test "perf reads what tprof_jit.h writes" {
    need perf
    compile jit jit_announce.c -pthread
    export HOME=$PWD
    perf record -q -N -k mono -e cpu-clock:u -o raw.data ./jit 0.1 announce || skip "perf cannot record here"
    perf inject --jit -i raw.data -o named.data
    contains "$(perf report --stdio -i named.data --sort symbol)" "second kernel"
}
