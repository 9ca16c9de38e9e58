#!/usr/bin/env bats
# Commands that reports suggest work as printed, for the way that the run was made.
# shellcheck disable=SC2016

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir DIR
    compile DIR/ryes ryes.c
    strip -o ryes DIR/ryes
}

# fix TPROF-ARGUMENT...: the fix for the hottest code without a name.
fix() {
    tprof --view unresolved --format json "$@" | jq -r '.rows[0].fix'
}

# Runs a fix, which reports as fix() did, and prints the modules that still lack names.
follow() {
    bash -c "$1" | jq -r '.rows[].module'
}

@test "a fix keeps --via and the other options, and the command sees nothing of it" {
    printf '#!/bin/sh\necho >>connections\nexec sh -c "$*"\n' >remote
    chmod +x remote
    advice=$(fix --via ./remote -F 500 -- sh -c 'env >seen; ./ryes 0.1')
    contains "$advice" "--via ./remote -F 500 -S DIR -- sh -c"
    lacks "$(<seen)" TPROF_INVOCATION
    rm connections
    lacks "$(follow "$advice")" ryes
    [ -e connections ]
}

@test "a fix for --attach attaches again, and does not start the program" {
    ./ryes 60 &
    started $!
    advice=$(fix --attach $! -d 0.2)
    [[ $advice == *"--attach $! -d 0.2 -S DIR  # "* ]]
}

@test "a fix is one line and one command, whatever the names hold" {
    name=$'a\ntouch injected #\e\';touch injected;\'\xff'
    cp ryes "$name"
    record ./-t -- "./$name" 0.1
    for advice in "$(fix ./-t.trc)" "$(fix -- "./$name" 0.1)"; do
        equal "$(wc -l <<<"$advice")" 1
        bash -c "$advice" >report
        sh -c "$advice" >/dev/null 2>&1 || true
        [ ! -e injected ]
    done
    lacks "$(jq -r '.rows[].module' report)" injected
}

@test "the cure for lost samples depends on the back end" {
    need_perf_events
    tcollect -g -T 4k -F 4000 -o t.trc -- sh -c 'kill -STOP $PPID; ./ryes 0.1; kill -CONT $PPID'
    contains "$(query '.warnings[]' t.trc)" "record again with -F 1000: tcollect -g -T 4k -F 4000 -o t.trc -F 1000 -- sh"
}

@test "an idle process is not told to raise the rate" {
    sleep 60 &
    started $!
    wait_for grep -q '(sleep) S' /proc/$!/stat
    run -0 tprof --attach $! -d 0.1 --view functions
    contains "$output" "the program only waited"
    lacks "$output" "-F"
}

@test "a signal leaves no temporary file beside a report" {
    mkdir out
    mkfifo slow.trc
    exec {writer}<>slow.trc
    for signal in INT TERM HUP; do
        env --default-signal tprof slow.trc -o out/report.txt &
        wait_for compgen -G 'out/.report*'
        kill -$signal $!
        status=0
        wait $! || status=$?
        equal "$status" $((128 + $(kill -l $signal)))
        equal "$(ls -A out)" ""
    done
    exec {writer}>&-
}
