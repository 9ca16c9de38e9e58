#!/usr/bin/env bats
# --fail-above passes nothing that is broken, and fails nothing that only moved.

load common

setup_file() {
    compile "$BATS_FILE_TMPDIR/work" time_workloads.c -pthread
}

# refused PART TPROF-ARGUMENT...
refused() {
    run -1 tprof "${@:2}" --fail-above 50
    contains "${lines[-1]}" "--fail-above cannot judge these runs"
    contains "${lines[-1]}" "$1"
}

# profile ROOT FACT-LINES NAME=SAMPLES...: a millisecond for each sample.
profile() {
    local entry at=0 kind=${KIND:-user}
    {
        printf '%s\n' 'event|cpu-clock|1000000' "run|$1|host" "$2" "module|/bin/app|$kind"
        for entry in "${@:3}"; do
            echo "function|${entry%=*}|$((at += 256))|16"
        done
        echo 'thread|1|1|app|app'
        at=0
        for entry in "${@:3}"; do
            printf 'samples|%s|0|app:0x%x\n' "${entry##*=}" $((at += 256))
        done
    } | sketch "$1"
}

@test "a command that crashed or ended in another way is refused" {
    cp "$BATS_FILE_TMPDIR/work" .
    ulimit -c 0
    record old -- ./work spin 0.1
    for mode in crash fail; do
        tcollect -o $mode.trc -- ./work $mode 0.05 || gensyms -t $mode.trc
    done
    refused "crash.trc crashed (SIGSEGV, status 139)" crash.trc --base old.trc
    contains "$output" "Total: "
    refused "crash.trc crashed" old.trc --base crash.trc
    refused "crash.trc crashed" crash.trc --base crash.trc
    refused "exited with status 3, but that of old.trc exited with status 0" fail.trc --base old.trc
    run -0 tprof fail.trc --base fail.trc --fail-above 50
    run -0 tprof crash.trc --base old.trc
    contains "$output" "warning: the command of crash.trc crashed"

    record timed -d 0.05 -- ./work spin 0.1
    refused "still running when -d ended" timed.trc --base old.trc
    run -0 tprof timed.trc --base timed.trc --fail-above 50
    need_ptrace
    record masked --backend ptrace -- sh -c './work crash 0.05; true'
    refused "crashed in masked.trc (SIGSEGV)" masked.trc --base old.trc
}

@test "a trace with no status still compares" {
    profile old '' main=1000
    profile new $'fact|ending|exit\nfact|exit|1' main=1000
    run -0 tprof new.trc --base old.trc --fail-above 2
    run -0 tprof old.trc --base new.trc --fail-above 2
}

@test "a trace that was cut or stopped is refused, even after merging" {
    synthesize old
    synthesize new seed=2
    truncate -s -10 new.trc
    refused "is unfinished" new.trc --base old.trc
    refused "is unfinished" old.trc --base new.trc
    tprof new.trc --format trc -o merged.trc
    refused "is cut short" merged.trc new.syms --base old.trc
    profile full 'fact|ending|size' main=1000
    refused "size limit" full.trc --base full.trc
    cp old.trc nameless.trc
    refused "no snapshot" nameless.trc --base old.trc
}

@test "a job whose slow rank is unreadable or absent is refused" {
    synthesize old seed=1 ranks=4 samples=1000
    synthesize new seed=2 ranks=4 samples=1000 rank=3 extra=9000
    traces=(new/*.trc)
    bases=(old/*.trc)
    : >"${traces[3]}"
    refused "${traces[3]}" new --base old
    rm "${traces[3]}"
    refused "lacks the trace of rank 3" new --base old
    refused "lacks the trace of rank 1" "${traces[0]}" new/*.syms --base old
    run -0 tprof new --base old --rank 0-2 --fail-above 50
    run -0 tprof "${traces[0]}" new/*.syms --base "${bases[0]}" --base old/*.syms --fail-above 50
}

@test "growth cannot hide in time that was not sampled" {
    profile old 'fact|cpu|1000000000' main=1000
    profile hidden 'fact|cpu|2000000000' main=900
    refused "1.10 s of the new side's CPU time was not sampled" hidden.trc --base old.trc
    run -0 tprof hidden.trc --base hidden.trc --fail-above 2
    profile lossy 'lost|0|1000' main=900
    refused "not sampled" lossy.trc --base old.trc
}

@test "functions with no name of their own match after an edit or a move" {
    while IFS='|' read -r KIND before after; do
        profile old '' "$before=1000" main=100
        profile new '' "$after=1000" main=100
        equal "$(query '.rows | length' new.trc --base old.trc)" 2
        run -0 tprof new.trc --base old.trc --fail-above 2
    done <<'END'
user|main::{lambda:5}::operator()|main::{lambda:16}::operator()
user|run<main::{lambda(int)#1}>(int)|run<main::{lambda(int)#2}>(int)
user|main::$_0::operator()|main::$_3::operator()
user|run<(lambda at old/a.cc:5:14)>|run<(lambda at new/a.cc:6:12)>
user|app::main::{closure#0}|app::main::{closure#1}
user|main.main.func1|main.main.func2
generated|JS:*hot /old/app.js:2:23|JS:^hot /new dir/app.js:14:3
generated|JS:* /old/app.js:2:23|JS:* /new/app.js:3:23
generated|py::solve:/old/app.py|py::solve:/new/app.py
generated|App$$Lambda$14/0x00007f1c.run|App$$Lambda$15/0x00007fe2.run
END
}

@test "different functions stay apart, so one's growth is not another's gain" {
    profile old '' 'f::{lambda:5}::operator()=1000' 'f::{lambda:9}::operator()=1000' step1=500
    profile new '' 'f::{lambda:9}::operator()=1500' 'f::{lambda:13}::operator()=500' step2=500
    run -3 tprof new.trc --base old.trc --fail-above 10
    contains "$output" "f::{lambda:9}::operator() in app grew from 1.000 to 1.500"
    contains "$output" "step2 in app grew from 0.000"
    profile more '' 'f::{lambda:5}::operator()=1' 'f::{lambda:6}::operator()=1000' 'f::{lambda:10}::operator()=999' step1=500
    equal "$(query '.rows[] | select(.self[0] == 2000) | .function' more.trc --base old.trc)" 'f::{lambda:?}::operator()'
}

@test "the smallest change that is printed is where the verdict turns" {
    profile old '' main=1000
    least=$(query '.notes[] | capture("detect is (?<p>[0-9.]+)%").p' old.trc --base old.trc)
    profile under '' "main=$(jq -n "1000 + $least * 10 - 2 | floor")"
    profile over '' "main=$(jq -n "1000 + $least * 10 + 2 | ceil")"
    contains "$(tprof under.trc --base old.trc)" "within noise"
    contains "$(tprof over.trc --base old.trc)" "%, significant"
    run -0 tprof old.trc --base old.trc --fail-above 2
    contains "$output" "could not detect growth of the total below $least%"
}
