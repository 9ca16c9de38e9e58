#!/usr/bin/env bats
# --base and --fail-above.

load common

# row NAME FILTER TPROF-ARGUMENT...
row() {
    query ".rows[] | select(.function == \"$1\") | $2" "${@:3}"
}

@test "a function that grew is marked, and trips the gate" {
    synthesize old seed=1 samples=10000
    synthesize new seed=2 samples=10000 extra=600
    equal "$(query '[.rows[] | select(.significant) | .function] | join(",")' new.trc --base old.trc)" function_1
    equal "$(row function_1 '.delta[0] == .self[0] - .base[0]' new.trc --base old.trc)" true
    between 4.5 "$(row function_1 .delta_percent new.trc --base old.trc)" 7.5

    run -3 --separate-stderr tprof new.trc --base old.trc --fail-above 3
    contains "$output" "function_1"
    contains "${stderr:?}" "function_1 in libpart1.so grew from"
    contains "$stderr" "the total grew from 10.000 to 10.600 seconds"
    run -0 tprof new.trc --base old.trc --fail-above 10
    run -0 tprof old.trc --base new.trc --fail-above 0
}

@test "equal profiles pass the gate, even at different rates" {
    synthesize old seed=1 samples=10000 frequency=1000
    synthesize new seed=2 samples=2500 frequency=250
    run -0 tprof new.trc --base old.trc --fail-above 0
    between -60 "$(row function_0 '.delta[0]' new.trc --base old.trc)" 60
}

@test "modules and callers compare, and rows add up on both sides" {
    synthesize old seed=1 samples=10000 depth=3 functions=100
    synthesize new seed=2 samples=10000 depth=3 extra=2000
    equal "$(query '.rows[0] | "\(.module) \(.significant)"' new.trc --base old.trc --view modules)" "libpart1.so true"
    equal "$(query '[.rows[] | select(.caller)][0] | "\(.caller) \(.callee) \(.significant)"' new.trc --base old.trc --view callers)" \
        "function_0 function_1 true"
    equal "$(query '[([.rows[].self[0]] | add), ([.rows[].base[0]] | add)] | @csv' new.trc --base old.trc)" 12000,10000
    equal "$(query '[.rows[] | select(.self[0] == 0 and .base[0] > 0)] | length > 50' old.trc --base new.trc)" true
}

@test "with several runs, their spread decides" {
    mkdir old noisy slower
    for i in 1 2 3 4; do
        synthesize old/$i seed=$i samples=5000 extra=$((i % 2 * 2000))
        synthesize noisy/$i seed=1$i samples=5000 extra=$((i % 2 * 2000 + 500))
        synthesize slower/$i seed=2$i samples=5000 extra=$((i % 2 * 2000 + 8000))
    done
    run -3 tprof noisy/2.trc --base old/2.trc --fail-above 1
    run -0 tprof noisy --base old --fail-above 1
    contains "$output" "means of 4 new and 4 base runs"
    run -3 tprof slower --base old --fail-above 1
}

@test "the ranks of a job are one run" {
    synthesize old seed=1 ranks=8 samples=1000
    synthesize new seed=2 ranks=8 samples=1000 rank=3 extra=2000
    run -3 tprof new --base old --fail-above 5
    contains "$output" "Total: 10.000 seconds against 8.000"
}

@test "functions match across rebuilds, folders and program names" {
    need_perf_events
    mkdir one two
    cp "$PROGRAMS"/{ryes.c,spin.h} one
    sed 's/second_half(0.025)/second_half(0.075)/' one/ryes.c >two/ryes.c
    cp one/spin.h two
    (cd one && gcc -O2 -g -o ../app-old ryes.c)
    (cd two && gcc -O2 -g -no-pie -o ../app-new ryes.c)
    record old -- ./app-old 0.5
    record new -- ./app-new 1
    equal "$(row second_half '"\(.significant) \(.base[0] > 100) \(.module)"' new.trc --base old.trc)" "true true app-new"
    between -15 "$(row first_half .delta_percent new.trc --base old.trc)" 15
}

@test "a comparison that cannot be made says why" {
    synthesize new
    synthesize empty seed=1 samples=0
    run -1 tprof new.trc --base missing.trc
    contains "$output" "--base: "
    run -1 tprof new.trc --base empty.trc --fail-above 5
    contains "$output" "the base has no samples"
    run -2 tprof new.trc --base new.trc --view lines
    contains "$output" "functions, modules and callers"
    run -2 tprof new.trc --fail-above 5
}
