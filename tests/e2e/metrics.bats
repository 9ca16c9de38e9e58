#!/usr/bin/env bats
# --metric: columns computed from events' weights.

load common
load sketches

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sketch app <<END
event|cycles|1000
event|instructions|500
event|cache-misses|10
event|cache-references|100
run|one|card0|||stacks
$(sketch_program)
thread|10|10|app|app
samples|300|0|app:0x200|app:0x110
samples|200|1|app:0x200|app:0x110
samples|100|0|app:0x310|app:0x110
samples|400|1|app:0x310|app:0x110
samples|50|2|app:0x310|app:0x110
samples|20|3|app:0x310|app:0x110
samples|3|0|libm:0x104|app:0x110
samples|2|1|libm:0x104|app:0x110
END
}

# metric FUNCTION FIELD METRIC
metric() {
    query ".rows[] | select(.function == \"$1\") | .\"$2\"" app.trc --view functions --metric "$3"
}

@test "a metric divides weights, and is blank on too few samples" {
    equal "$(metric solve cpi cpi=cycles/instructions)" 3
    equal "$(metric walk cpi cpi)" 0.5
    equal "$(metric sqrt cpi cpi)" null
    equal "$(metric main cpi cpi)" null
    between 1.338 "$(metric main cpi_total cpi)" 1.34
    equal "$(metric walk cache-miss-rate cache-miss-rate)" 0.25
    equal "$(metric walk x ' x = 100 * (cycles - "cache-misses" * 2) / -instructions')" -49.5
    equal "$(metric walk x 'x=cycles/(instructions-instructions)')" null
}

@test "every view with counts has the column, in text and TSV too" {
    for view in functions modules lines threads processes tree; do
        contains "$(tprof app.trc --view "$view" --metric cpi --format tsv | head -1)" cpi
        contains "$(tprof app.trc --view "$view" --metric cpi)" cpi
    done
    contains "$(tprof app.trc --view functions --metric cpi | grep solve)" " 3.00 "
}

@test "a bad expression is a usage error that points at the place" {
    run -2 tprof app.trc --view functions --metric 'x=cycles/*2'
    contains "$output" "at column 10: x=cycles/>>>*2"
    run -2 tprof app.trc --view functions --metric 'x=(cycles'
    contains "$output" "')' is missing"
    run -2 tprof app.trc --view functions --metric 'x=cycles/instrutions'
    contains "$output" "no event 'instrutions'"
    run -2 tprof app.trc --view functions --metric fastness
    contains "$output" "one of cpi"
    run -2 tprof app.trc --view functions --metric "x=$(printf '(%.0s' {1..200})cycles"
    contains "$output" "nested too deeply"
}
