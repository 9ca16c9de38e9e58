#!/usr/bin/env bats
# Finding one's way in a profile: sorting, threads, --under, folding, short names and spreads.

load common
load sketches

setup() {
    cd "$BATS_TEST_TMPDIR" && sketch_app
}

# sketch_names NAME SYMBOL...: one sample more in each function than in the next.
sketch_names() {
    local i
    {
        printf '%s\n' 'event|cpu-clock|1000' "run|$1|host" 'module|/bin/app|user'
        for ((i = 2; i <= $#; i++)); do
            echo "function|${!i}|$((256 * i))|256"
        done
        echo 'thread|1|1|app|app'
        for ((i = 2; i <= $#; i++)); do
            printf 'samples|%d|0|app:%#x\n' $(($# + 1 - i)) $((256 * i))
        done
    } | sketch "$1"
}

@test "--sort orders by total or by name, and by name still keeps the heaviest" {
    equal "$(rows .function app.trc --view functions --sort total --top 3)" "main; solve; dot"
    equal "$(rows .function app.trc --view functions --sort NAME --top 3)" "dot; solve; walk"
    equal "$(rows .function app.trc --view functions --sort name --top 2 -l 15)" "dot; solve"
    run -2 tprof app.trc --sort size
    contains "$output" "the choices are self, total, name"
}

@test "--thread takes a name, a pattern or a tid, and shares are of what it keeps" {
    local thread
    for thread in worker 'work*' 11; do
        equal "$(rows '.function, .self[0]' app.trc --view functions --thread "$thread" --top 2)" \
            "walk 18; sqrt 10"
    done
    equal "$(query '.events[0].samples' app.trc --thread worker --thread helper)" 48
    contains "$(query '.warnings[0]' app.trc --thread wroker)" worker
}

@test "--under makes a profile of what ran beneath a function, in views and exports" {
    equal "$(query '.events[0].samples' app.trc --under solve)" 62
    equal "$(rows '.function, .total[0]' app.trc --view functions --under solve)" \
        "dot 40; solve 62; sqrt 10"
    equal "$(rows '.function, .depth' app.trc --view tree --under dot)" "dot 1; sqrt 2"
    equal "$(tprof app.trc --format folded --under walk | sed 's/^app;//')" "walk;walk;walk 18"
    contains "$(query '.warnings[0]' app.trc --under slove)" solve
}

@test "--own-code charges libraries and the kernel to the caller, and loses no sample" {
    equal "$(rows '.function, .self[0]' app.trc --view functions --own-code)" \
        "dot 40; solve 22; walk 18; null 12; main 8"
    equal "$(query '[.rows[].self[0]] | add' app.trc --view lines --own-code)" 100
    lacks "$(tprof app.trc --format folded --own-code)" sqrt
}

@test "--fold takes functions, modules and source files" {
    local pattern
    for pattern in dot 'd?t' '*/dot.h'; do
        equal "$(rows '.function, .self[0]' app.trc --view functions --fold "$pattern" --top 1)" \
            "solve 52"
    done
    equal "$(rows '.function, .self[0]' app.trc --view functions --fold libm --top 1)" "dot 40"
    contains "$(query '.warnings[0]' app.trc --fold nothing)" nothing
    run -2 tprof app.trc --fold dot --format trc -o folded.trc
}

@test "the tree's text folds chains and recursion, and its other formats keep every level" {
    equal "$(tprof app.trc --view tree --thread worker | grep -E '^ +0\.' | awk '{ $1 = $4 = $5 = $6 = $7 = $8 = $9 = $10 = ""; print }' | xargs)" \
        "0.00 100.00 main 64.29 64.29 walk 0.00 35.71 solve 0.00 35.71 > dot 35.71 35.71 > sqrt"
    equal "$(rows .depth app.trc --view tree --function walk)" "1; 2; 3"
}

@test "different functions keep different short names, and JSON keeps the whole name" {
    sketch_names long _Z1fi _Z1fd _ZN1AIiE3getEv _ZN1AIdE3getEv _ZN1BIiE3putEi __solver_MOD_step
    equal "$(rows .short_name long.trc --view functions)" \
        "f(int); f(double); A<int>::get; A<double>::get; B<...>::put; solver::step"
    equal "$(query '.rows[4].function' long.trc --view functions)" "B<int>::put(int)"
    contains "$(tprof long.trc --view functions --width 80)" "B<...>::put "
    contains "$(tprof long.trc --view functions --width 80 --names full)" "B<int>::put(int)"
    contains "$(tprof long.trc --view functions)" "B<int>::put(int)"
    equal "$(rows .function long.trc --view functions --function step)" __solver_MOD_step
    equal "$(rows .function long.trc --view functions --function 'B<...>::put')" "B<int>::put(int)"
}

@test "a long name is demangled, and a narrow screen keeps its method" {
    local scope
    scope=$(printf 's%.0s' {1..5000})
    sketch_names long "_ZN5000${scope}6insertEv" "_ZN5000${scope}6lookupEv"
    equal "$(query '.rows[0].function' long.trc --view functions)" "$scope::insert()"
    equal "$(tprof long.trc --view functions --width 60 | grep -oE '::[a-z]+' | xargs)" \
        "::insert ::lookup"
}

@test "ranks and threads have a spread of total time" {
    sketch_rank job 0 2 1000 10 5
    sketch_rank job 1 2 1000 30 5
    equal "$(query '.rows[] | select(.function == "solve").ranks_total | "\(.min) \(.max) \(.max_rank) \(.imbalance)"' job --view functions)" \
        "10 30 1 50"
    equal "$(query '.rows[] | select(.function == "main").threads | "\(.min) \(.mean) \(.max) \(.max_thread)"' app.trc -p app --view functions)" \
        "28 40 52 10"
}
