#!/usr/bin/env bats
# tprof's views and filters, on profiles whose every count is known.

load common
load sketches

setup() {
    cd "$BATS_TEST_TMPDIR" && sketch_app
}

@test "functions: inlined code is its own row, a cold part is its function's, recursion counts once" {
    equal "$(rows '.function, .self[0], .total[0], .inlined' app.trc --view functions)" \
        "dot 30 40 true; solve 22 62 false; walk 18 18 false; null 12 12 false; sqrt 10 10 false; schedule 5 5 false; ext4_read 3 3 false; main 0 88 false"
    equal "$(query '.rows[3] | "\(.module) \(.start) \(.end)"' app.trc --view functions)" \
        "libm.so.6 0x200 0x240"
    equal "$(rows '.path' app.trc --view functions --top 2)" "/src/dot.h; /src/solve.c"
}

@test "--no-inline gives inlined samples to the function and the line that hold them" {
    equal "$(rows '.function, .self[0]' app.trc --view functions --no-inline --top 2)" "solve 52; walk 18"
    equal "$(rows '.function, .line, .self[0]' app.trc --view lines --no-inline --top 1)" "solve 21 30"
}

@test "a function's inlined and out-of-line samples are one row" {
    sketch both <<END
event|cpu-clock|1000
run|both|host
$(sketch_program)
thread|1|1|app|app
samples|3|0|app:0x210
samples|4|0|app:0x400
END
    equal "$(rows '.function, .self[0], .inlined' both.trc --view functions --top 1)" "dot 7 false"
}

@test "clones join their function, static namesakes stay apart, and addresses keep the exact symbol" {
    sketch names <<'END'
event|cpu-clock|1000
run|names|host
module|/bin/app|user
function|f.constprop.0.isra.0|0x100|0x10|f.c
function|f|0x110|0x10
function|twin|0x120|0x10|a.c
function|twin|0x130|0x10|b.c
function|_ZN12_GLOBAL__N_14workEi.cold|0x140|0x10
thread|1|1|app|app
samples|5|0|app:0x104
samples|4|0|app:0x110
samples|3|0|app:0x120
samples|2|0|app:0x130
samples|1|0|app:0x140
END
    equal "$(rows '.function, .path, .self[0]' names.trc --view functions)" \
        "f null 9; twin a.c 3; twin b.c 2; (anonymous namespace)::work(int) null 1"
    equal "$(rows '.address, .function, .offset' names.trc --view addresses --top 1)" \
        "0x104 f.constprop.0.isra.0 4"
    equal "$(rows '.function' names.trc --view functions --function work)" "(anonymous namespace)::work(int)"
    contains "$(rows '.function' names.trc --view functions --no-demangle)" "_ZN12_GLOBAL__N_14workEi"
}

@test "lines: a return address belongs to the calling line" {
    equal "$(rows '.line, .total[0]' app.trc --view lines --function main)" "10 62; 11 26"
    equal "$(rows '.path, .line, .self[0]' app.trc --view lines --top 2)" \
        "/src/dot.h 5 30; /src/solve.c 20 20"
    contains "$(tprof app.trc --view lines)" "30.00% has no source line. libm.so.6: "
}

@test "processes, threads, cpus and modules" {
    equal "$(rows '.pid, .command, .self[0]' app.trc --view processes)" "10 app 80; 20 helper 20"
    equal "$(rows '.pid, .command, .self[0]' app.trc)" "10 app 80; 20 helper 20"
    equal "$(rows '.tid, .thread, .self[0]' app.trc --view threads)" "10 app 52; 11 worker 28; 20 helper 20"
    equal "$(rows '.cpu, .self[0]' app.trc --view cpus)" "0 52; 1 48"
    equal "$(rows '.module, .kind, .self[0], .total[0], .names_from, .lines_from' app.trc --view modules --top 2)" \
        "app user 70 88 /bin/app /bin/app; libm.so.6 shared 22 22 /lib/libm.so.6 null"
    equal "$(rows '.problem != null' app.trc --view modules)" "false; true; false; false"
}

@test "callers: every edge, or those of one function" {
    equal "$(rows '.caller, .callee, .self[0], .total[0]' app.trc --view callers --function walk)" \
        "walk walk 18 18; main walk 0 18"
    equal "$(rows '.caller, .callee, .total[0]' app.trc --view callers --top 4)" \
        "null main 88; main solve 62; solve dot 40; walk walk 18"
    equal "$(query '[.rows[] | select(.cut) | .total[0]] | add' app.trc --view callers)" 12
    run tprof app.trc --view callers --function dot
    [[ $output == *"Callers of dot"*solve*"Callees of dot"*sqrt* ]]
}

@test "tree: top-down, inverted, from one function, and pruned" {
    equal "$(rows '.depth, .function, .self[0], .total[0]' app.trc --view tree -l 10)" \
        "1 main 0 88; 2 solve 22 62; 3 dot 30 40; 4 sqrt 10 10; 2 walk 0 18; 3 walk 0 18; 4 walk 18 18; 1 null 0 12; 2 null 12 12"
    equal "$(rows '.depth, .function, .total[0]' app.trc --view tree --inverted -l 20)" \
        "1 dot 30; 2 solve 30; 3 main 30; 1 solve 22; 2 main 22"
    equal "$(rows '.depth, .function, .total[0]' app.trc --view tree --function dot)" "1 dot 40; 2 sqrt 10"
    equal "$(rows '.depth, .function, .self[0], .total[0]' app.trc --view tree --function dot --inverted)" \
        "1 dot 30 40; 2 solve 0 40; 3 main 0 40"
}

@test "the classic report has its parts in order" {
    report=$(tprof app.trc | squeeze)
    [[ $report == *"Process Freq Total Kernel User Shared Other"*"app 1 80.00 0.00 70.00 10.00 0.00"*"helper 1 20.00 8.00 0.00 12.00 0.00"* ]]
    [[ $report == *"Process PID TID"*"app 10 11 28.00"*"Total Samples = 104 Total Elapsed Time = 2.50s"*"(USER) = 70.00"*"(SH-LIBs) = 22.00"*"(KERNEL) = 5.00"*"(KEX) = 3.00"* ]]
    contains "$report" "[libm.so.6 0x200-0x240] 12.00"
    contains "$report" "Complete stacks: 88.46%"
    contains "$report" "Unresolved: 11.54%"
    equal "$(tprof -ukes app.trc | squeeze)" "$report"
}

@test "-u, -s, -k and -e choose sections; -z, -t, -p and -P add to them" {
    run tprof -ke app.trc
    [[ $output == *schedule*ext4_read* && $output != *solve.c* && $output != *sqrt* ]]
    equal "$(rows .function app.trc --view functions -s)" "null; sqrt"
    contains "$(tprof -uz app.trc | squeeze)" "solve 22 22.00 62.00 22.00 25.00 0.00 solve.c 0x200 256"
    contains "$(tprof -ut app.trc)" "Total % For app[10] Thread worker[11] (USER) = 18.00"
    contains "$(tprof -p helper app.trc)" "Total % For helper[20] (KERNEL) = 25.00"
    contains "$(tprof -P 10,20 app.trc)" "Total % For app[10] (SH-LIBs) = 10.00"
    equal "$(rows '.tid, .self[0], .total[0]' app.trc --view functions -t --function dot)" "10 30 30; 11 0 10"
}

@test "every event is a column of every view, even without samples" {
    for view in summary processes threads cpus ranks modules functions lines addresses unresolved callers tree; do
        equal "$(query '[.rows[] | (.self, .total) | length] | unique | tostring' app.trc --view $view)" "[3]"
        tprof app.trc --view $view | grep -q 'cpu-clock.*page-faults.*cycles'
        contains "$(tprof app.trc --view $view --format tsv 2>/dev/null | head -1)" "cycles:self"
    done
}

@test "--sort-event orders and limits by any event" {
    equal "$(rows '.function, .self[1]' app.trc --view functions --sort-event page-faults --top 2)" "walk 3; solve 1"
    equal "$(rows '.function' app.trc --view functions --sort-event PAGE-FAULTS -l 50%)" "walk"
    run -2 tprof app.trc --sort-event page-fault
    contains "$output" "did you mean 'page-faults'"
}

@test "a multiplexed event is scaled and flagged, and losses are counted" {
    sketch busy <<END
event|cycles|1000|25
run|busy|host
$(sketch_program)
thread|1|1|app|app
samples|10|0|app:0x200
lost|0|7
lost|1|2
END
    equal "$(query '.events[0] | "\(.samples) \(.weight) \(.multiplexed) \(.lost) \(.throttled)"' busy.trc)" \
        "10 40000 true 7 2"
    contains "$(tprof busy.trc --view functions)" "scaled from 25.0% of the time), 7 lost, 2 throttled"
    run --separate-stderr tprof busy.trc --format csv
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" "7 samples of cycles were lost"
}

@test "--time, -p and -P choose samples; --function and --module choose rows" {
    equal "$(query '.events[0].samples' app.trc --time 1,2)" 28
    equal "$(query '.events[0].samples' app.trc --time ,1500ms)" 52
    equal "$(query '.events[0].samples' app.trc --time 1.5,)" 48
    equal "$(query '.events[0].samples' app.trc -p helper)" 20
    equal "$(query '.events[0].samples' app.trc -P 5-15)" 80
    equal "$(query '.events[0].samples' app.trc --module libm)" 100
    equal "$(rows '.function' app.trc --view functions --module libm)" "null; sqrt"
    equal "$(rows '.function' app.trc --view functions --function 's*' --module app)" "solve"
    equal "$(rows '.start' app.trc --view functions --function 0x230 --module libm)" "0x200"
    equal "$(rows '.tid, .self[0], .total[0]' app.trc --view threads --function dot)" "10 30 30; 11 0 10"
}

@test "a filter that matches nothing says so, and suggests the nearest" {
    contains "$(query '.warnings[]' app.trc --view functions --function slove)" "did you mean 'solve'"
    contains "$(query '.warnings[]' app.trc --module libn.so.6)" "did you mean 'libm.so.6'"
    contains "$(query '.warnings[]' app.trc -p helpr)" "did you mean 'helper'"
    contains "$(query '.warnings[]' app.trc -P 11)" "the sampled pids are: 10, 20"
    contains "$(query '.warnings[]' app.trc --rank 1)" "the ranks are: none"
    contains "$(query '.warnings[]' app.trc --time 9,10)" "the run lasted 2.500 seconds"
    contains "$(tprof app.trc --view functions --time 9,10)" "No sample passes the filters"
    contains "$(tprof app.trc --view functions -l 99)" "No row reaches the limit of 99%"
}

@test "unresolved gives each range its reason and its fix" {
    sketch dark <<'END'
event|cpu-clock|1000
run|dark|host
module|/a/stripped|user|stripped
module|/a/lost|shared|not-found
module|/a/rebuilt|shared|identity-differs
module|[kernel]|kernel|kallsyms-hidden
module|[generated]|generated|absent
module|/a/late|shared|absent
thread|7|7|app|app
samples|5|0|stripped:0x100
samples|4|0|stripped:0x180
samples|8|0|stripped:0x9000
samples|7|0|lost:0x100
samples|6|0|rebuilt:0x100
samples|5|0|[kernel]:0x100
samples|4|0|[generated]:0x100
samples|3|0|late:0x100
samples|2|0|0xdead
END
    equal "$(rows '.reason, .self[0]' dark.trc --view unresolved)" \
        "stripped 9; stripped 8; not-found 7; identity-differs 6; kallsyms-hidden 5; generated 4; no-snapshot 3; no-mapping 2"
    equal "$(rows '.start, .end' dark.trc --view unresolved --top 1)" "0x100 0x181"
    fixes=$(query '.rows[].fix' dark.trc --view unresolved)
    [[ $fixes == *"tprof -S DIR dark.trc"*"sudo gensyms -t dark.trc"*"tprof --jit FILE@7 dark.trc"*"gensyms -t dark.trc"* ]]
    contains "$(tprof dark.trc --view modules)" "no names (not-found: "
    contains "$(tprof app.trc --view unresolved -u)" "has a name"
}

@test "a snapshot of another build names nothing, and the report gives both identities" {
    for build in old new; do
        sketch $build <<END
event|cpu-clock|1000
run|$build|host
module|/bin/app|user||$build
function|in_$build|0x100|0x10
thread|1|1|app|app
samples|1|0|app:0x100
END
    done
    mv new.syms old.syms
    equal "$(rows '.function' old.trc --view functions)" null
    equal "$(rows '.reason, .detail' old.trc --view unresolved)" \
        "identity-differs the trace has build id 6f6c64, but the snapshot has build id 6e6577"
}

@test "generated code has the name of the sample's moment, in callers too" {
    sketch jit <<'END'
event|cpu-clock|1000
run|jit|host|||stacks
module|/bin/app|user
function|helper|0x100|0x10
module|[generated]|generated
function|early|0x1000|0x100||0|1000
function|late.cold|0x1000|0x100||1000|2000
thread|1|1|app|app
at|500
samples|3|0|app:0x100|[generated]:0x1010
at|1000
samples|2|0|app:0x100|[generated]:0x1010
at|2000
samples|1|0|app:0x100|[generated]:0x1010
END
    equal "$(rows '.function, .total[0]' jit.trc --view functions)" "helper 6; early 3; late.cold 2; null 1"
}

@test "ranks: time, spread and the slowest, weighed across rates" {
    sketch_rank job 0 4 10000000 10 4
    sketch_rank job 1 4 10000000 10 0
    sketch_rank job 2 4 1000000 100 40
    sketch_rank job 3 4 10000000 50 4
    equal "$(rows '.rank, .host, .self[0]' job --view ranks)" "3 node1 54; 0 node0 14; 2 node1 140; 1 node0 10"
    spread='.ranks | .min, .mean, .max, .min_seconds, .mean_seconds, .max_seconds, .max_rank, .imbalance'
    equal "$(rows "$spread" job --view functions --top 1)" "10 42.5 100 0.1 0.2 0.5 3 150"
    equal "$(rows "$spread" job --view lines --function walk)" "0 12 40 0 0.03 0.04 0 33.3333333333"
    equal "$(rows '.ranks.max_rank' job --view modules)" 3
    equal "$(rows '.rank' job --view ranks --rank 0,2-3)" "3; 0; 2"
    equal "$(query '.warnings | length' job)" 0
}

@test "damaged and missing ranks are named, and the others reported" {
    for rank in 0 1 4; do sketch_rank job $rank 6 1000 5 0; done
    echo junk >job/rank1.trc
    equal "$(rows '.rank' job --view ranks)" "0; 4"
    warnings=$(query '.warnings[]' job)
    contains "$warnings" "job/rank1.trc"
    contains "$warnings" "ranks 1-3, 5 are missing, of a job of 6"
}

@test "a run given twice counts once, from its fuller copy" {
    sketch_rank job 0 1 1000 5 0
    mv job/rank0.trc short.trc
    sketch_rank job 0 1 1000 5 3
    cat short.trc job/rank0.trc short.trc >joined.trc
    for inputs in "short.trc job" "job short.trc" "joined.trc job/rank0.syms" "job job app.trc -p app --rank 0"; do
        # shellcheck disable=SC2086 # several words
        equal "$(rows '.function, .self[0]' $inputs --view functions)" "solve 5; walk 3"
    done
    contains "$(query '.warnings[]' short.trc job)" "counts once"
}

@test "one trace out of a job's folder finds its host's snapshot" {
    sketch_rank job 0 2 1000 5 0
    mv job/rank0.trc job/node0-rank0-12-abcdef.trc
    mv job/rank0.syms job/node0.syms
    equal "$(rows .function job/node0-rank0-12-abcdef.trc --view functions)" solve
}
