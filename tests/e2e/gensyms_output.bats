#!/usr/bin/env bats
# The command line of gensyms, and what becomes of the snapshot that is already there.

load common
load symbols

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    compile app names.c
    WORK=$(at app exported_work 4)
    trace_at app.trc file=app "$WORK"
}

@test "details cover the sampled functions, or with --full all of them" {
    gensyms -t app.trc
    equal "$(stat -c %a app.syms)" 600
    equal "$(lookup app.syms "$(at app main)")" main+0
    equal "$(query '.rows[0].frames[0].line' app.syms --lookup "$(at app main)")" null
    gensyms -t app.trc --full
    contains "$(frames app.syms "$(at app main)")" main:5
    equal "$(count_of layer app.syms)" 1
}

@test "a second run loses nothing that the first knew, and repeats nothing" {
    gensyms -t app.trc --source
    gensyms -t app.trc
    equal "$(count_of layer app.syms) $(count_of text app.syms)" "1 1"
    strip app
    gensyms -t app.trc
    rm app
    run -0 gensyms -t app.trc
    lacks "$output" warning
    equal "$(count_of layer app.syms)" 1
    equal "$(frames app.syms "$WORK")" "inlined_step:19 exported_work:25"
}

@test "recording again does not make the snapshot grow, and drops modules that are gone" {
    compile lib.so names.c -shared -fPIC
    trace_at app.trc file=app "$WORK" file=lib.so "$(at lib.so main)"
    gensyms -t app.trc
    equal "$(count_of layer app.syms)" 2
    trace_at app.trc file=app "$(at app main)"
    gensyms -t app.trc
    equal "$(count_of layer app.syms)" 1
    contains "$(frames app.syms "$(at app main)")" main:5
}

@test "--no-code leaves no code, not even that of an earlier run" {
    gensyms -t app.trc
    between 1 "$(count_of code app.syms)" 100
    rm app
    gensyms -t app.trc --no-code
    equal "$(count_of code app.syms)" 0
    equal "$(frames app.syms "$WORK")" "inlined_step:19 exported_work:25"
}

@test "a trace on standard input gives a snapshot on standard output, and no file" {
    mkdir empty && cd empty
    # shellcheck disable=SC2002
    cat ../app.trc | TMPDIR=/nonexistent gensyms -t - | cat >../app.syms
    equal "$(ls -A)" ""
    equal "$(names ../app.trc)" exported_work
}

@test "several traces make one snapshot, with each module once" {
    trace_at other.trc file=app "$(at app main)"
    run -2 gensyms -t app.trc -t other.trc
    contains "$output" "name it with -o"
    gensyms -t app.trc -t other.trc -o - >both.syms
    equal "$(count_of layer both.syms)" 1
    equal "$(query '[.rows[] | select(.self[0] > 0) | .line | select(.)] | length' app.trc other.trc both.syms --view lines)" 2
}

@test "many copies at once in a folder leave one whole file for the host" {
    mkdir job
    for rank in 1 2 3 4 5 6; do
        trace_at job/$rank.trc file=app "$WORK"
    done
    echo rubbish >job/7.trc
    pids=()
    for rank in 1 2 3 4 5 6; do
        gensyms -t job 2>>messages &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
    contains "$(cat messages)" job/7.trc
    rm job/7.trc
    equal "$(find job -type f ! -name '*.trc')" "job/$(uname -n).syms"
    equal "$(count_of layer job/*.syms)" 1
    equal "$(query '.rows[0].self[0]' job --view functions --function inlined_step)" 6
}

@test "-p lists a process's modules and load ranges, even when its program is deleted" {
    compile busy ryes.c -static
    ./busy 30 3>&- &
    pid=$!
    started $pid
    wait_for grep -q busy /proc/$pid/maps
    kill -STOP $pid
    trace_at busy.trc file=busy "$(at busy first_half)"
    rm busy
    echo '1000 T _text' >kallsyms
    gensyms -p $pid -k kallsyms >busy.syms
    equal "$(names busy.trc)" first_half
    equal "$(tprof --dump busy.syms | grep -c "^load .*$pid")" 2
}

@test "-s with a trace keeps only the modules that are named" {
    compile lib.so names.c -shared -fPIC
    trace_at app.trc file=app "$WORK" file=lib.so "$(at lib.so main)"
    gensyms -t app.trc -s -b lib.so
    equal "$(names app.trc)" "null main"
}

@test "what is at the destination is not destroyed" {
    run -1 gensyms -t app.trc -o app.trc
    contains "$output" "is a trace"
    echo notes >app.syms
    run -0 gensyms -t app.trc
    equal "$(cat app.syms.old)" notes

    echo precious >victim
    ln -sf victim app.syms
    gensyms -t app.trc
    equal "$(cat victim) $(names app.trc)" "precious exported_work"

    cp app.syms before
    run -1 bash -c 'ulimit -f 0 && gensyms -t app.trc --full'
    contains "$output" "cannot write app.syms"
    cmp app.syms before
    equal "$(find . -name '.app.syms*')" ""
}

@test "bad input names its cause" {
    : >empty.trc
    mkdir folder
    gensyms -t app.trc
    run -1 gensyms -t empty.trc
    contains "$output" empty
    run -1 gensyms -t app.syms
    contains "$output" snapshot
    run -1 gensyms -t folder
    contains "$output" "holds no .trc file"
    run -1 gensyms -s -b "$PROGRAMS/names.c" -o x.syms
    contains "$output" "names.c: not an ELF file"
    run -1 gensyms -p 2000000000 -o x.syms
    contains "$output" "there is no process 2000000000"
    run -1 gensyms -t app.trc --sysroot missing
    contains "$output" "missing is not a folder"
    run -1 gensyms -t app.trc -o /dev/full
    contains "$output" "No space left"
}

@test "usage errors suggest the fix" {
    run -2 gensyms app.trc
    contains "$output" "did you mean -t app.trc"
    run -2 gensyms -t app.trc --sysrot x
    contains "$output" "did you mean --sysroot"
    run -2 gensyms -s
    run -0 gensyms --help
    contains "$output" Examples:
    run -0 gensyms --version
    contains "$output" "gensyms 1."
    need script
    run -2 script -qec 'gensyms -s -b app' /dev/null
    contains "$output" "a snapshot is not text"
}
