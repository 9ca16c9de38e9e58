#!/usr/bin/env bats
# Go programs: names from the runtime's table, and stacks across its switches.

load common
load stack_checks

ROOTED='^[^;]*;runtime.goexit[^;]*;runtime.main;main.main;main.repeat'

# build_shapes GO [OPTION...]: GO is `debian` or `newest`.
build_shapes() {
    local go=go
    need go
    [ "$1" = debian ] || { need_runtime go && go=$RUNTIME/bin/go; }
    CC=gcc CGO_ENABLED=1 CGO_CFLAGS='-O2 -fno-omit-frame-pointer' \
        "$go" build -o app "${@:2}" "$PROGRAMS"/go/*.go
}

# whole SHAPE LEAF PATH OPTION...: 97% of the stacks in LEAF come from the root by PATH.
whole() {
    local seen
    record run -q -F 4000 "${@:4}" -- ./app "$1" 0.15
    seen=$(stack_share ";$2[; ]" run.trc)
    between 15 "$seen" 100
    between "$(awk "BEGIN { print 0.97 * $seen }")" "$(stack_share "$ROOTED;$3;$2[; ]" run.trc)" 100
}

crosses_every_switch() {
    need_perf_events
    build_shapes "$1" -ldflags='-s -w'
    whole plain main.leaf main.plain -g
    whole plain main.leaf main.plain --stacks=fp
    whole callers runtime.callers.func1 \
        'main.callers;runtime.Callers;runtime.callers;runtime.systemstack' -g
    whole clock '[^;]*clock_gettime' 'main.clock;time.Now;.*time.now' -g
    whole deep main.leaf "main.deep$(printf ';main.descend%.0s' {1..40})" -g
    whole into runtime.asmcgocall 'main.into;main._Cfunc_c_work;runtime.cgocall' -g
    whole through main.back 'main.through;.*asmcgocall;.*crosscall2;runtime.cgocallback;.*' -g
    record run -q -F 4000 -g -- ./app garbage 0.4
    between 95 "$(query '100 * .stacks.complete / .stacks.samples' run.trc)" 100
    equal "$(stack_share 'gcDrain' run.trc)" \
        "$(stack_share '(gcBgMarkWorker|gcAssistAlloc|cut short.);runtime.systemstack;.*gcDrain|cut short.*gcDrain' run.trc)"
}

@test "stacks of a stripped program from Debian's Go cross every switch of stack" {
    crosses_every_switch debian
}

@test "stacks of a stripped program from the newest Go cross every switch of stack" {
    crosses_every_switch newest
}

@test "C code without frame pointers cuts a callback's stack, and the report says so" {
    need_perf_events
    need go
    go build -o app "$PROGRAMS"/go/*.go
    record run -q -g -- ./app through 0.2
    equal "$(stack_share 'goexit.*main.back' run.trc)" 0
    contains "$(tprof run.trc)" "another stack: build the code on both with -fno-omit-frame-pointer"
}

# chains SNAPSHOT: the functions and lines at each of `addresses`.
chains() {
    tprof "$1" --lookup - --format json <addresses |
        jq -c '.rows[] | [.address, (.frames[] | .function, .line)]'
}

agrees_with_dwarf() {
    build_shapes "$@"
    strip -o bare app
    gensyms -q -s --full -b app -o dwarf.syms
    gensyms -q -s --full -b bare -o table.syms
    nm app | awk '$3 ~ /^(main[.](leaf|plain|callers|deep|main|repeat|through)|runtime[.](mallocgc|gcDrain|schedule))$/ && $2 ~ /[tT]/ { print $1 }' |
        while read -r start; do
            for offset in 0 9 18 27 36; do printf '0x%x\n' $((0x$start + offset)); done
        done >addresses
    chains dwarf.syms >expected
    contains "$(cat expected)" main.mix
    equal "$(chains table.syms)" "$(cat expected)"
}

@test "names, lines and inlines from the table equal DWARF's" {
    agrees_with_dwarf debian
    agrees_with_dwarf newest
}

@test "the table is found in a position-independent program whose pointers are only in relocations" {
    need ld.lld
    agrees_with_dwarf debian -buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld'
}

@test "the table of a big-endian and of a 32-bit machine is read" {
    need go
    for machine in s390x arm; do
        GOARCH=$machine go build -o app "$PROGRAMS/go/shapes.go"
        GOARCH=$machine go build -o bare -ldflags='-s -w' "$PROGRAMS/go/shapes.go"
        go tool nm app | awk '$3 == "main.leaf" { print "0x" $1 }' >addresses
        gensyms -q -s --full -b bare -o "$machine.syms"
        equal "$(chains "$machine.syms" | jq -c '.[1:]')" \
            "[\"main.leaf\",$(go tool addr2line app <addresses | sed -n '2s/.*://p')]"
    done
}
