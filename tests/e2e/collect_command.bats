#!/usr/bin/env bats
# tcollect's command line, the command that it launches, and the file that it writes.
# shellcheck disable=SC2016,SC2154

load common
load collector

@test "the trace is named after the command, private, and summed up in one line" {
    run --separate-stderr tcollect -e cpu-clock:u -- ./work spin 0.2
    equal "$status" 0
    equal "$output" ""
    [[ $stderr =~ ^tcollect:\ ([0-9]+)\ samples,\ 0\ lost,\ .*B\ written\ to\ work.trc$ ]]
    equal "$(samples work.trc)" "${BASH_REMATCH[1]}"
    between 160 "$(samples work.trc)" 260
    equal "$(stat -c %a work.trc)" 600
}

@test "-F sets the rate" {
    tcollect -F 5000 -- ./work spin 0.1
    between 400 "$(samples work.trc)" 650
}

@test "the command keeps its input, output, environment, descriptors, limits and signal state" {
    local show='cat; env | grep -v ^_=; ls /proc/self/fd; ulimit -n; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    ulimit -Sn 200
    equal "$(echo input | tcollect -- bash -c "$show" 9</dev/null)" \
        "$(echo input | env bash -c "$show" 9</dev/null)"
}

@test "closed standard descriptors stay closed, and the trace stays clean" {
    tcollect -F 200000 -o t.trc -- sh -c '[ ! -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/2 ]' <&- 2>&-
    run --separate-stderr tprof --dump t.trc
    equal "$stderr" ""
}

@test "the exit status is the command's, or 125, 126 and 127 as with env" {
    run -7 tcollect -- sh -c 'exit 7'
    run -143 tcollect -- sh -c 'kill $$'
    run -127 tcollect -- ./missing
    contains "$output" "cannot run ./missing: No such file"
    touch plain
    run -126 tcollect -- ./plain
    run -125 tcollect -o nowhere/t.trc -- touch ran
    contains "$output" "nowhere/t.trc: No such file"
    [ ! -e ran ]
    run -7 env --ignore-signal=CHLD tcollect -- sh -c 'exit 7'
}

@test "a run that fails to start leaves the old trace alone, and one that starts keeps it as .old" {
    echo precious >t.trc
    run -127 tcollect -o t.trc -- ./missing
    run -125 tcollect -o t.trc -e nonesuch -- true
    run -125 tcollect -o t.trc -p 2147483647
    equal "$(cat t.trc; ls -A)" $'precious\nt.trc\nwork'
    run -127 --separate-stderr tcollect -o - -- ./missing
    equal "$output" ""
    tcollect -o t.trc -- true
    equal "$(cat t.trc.old)" precious
}

@test "mistakes in the options are named, with the nearest right one" {
    run -2 tcollect --pasued -- true
    contains "$output" "did you mean --paused"
    run -2 tcollect --stacks=cif -- true
    contains "$output" "cfi"
    run -2 tcollect -F 0 -- true
    run -2 tcollect -L lots -- true
    run -2 tcollect --keep-last -- true
    contains "$output" "needs -L"
    run -2 tcollect -a -p 1
    run -2 tcollect
    contains "$output" "nothing to record"
    contains "$(tcollect --help)" "Examples:"
    [[ $(tcollect --version) =~ ^tcollect\ [0-9.]+$ ]]
}

@test "the manual and --help name the same options" {
    equal "$(tcollect --help | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*' | sort)" \
        "$(grep -oE '^\| (`-.`, )?`--[a-z-]+' "$ROOT/docs/tcollect.md" | grep -oE -- '--.*' | sort)"
}

@test "a signal sent to the collector reaches the command, and the trace is complete" {
    tcollect -o t.trc -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.05; done' 3>&- &
    started $!
    wait_for test -e ready
    kill -TERM $!
    local result=0
    wait $! || result=$?
    equal "$result" 9
    is_complete t.trc
}

@test "Ctrl-C on a terminal reaches the command once, and ends with a complete trace" {
    need python3
    cat >terminal.py <<'PYTHON'
import os, pty, sys, time
pid, terminal = pty.fork()
if not pid:
    os.execvp("env", ["env", "--default-signal=INT"] + sys.argv[1:])
while not os.path.exists("ready"):
    time.sleep(0.01)
os.write(terminal, b"\x03")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
PYTHON
    equal "$(python3 terminal.py tcollect -o t.trc -- ./work spin 30)" -2
    is_complete t.trc
    rm ready
    equal "$(python3 terminal.py tcollect -o t.trc -- bash -c \
        'n=0; trap "n=\$((n + 1))" INT; : >ready; until ((n)); do :; done; sleep 0.2; exit $n')" 1
}

@test "-o - streams the trace, with the command's output on stderr and nothing on disk" {
    mkdir empty
    (cd empty && tcollect -o - -- sh -c 'echo hello; cd ..; ./work spin') 2>errors | cat >t.trc
    contains "$(cat errors)" hello
    equal "$(ls -A empty)" ""
    gensyms -t t.trc
    between 70 "$(samples_in busy t.trc)" 130
}

@test "a planted link is replaced, not followed, and a FIFO does not block" {
    echo precious >victim
    mkdir folder
    ln -s victim t.trc
    ln -s victim t.trc.old
    ln -s folder u.trc
    tcollect -o t.trc -- true
    tcollect -o t.trc -- true
    tcollect -o u.trc -- true
    equal "$(cat victim; ls -A folder)" precious
    mkfifo f.trc
    run -125 timeout 20 tcollect -o f.trc -- true
    contains "$output" FIFO
}

@test "spaces, brackets and bytes that are not UTF-8 are kept in paths and names" {
    local folder=$'a [b] \xff' name=$'t (x) \xfe\e[0m'
    mkdir "$folder"
    cp work "$folder/p q"
    tcollect -o "$folder/a b" -- "$folder/p q" named "$name"
    contains "$(dumped module "$folder/a b")" 'a [b] \xff/p q"'
    contains "$(dumped thread "$folder/a b")" 'name="t (x) \xfe\x1b[0m"'
    gensyms -t "$folder/a b" -o s.syms
    between 70 "$(share busy "$folder/a b" s.syms)" 100
}

@test "-d ends the recording and lets the command finish" {
    run -5 tcollect -d 0.2 -o t.trc -- sh -c \
        'until tprof --dump t.trc 2>/dev/null | grep -q ^end; do sleep 0.1; done; ./work spin; exit 5'
    lacks "$(dumped process t.trc)" '"work"'
}

@test "-L stops cleanly at the size, with a warning" {
    run tcollect -F 20000 -g -L 6k -o t.trc -- ./work storm 1500
    equal "$status" 0
    contains "$output" "size limit of 6.0 KiB"
    between 1000 "$(stat -c %s t.trc)" 6144
    is_complete t.trc
    contains "$(query '.warnings[]' t.trc)" "size limit"
}

@test "--keep-last keeps the newest samples within the size, in a file and in a stream" {
    workload late -DBUSY=late_phase
    local script='./work storm 1500; ./late spin 0.03'
    tcollect -F 20000 --keep-last -L 12k -o file.trc -- sh -c "$script"
    tcollect -F 20000 --keep-last -L 12k -o - -- sh -c "$script" | cat >stream.trc
    for trace in file.trc stream.trc; do
        between 4000 "$(stat -c %s $trace)" 12288
        is_complete $trace
        lacks "$(dumped run $trace)" " segment=0 "
        gensyms -t $trace
        between 400 "$(samples_in late_phase $trace)" 800
    done
}

@test "--paused and --control record one phase" {
    workload before -DBUSY=before
    workload after -DBUSY=after
    tcollect --paused -o t.trc -- sh -ec '
        ./before spin; tcollect --control on t.trc; ./work spin
        tcollect --control off ./t.trc; ./after spin
        tcollect --control stop "$PWD/t.trc"; cp t.trc stopped.trc'
    cmp t.trc stopped.trc
    gensyms -t t.trc
    between 70 "$(samples_in busy t.trc)" 130
    equal "$(samples_in before t.trc) $(samples_in after t.trc)" "0 0"
    run -1 tcollect --control on t.trc
    contains "$output" "no collector on this host is writing t.trc"
}

@test "another user cannot steer the collector" {
    need_root
    become_public
    tcollect -o t.trc -- ./work spin 0.01 go 3>&- &
    started $!
    wait_for test -e ready
    run -1 as_user ./tcollect --control stop t.trc
    contains "$output" "another user"
    touch go
    wait $!
}

@test "-p takes running processes with the threads and mappings that they have" {
    workload other -DBUSY=other_process
    ./work threads 200 go 3>&- &
    local first=$!
    started $first
    wait_for test -e ready
    rm ready
    ./other spin 0.1 go 3>&- &
    local second=$!
    started $second
    wait_for test -e ready
    tcollect -F 10000 -p $first,$second -o t.trc 3>&- &
    started $!
    wait_for test -e t.trc
    touch go
    wait $!
    gensyms -t t.trc
    between 800 "$(samples_in other_process t.trc)" 1200
    between 500 "$(samples_in busy t.trc)" 2000
    between 195 "$(query '.rows | length' t.trc --view threads)" 202
}

@test "-p ends with -d or a signal, and leaves the process running" {
    ./work spin 0.01 never 3>&- &
    local target=$!
    started $target
    wait_for test -e ready
    tcollect -p $target -d 0.1
    is_complete work.trc
    tcollect -p $target -o t.trc 3>&- &
    started $!
    wait_for test -e t.trc
    kill -INT $!
    wait $!
    is_complete t.trc
    kill -0 $target
}

@test "an ordinary user gets user samples, and every refusal names its setting" {
    [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "perf_event_paranoid is not 2"
    become_public
    run -0 as_user ./tcollect -g -e cpu-clock,context-switches -o t.trc -- ./work spin
    contains "$output" "sampling user code only: kernel.perf_event_paranoid is 2"
    contains "$output" "context-switches happens only in the kernel"
    contains "$(query '.warnings[]' t.trc)" "user code only"
    between 70 "$(samples t.trc)" 130
    run -125 as_user ./tcollect -e cpu-clock:k -- true
    contains "$output" "kernel.perf_event_paranoid=1"
    run -125 as_user ./tcollect -a -- true
    contains "$output" "kernel.perf_event_paranoid=0"
    run -0 as_user ./tcollect -a --or-command -o t.trc -- ./work spin
    contains "$output" "recording only the command"
    between 70 "$(samples t.trc)" 130
}

@test "several events are sampled at once, each with its own period" {
    record t -e page-faults@10,cpu-clock -e major-faults -- ./work faults 8000
    equal "$(query '[.events[].name] | join(" ")' t.trc)" "page-faults cpu-clock major-faults"
    between 798 "$(samples_in touch_pages t.trc)" 802
}

@test "an event that cannot be opened stops the run before it starts, with near matches" {
    run -125 tcollect -e cpu-clock,page-fualts -- touch ran
    contains "$output" "did you mean page-faults?"
    [ ! -e ran ]
    run -2 tcollect -e page-faults@often -- true
    contains "$output" "page-faults@often"
}

@test "every software event in --list-events can be sampled" {
    local events
    events=$(tcollect --list-events | awk '$2 == "software" { print $1 }' | paste -sd,)
    contains "$events" cpu-clock,task-clock,page-faults
    tcollect -e "$events" -- true
    equal "$(query '[.events[].name] | join(",")' true.trc)" "$events"
}

@test "--stacks=fp follows frame pointers" {
    workload framed -O0 -fno-omit-frame-pointer
    record t --stacks=fp -- ./framed spin
    between 70 "$(query '.rows[] | select(.function == "main") | .total[0]' t.trc --view functions)" 130
}
