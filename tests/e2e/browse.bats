#!/usr/bin/env bats
# tprof -i and --live, driven under tmux.
# shellcheck disable=SC2016

load common
load remote

export LC_ALL=C.UTF-8

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    compile real page_workload.c
    compile waits wait_workloads.c -pthread
    [ "$(permitted perf)" != yes ] || { record real -g -- ./real && record waits --wall -- ./waits mixed 0.8; }
}

setup() {
    need tmux
    need_perf_events
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{real,waits}* .
}

teardown() {
    terminal kill-server 2>/dev/null || true
    stop_started
}

terminal() {
    tmux -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

# open COMMAND: runs it at 80x24, and keeps the screen afterwards.
open() {
    terminal new-session -d -x 80 -y 24 "stty -g >before; $1; echo status \$?; stty -g >after; sleep 600"
}

screen() {
    terminal capture-pane -p -J "$@" | sed 's/ *$//'
}

shows() {
    screen | grep -qE -- "$1"
}

await() {
    wait_for shows "$1" || { screen && false; }
}

# press KEYS... PATTERN: waits for the screen that follows.
press() {
    terminal send-keys "${@:1:$#-1}"
    await "${*: -1}"
}

is_restored() {
    await "status $1"
    wait_for test -s after
    cmp before after
    equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')" "0 1 0"
}

cursor_line() {
    screen -e | tail -n +3 | grep -a -m1 $'\e\\[[0-9;]*7m' | sed $'s/\e\\[[0-9;]*m//g; s/ *$//'
}

# The command of the key c prints the screen's first rows, to the character.
agrees_with_command() {
    local shown command
    shown=$(screen | sed -n '3,8s/ *$//p')
    press c "tprof .*--view"
    command=$(screen | tail -2 | tr -d '\n' | grep -o 'tprof .*')
    contains "$(eval "$command --width 80" 2>/dev/null)" "$shown"
}

@test "it opens on the functions, and every number is the view's" {
    open "tprof -i real.trc"
    await "Seconds  Self%  Total%"
    agrees_with_command
    press r o "own-code"
    agrees_with_command
    press + "time 0.000,"
    press "]" I "with its holder"
    press j "time 0.[0-9]*[1-9]"
    agrees_with_command
    press q "tprof real.trc --view functions --sort total --time"
    is_restored 0
}

@test "from a search to callers, source, what was inlined, and back to the same place" {
    open "tprof -i real.trc"
    await blend
    press / b l e n "^/blen"
    equal "$(screen | grep -c '[0-9]\.[0-9][0-9]  ')" 1
    press Enter "keys.*/blen"
    before=$(screen && cursor_line)
    press Enter "Callers of blend"
    shows "Callees of blend"
    press s Instruction
    contains "$(cursor_line)" "mix("
    shows '[|>] *[a-z]'
    press Enter "^mix"
    press BSpace BSpace BSpace "keys.*/blen"
    equal "$(screen && cursor_line)" "$before"
}

@test "the tree folds and inverts, and the flame graph zooms" {
    open "tprof -i real.trc"
    press 2 "> main"
    press Enter '\+ _start'
    lacks "$(screen)" main
    press Enter "> main"
    press i "then its callers"
    press i 3 "▏main"
    press / b l e n d Enter "real  blend"
    press Enter Escape "^▏blend *$"
    screen -e | grep -qa $'\e\\[43m'
    contains "$(screen)" "$(printf '%.2f%%' "$(query '100 * (.rows[] | select(.function == "blend") | .total_weight[0]) / .events[0].weight' real.trc --view functions)")"
}

@test "waits, events and threads" {
    open "tprof -i waits.trc"
    press 6 "held by hold_the_lock"
    press 1 e "cpu-clock$"
    contains "$(cursor_line)" compute
    press 7 j Enter "thread [0-9]+"
    contains "$(cursor_line)" hold_the_lock
    press t "cpu-clock$"
    press 0 "elapsed"
    press '?' "open .EDITOR"
}

@test "with --base it shows the changes" {
    open "tprof -i real.trc --base real.trc"
    await "Base  *New  *Change"
    press B "Seconds  Self%"
}

@test "the mouse chooses screens, rows and a time" {
    open "TERM=xterm tprof -i real.trc"
    await blend
    click() {
        terminal send-keys -l "$(printf '\033[<0;%d;%dM\033[<0;%d;%dm' "$1" "$2" "$1" "$2")"
    }
    click 13 1
    await "> main"
    click 3 1
    await "Function  *Module"
    terminal send-keys -l $'\e[<0;21;2M'
    sleep 0.3
    terminal send-keys -l $'\e[<0;40;2m'
    await "time 0\.[0-9]+,"
    click 30 5
    sleep 0.3
    click 30 5
    await "Callers of"
}

@test "it follows a resize, and needs neither colour nor UTF-8" {
    open "NO_COLOR=1 LC_ALL=C tprof -i real.trc"
    press 3 '\|main'
    equal "$(screen | LC_ALL=C tr -d ' -~\n')" ""
    run ! grep -qa $'\e\\[[34][0-7]m' < <(screen -e)
    press / m i x Enter s "Line"
    terminal resize-window -x 160 -y 40
    await "Line .*Instruction"
    terminal resize-window -x 12 -y 3
    terminal send-keys j 1 3 j '?'
    terminal resize-window -x 80 -y 24
    press q status
    is_restored 0
}

@test "the editor opens at the line" {
    echo 'echo "$@" >edited' >editor
    open "EDITOR='sh editor' tprof -i real.trc --view lines"
    await load.c
    terminal send-keys E
    wait_for test -s edited
    equal "$(cat edited)" "$(query '.rows[0] | "+\(.line) \(.path)"' real.trc --view lines)"
    press 2 "> main"
}

@test "a signal leaves the terminal as it was" {
    for ending in "TERM 143" "SEGV 139"; do
        rm -f after
        open "ASAN_OPTIONS=handle_segv=0 sh -c 'ulimit -c 0; echo \$\$ >pid; exec tprof -i real.trc'"
        await blend
        kill "-${ending% *}" "$(cat pid)"
        is_restored "${ending#* }"
        terminal kill-server
        wait_for eval '! terminal has-session 2>/dev/null'
    done
}

@test "names cannot send escape sequences, and a pipe is refused" {
    objcopy --redefine-sym blend=$'bl\e]2;owned\a\e[31mend' --strip-debug real named
    record named -- ./named
    open "tprof -i named.trc"
    await 'bl.x1b\]2;owned'
    lacks "$(terminal display -p '#{pane_title}')" owned
    run -2 tprof -i real.trc
    contains "$output" "need a terminal"
    run -2 tprof --live real.trc
    contains "$output" "--live is for recording"
}

# follows OPTION...: a program with two phases, the second in a library that it loads late.
follows() {
    echo '#include "spin.h"
        KEEP void late_phase(void) { SPIN(100); }' >late.c
    printf '%s\n' '#include <dlfcn.h>
        #include <stdio.h>
        #include <unistd.h>
        #include "spin.h"
        KEEP void early_phase(void) { while (access("go", F_OK)) SPIN(0.05); }
        int main(void) {
            puts("\033[2Jchatter"), fflush(stdout), early_phase();
            ((void (*)(void))dlsym(dlopen("./late.so", RTLD_NOW), "late_phase"))();
        }' >phases.c
    gcc -O2 -I"$PROGRAMS" -shared -fPIC -o late.so late.c
    gcc -O2 -I"$PROGRAMS" -o phases phases.c -ldl
    open "tprof --live $* -- $PWD/phases"
    await early_phase
    shows LIVE
    lacks "$(screen)" chatter
    touch go
    await late_phase
}

@test "--live follows a program from one phase to the next, and -A keeps the files" {
    follows -A -r kept
    wait_for eval '! shows early_phase'
    press W early_phase
    press p FROZEN
    before=$(screen)
    sleep 1.5
    equal "$(screen)" "$before"
    press O chatter
    press q status
    is_restored 0
    between 30 "$(share late_phase kept.trc)" 100
    run ! pgrep -f "^$PWD/phases"
}

@test "--live follows a program over ssh, and the command ends with tprof" {
    make_target
    start_sshd
    ln -s "$PWD"/{go,late.so} "$TARGET"
    follows --via "'$SSH'"
    kill -KILL "$(pgrep -P "$(terminal display -p '#{pane_pid}')")"
    wait_for eval '! pgrep -f "$PWD/phases$" >/dev/null'
}
