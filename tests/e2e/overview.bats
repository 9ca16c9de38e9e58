#!/usr/bin/env bats
# The default screen on a terminal.

load common
load sketches

# screen TPROF-ARGUMENT...: what a terminal of 80 columns shows.
screen() {
    NO_COLOR=1 COLUMNS=80 script -qec "$(printf '%q ' tprof "$@")" /dev/null </dev/null | tr -d '\r'
}

# fits TEXT: in 80x24. A command to paste is never wrapped.
fits() {
    between 5 "$(wc -l <<<"$1")" 24
    equal "$(grep -v '^Next' <<<"$1" | awk 'length > 80')" ""
}

# own_code_leads_with NAME PROGRAM
own_code_leads_with() {
    local shown
    record app -g -- "$2" >/dev/null
    # A busy host adds warnings about the time that it took away.
    shown=$(screen app.trc | grep -v '^tprof: warning: .* of CPU time')
    fits "$shown"
    contains "$(grep -A1 'Your code' <<<"$shown")" "$1"
}

@test "a terminal gets the overview; pipes, files and AIX's flags get the classic report" {
    sketch_app
    contains "$(screen app.trc)" "Hottest functions"
    contains "$(tprof app.trc)" Freq
    local flag
    for flag in -u -ukes -z -t -papp -l1; do
        contains "$(screen app.trc $flag)" Freq
    done
    screen app.trc -o report.txt
    screen -r app
    contains "$(cat report.txt)" Freq
    contains "$(cat app.prof)" Freq
}

@test "the overview gives the time, the hottest code, the doubts and a command that works" {
    sketch_app
    cp app.trc "it's here.trc"
    cp app.syms "it's here.syms"
    local shown
    shown=$(screen "it's here.trc")
    fits "$shown"
    contains "$shown" "1.00 s of CPU"
    contains "$(squeeze <<<"$shown")" "30.00 40.00 dot app"
    contains "$(squeeze <<<"$shown")" "40.00 dot dot.h:5"
    contains "$shown" "Hottest path, 40%: main > solve > dot"
    contains "$shown" "12% has no name"
    contains "$shown" "12% of the stacks were cut"
    contains "$shown" "since it mostly waited: record again with --wall"
    shown=$(screen "it's here.trc" --view overview -P 10)
    contains "$(eval "$(sed -n 's/^Next: //p' <<<"$shown")" 2>&1)" dot.h
}

@test "C++: the time in templates and libraries goes to the method that uses them" {
    need g++
    need_perf_events
    g++ -O2 -g -pthread -o containers "$PROGRAMS/containers.cpp"
    own_code_leads_with "::add" ./containers
}

@test "Rust: the standard library's time goes to its caller" {
    need rustc
    need_perf_events
    rustc -O -g -C prefer-dynamic -C rpath -o words "$PROGRAMS/glance/words.rs"
    own_code_leads_with words::count_words ./words
}

@test "Fortran with OpenMP: the maths library's time goes to the module's procedure" {
    need gfortran
    need_perf_events
    gfortran -O2 -g -fopenmp -o waves "$PROGRAMS/glance/waves.f90"
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive own_code_leads_with waves::advance ./waves
}
