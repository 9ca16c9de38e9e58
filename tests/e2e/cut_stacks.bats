#!/usr/bin/env bats
# A caller is right or absent, and a report says why it is absent.

load common
load stack_checks

main_reason() {
    query '.stacks.cut | to_entries | max_by(.value).key' "$@"
}

java_calls() {
    need_perf_events
    need java javac
    [ -f Calls.class ] || javac -d . "$PROGRAMS/Calls.java"
    record run -q -g -- java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline \
        "$@" Calls 0.7
    rm -f "/tmp/perf-$(query '.rows[0].pid' run.trc --view processes).map"
}

@test "Java without frame pointers is cut where it would skip callers, and the fix works" {
    java_calls
    between 10 "$(stack_share 'cut short.;[^;]*Calls.leaf' run.trc)" 100
    between 0 "$(stack_share 'call_helper[^;]*;[^;]*;[^;]*;[^;]*Calls.leaf' run.trc)" 1
    contains "$(tprof run.trc 2>&1)" "run java with -XX:+PreserveFramePointer"
    java_calls -XX:+PreserveFramePointer
    between 10 "$(stack_share 'JavaMain.*outer[^;]*;[^;]*middle[^;]*;[^;]*inner[^;]*;[^;]*leaf' run.trc)" 100
    between 0 "$(stack_share 'cut short.*Calls.leaf' run.trc)" 2
}

@test "a stack larger than its copy says so, and frame pointers carry it on" {
    need_perf_events
    compile app stack_shapes.c -pthread -fomit-frame-pointer
    record run -q -g --stack-size 8k -- ./app deep 0.2
    equal "$(main_reason run.trc)" copy
    contains "$(tprof run.trc --view overview | tr '\n' ' ')" "record with --stack-size 65528"
    compile app stack_shapes.c -pthread -fno-omit-frame-pointer
    record run -q -g --stack-size 8k -- ./app deep 0.2
    between 90 "$(stack_share '^app;[^[]*main;outer;in_deep;(descend;)+leaf' run.trc)" 100
    equal "$(tprof run.trc --format folded | grep -m1 ';leaf ' | grep -o descend | wc -l)" 61
}

@test "code with no tables is named as the reason" {
    need_perf_events
    compile app stack_shapes.c -pthread -fomit-frame-pointer -g0 -fno-asynchronous-unwind-tables
    record run -q -g -- ./app deep 0.2
    equal "$(main_reason run.trc)" tables
    contains "$(query .stacks.why run.trc)" "code in app has neither"
}

@test "--stacks=fp keeps the caller of a function without a frame, and skips none further out" {
    need_perf_events
    compile app stack_shapes.c -pthread -fno-omit-frame-pointer -momit-leaf-frame-pointer
    record run -q --stacks=fp -- ./app deep 0.2
    equal "$(tprof run.trc --format folded | grep -m1 ';leaf ' | grep -o descend | wc -l)" 61
    record run -q --stacks=fp -- ./app qsort 0.2
    equal "$(stack_share 'outer;compare|in_qsort;compare' run.trc)" 0
}

# after FUNCTION: the return address of the call to it in `ppc`.
after() {
    local call
    call=$(powerpc64le-linux-gnu-objdump -d ppc | awk "/\tbl .*<$1[+>]/ { print \$1; exit }")
    echo $((0x${call%:} + 4))
}

@test "PowerPC's link register and its saved copy count only where they hold a caller" {
    need powerpc64le-linux-gnu-gcc python3
    cat >calls.c <<'C'
volatile int n;
__attribute__((noinline)) void leaf(void) { n++; }
__attribute__((noinline)) void middle(void) { leaf(); n++; }
int main(void) { middle(); return n; }
C
    powerpc64le-linux-gnu-gcc -O1 -no-pie calls.c -o ppc
    local leaf in_middle in_main kernel=$((0xc0000000))
    leaf=$((0x$(powerpc64le-linux-gnu-nm ppc | awk '$3 == "leaf" { print $1 }') + 8))
    in_middle=$(after leaf) in_main=$(after middle)
    python3 "$BATS_TEST_DIRNAME/make_perf_data.py" --machine ppc64le --program "$PWD/ppc" \
        --chain "$leaf,$in_middle,$in_main" \
        --chain "$((in_middle + 4)),$in_middle,$in_main" \
        --chain "$((in_middle - 4)),$in_main,$in_main" \
        --chain "$((kernel + 0x110)),$((kernel + 0x120)),$((kernel + 0x210))" \
        --chain "$((kernel + 0x110)),$((kernel + 0x210)),0" >perf.data
    printf '%s\n' 'c0000000 T _text' 'c0000100 T inner' 'c0000200 T outer' 'c0000300 T _etext' >kallsyms
    tcollect -q --from-perf perf.data -o run.trc
    gensyms -q -t run.trc -k kallsyms -b ppc
    equal "$(tprof run.trc --format folded 2>/dev/null | sed 's/.*short.;//' | sort | xargs)" \
        "main;middle 2 main;middle;leaf 1 outer;inner 2"
}
