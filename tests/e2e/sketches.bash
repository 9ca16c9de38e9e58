# Profiles with exact counts, for the tests of tprof's reports. tests/tools/sketch.c has the syntax.
# shellcheck shell=bash

# The program of most tests: main calls solve, which has dot inlined, and walk, which recurses.
sketch_program() {
    cat <<'END'
module|/bin/app|user
function|main|0x100|0x100
line|0x100|0x10|main|/src/main.c|10
line|0x110|0xf0|main|/src/main.c|11
function|solve|0x200|0x100
line|0x200|0x10|solve|/src/solve.c|20
line|0x210|0x10|solve|/src/solve.c|21|dot|/src/dot.h|5
function|walk|0x300|0x100
line|0x300|0x100|walk|/src/walk.c|30
function|dot|0x400|0x10
line|0x400|0x10|dot|/src/dot.h|5
function|solve.cold|0x500|0x10
line|0x500|0x10|solve|/src/solve.c|29
module|/lib/libm.so.6|shared|stripped
function|sqrt|0x100|0x20
function||0x200|0x40
module|[kernel]|kernel
function|schedule|0x1000|0x100
module|ext4.ko|kmod
function|ext4_read|0x9000|0x100
END
}

# app.trc and app.syms: 100 samples of cpu-clock, 10 ms each, and 4 of page-faults.
sketch_app() {
    sketch app <<END
event|cpu-clock|10000000
event|page-faults|10
event|cycles|1000
run|one|card0|||stacks
$(sketch_program)
thread|10|10|app|app
at|100|0
samples|20|0|app:0x200|app:0x110
samples|30|0|app:0x210|app:0x110
samples|2|0|app:0x500|app:0x110
samples|1|1|app:0x200|app:0x110
thread|10|11|app|worker
at|1500|1
samples|18|0|app:0x310|app:0x320|app:0x320|app:0x120
samples|10|0|libm:0x104|app:0x220|app:0x110
samples|3|1|app:0x310|app:0x120
thread|20|20|helper|helper
at|2500|1
samples|7|0|libm:0x210|cut
samples|5|0|libm:0x220|cut
samples|5|0|[kernel]:0x1010|app:0x120
samples|3|0|ext4:0x9010|app:0x120
END
}

# sketch_rank FOLDER RANK RANKS PERIOD SOLVE WALK: one rank with that many samples in each function.
sketch_rank() {
    mkdir -p "$1"
    sketch "$1/rank$2" <<END
event|cpu-clock|$4
run|$1-$2|node$(($2 / 2))|$2|$3
$(sketch_program)
thread|10|10|app|app
samples|$5|0|app:0x200
samples|$6|0|app:0x300
END
}

# rows FIELDS TPROF-ARGUMENT...: those fields of every row, as "a b; c d".
rows() {
    query "[.rows[] | [$1] | map(tostring) | join(\" \")] | join(\"; \")" "${@:2}"
}

# Reads text with each run of blanks as one.
squeeze() {
    tr -s ' ' | sed 's/^ //'
}
