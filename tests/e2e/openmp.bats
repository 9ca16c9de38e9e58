#!/usr/bin/env bats
# OpenMP's regions and their waiting, and time in MPI.

load common

export OMP_WAIT_POLICY=active
RELAX="grid::relax (omp, line $(grep -n -m1 'pragma omp' "$PROGRAMS/regions.cpp" | cut -d: -f1))"

build_with() {
    need "$1"
    need_perf_events
    echo 'int main() {}' | "$1" -fopenmp -xc++ - -o probe 2>/dev/null || skip "$1 has no OpenMP runtime"
    TEST_CC=$1 compile regions regions.cpp -fopenmp
}

screen() {
    tprof "$@" --view overview --width 80 | tr -s '\n ' ' '
}

imbalance_is_named() {
    build_with "$1"
    record t -g -- ./regions uneven
    equal "$(query '.rows[0].short_name' t.trc --view regions)" "$RELAX"
    between 45 "$(query '.rows[0].imbalance' t.trc --view regions)" 75
    between 0.35 "$(query '.rows[0].waiting' t.trc --view regions)" 0.6
    between 0 "$(query '.rows[1].imbalance' t.trc --view regions)" 15
    contains "$(screen t.trc)" "Uneven: in $RELAX the busiest of 2 threads"
    contains "$(screen t.trc)" "% waiting at barriers"
    lacks "$(screen t.trc)" "in grid::smooth"
    contains "$(tprof t.trc --view source --function "$RELAX")" "seconds / 4"
}

@test "libgomp: a planted imbalance is named on the default screen" {
    imbalance_is_named g++
    lacks "$(screen t.trc)" "has no name"
    record flat -- ./regions uneven
    contains "$(screen flat.trc)" "Uneven: in $RELAX"
}

@test "libomp: a planted imbalance is named on the default screen" {
    imbalance_is_named clang++
}

@test "serial code is told from imbalance, and an even program gets neither" {
    build_with g++
    record t -g -- ./regions serial
    contains "$(screen t.trc)" "waiting for work while one thread runs serial code"
    lacks "$(screen t.trc)" Uneven
    record t -g -- ./regions even
    lacks "$(screen t.trc)" Uneven
}

@test "the overview of an MPI job gives its time in MPI by call and by rank" {
    need mpicc.mpich mpiexec.mpich
    need_perf_events
    TEST_CC=mpicc.mpich compile ranks page_ranks.c -lm
    UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -np 2 tcollect -g -o job/ -- ./ranks
    gensyms -t job
    screen job | grep -E 'In MPI calls for [0-9]+%: MPI_[A-Za-z]+ [0-9]+%.* That is [0-9]+% of rank 0, [0-9]+% of rank 1'
}
