#!/usr/bin/env bats
# --view advice: each finding has a program that triggers it, and a twin that does not.

load common
load annotation
load sketches

setup_file() {
    compile "$BATS_FILE_TMPDIR/habits" slow_habits.c -O3 -pthread
}

findings() {
    query '[.rows[].finding] | join(" ")' "$@" --view advice
}

# check_habit HABIT FINDING FUNCTION OPTION: leaves slow.trc.
check_habit() {
    need_perf_events
    record slow "$4" -- "$BATS_FILE_TMPDIR/habits" "$1"
    record cured "$4" -- "$BATS_FILE_TMPDIR/habits" "$1" cured
    equal "$(query '.rows[0] | "\(.finding) \(.function)"' slow.trc --view advice)" "$2 $3"
    equal "$(findings cured.trc)" ""
    contains "$(tprof cured.trc --view advice)" "Nothing stands out"
}

line_of_finding() {
    query '.rows[0].line' slow.trc --view advice
}

@test "a scalar floating-point loop, with the compiler's reason; the overview and the page have it" {
    need_zydis
    check_habit scalar scalar-loop accumulate -g
    equal "$(line_of_finding)" "$(marked slow_habits.c scalar)"
    compile again slow_habits.c -O3 -pthread -fopt-info-vec-all=remarks.txt
    contains "$(tprof slow.trc --view advice --remarks remarks.txt)" "stopped the compiler"
    contains "$(tprof slow.trc --view overview)" "scalar floating-point loop"
    lacks "$(tprof cured.trc --view overview)" "scalar floating-point loop"
}

@test "division in a hot loop" {
    need_zydis
    check_habit division division division -g
    equal "$(line_of_finding)" "$(marked slow_habits.c division)"
}

@test "time in the allocator is placed at its caller" {
    check_habit allocator allocator allocator -g
}

@test "time in page faults" {
    need_root
    check_habit page-faults page-faults page_faults -g
    equal "$(line_of_finding)" "$(marked slow_habits.c page-faults)"
}

@test "spinning" {
    need_zydis
    check_habit spinning spinning spinning -g
    equal "$(line_of_finding)" "$(marked slow_habits.c spinning)"
}

@test "uneven work over threads" {
    check_habit imbalance imbalance mix -g
}

@test "time behind one lock" {
    need_root
    check_habit lock lock lock --wall
    equal "$(line_of_finding)" "$(marked slow_habits.c lock)"
}

@test "code without optimisation is known by its options, or by its instructions" {
    need_perf_events
    need_zydis
    for flags in "-O0 -g" "-O0 -g0"; do
        # shellcheck disable=SC2086
        compile app slow_habits.c -pthread $flags
        record slow -- ./app imbalance cured
        equal "$(findings slow.trc)" unoptimised
    done
    compile app slow_habits.c -pthread -O1 -g0
    record fast -- ./app imbalance cured
    equal "$(findings fast.trc)" ""
}

@test "uneven work over ranks, but not within sampling error" {
    for rank in 0 1 2 3; do
        sketch_rank uneven "$rank" 4 1000000 $((rank == 2 ? 1000 : 200)) 0
        sketch_rank few "$rank" 4 1000000 $((rank == 2 ? 20 : 10)) 0
    done
    equal "$(query '.rows[] | "\(.finding) \(.function) \(.percent | round)"' uneven --view advice)" \
        "imbalance solve 60"
    contains "$(tprof uneven --view advice)" "rank 2"
    equal "$(findings few)" ""
}
