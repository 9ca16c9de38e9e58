#!/usr/bin/env bats
# tcollect -g on this machine.

load common
load stack_checks

shapes() {
    compile app stack_shapes.c -pthread -fomit-frame-pointer "$@"
}

@test "99% of stacks reach the entry through qsort, with no frame pointers" {
    need_perf_events
    shapes
    record run -g -F 4000 -- ./app qsort 0.6
    between 99 "$(stack_share ';_start;.*;main;outer' run.trc)" 100
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc
}

@test "stacks cross the vDSO, PLT stubs, signal frames, alloca and generated code" {
    need_perf_events
    shapes
    for shape in vdso plt signal alloca generated; do
        record $shape -g -F 4000 -- ./app $shape 0.25
        between 97 "$(stack_share ";_start;.*;main;outer" $shape.trc)" 100
    done
    between 30 "$(stack_share ';in_vdso;.*clock_gettime[^;]*;' vdso.trc)" 100
    reaches_entry handler 'outer;in_signal;.*raise.*;handler[; ]' signal.trc
    reaches_entry leaf 'outer;in_alloca;leaf[; ]' alloca.trc
    reaches_entry leaf 'outer;in_generated;[^;]+;leaf[; ]' generated.trc
}

@test "kernel frames sit on top of the user frames that led to them" {
    need_perf_events
    need_root
    record run -g -- dd if=/dev/zero of=/dev/null bs=64k count=60000
    between 50 "$(stack_share '__libc_start_main.*;[_a-zA-Z]*read;.*vfs_read' run.trc)" 100
}

@test "a thread's stack is complete at the thread's start" {
    need_perf_events
    shapes
    record run -g -- ./app thread 0.3
    between 50 "$(stack_share ';thread_main;leaf' run.trc)" 100
    between 0 "$(stack_share 'cut.*;thread_main;leaf' run.trc)" 0
}

@test "a stack deeper than the copy is marked as cut, and a larger copy completes it" {
    need_perf_events
    shapes
    record small -g --stack-size 16k -- ./app deep 0.2
    between 90 "$(stack_share 'cut[^;]*;(descend;)+leaf' small.trc)" 100
    record large -g --stack-size 48k -- ./app deep 0.2
    reaches_entry leaf 'outer;in_deep;(descend;)+leaf' large.trc
    equal "$(tprof large.trc --format folded | grep -m1 ';leaf ' | grep -o descend | wc -l)" 61
}

@test "a stripped program with no section headers still unwinds" {
    need_perf_events
    need llvm-objcopy
    shapes
    llvm-objcopy --strip-sections app bare
    record run -g -- ./bare qsort 0.2
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc -S .
}

@test "code with no tables is crossed by its frame pointers" {
    need_perf_events
    compile app stack_shapes.c -pthread -g0 -O0 -fno-asynchronous-unwind-tables
    record run -g -- ./app qsort 0.3
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc
}

@test "code with neither tables nor frame pointers gets no invented callers" {
    need_perf_events
    shapes -g0 -fno-asynchronous-unwind-tables
    record run -g -- ./app deep 0.2
    between 90 "$(stack_share 'cut[^;]*;(descend;)*leaf' run.trc)" 100
}

@test "a 32-bit program unwinds on a 64-bit kernel" {
    need_perf_events
    need i686-linux-gnu-gcc
    TEST_CC=i686-linux-gnu-gcc shapes -static
    ./app plt 0 || skip "this kernel runs no 32-bit programs"
    record run -g -- ./app signal 0.3
    reaches_entry handler 'outer;in_signal;.*;handler[; ]' run.trc
}

@test "CPython has at least perf's share of complete stacks" {
    need_perf_events
    need perf /usr/bin/python3
    local work='import json, re
for i in range(6000): re.sub("[0-9]+", lambda m: m[0] * 2, json.dumps({"k": list(range(60))}))'
    perf record -q -N --no-bpf-event -e cpu-clock -F 2000 --call-graph dwarf -- /usr/bin/python3 -c "$work"
    theirs=$(perf script -F ip,sym --no-inline --max-stack 1000 |
        awk -v RS= '{ all++ } $NF ~ /^(_start|_dl_start_user)$/ { whole++ } END { print 100 * whole / all }')
    record run -g -F 2000 -- /usr/bin/python3 -c "$work"
    between "$(awk "BEGIN { print $theirs - 1.5 }")" "$(stack_share '^[^;]*;_(dl_)?start' run.trc)" 100
}

@test "a .debug_frame that is only in a detached file unwinds, unless that is of another build" {
    need_perf_events
    local complete='100 * .stacks.complete / .stacks.samples'
    for id in sha1 none; do
        compile app ryes.c -fno-asynchronous-unwind-tables -fomit-frame-pointer -Wl,--build-id=$id
        objcopy --only-keep-debug --compress-debug-sections app app.debug
        objcopy --strip-all --add-gnu-debuglink=app.debug app
        record right -g -- ./app 0.2
        between 90 "$(query "$complete" right.trc)" 100
        between 90 "$(query '100 * (.rows[] | select(.function == "main") | .total[0]) / .events[0].samples' \
            right.trc --view functions)" 100
        compile app.debug ryes.c -fno-asynchronous-unwind-tables -Wl,--build-id=$id -DOTHER -O1
        record wrong -g -- ./app 0.2
        between 0 "$(query "$complete" wrong.trc)" 50
    done
}
