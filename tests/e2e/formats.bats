#!/usr/bin/env bats
# The two formats: files of every released version, and readers made from the documentation alone.

load common

GOLDEN=$ROOT/tests/golden/v1

# agree FILE...: tprof --dump and the independent reader print the same.
agree() {
    local file
    for file; do
        tprof --dump "$file" >dumped 2>warnings
        /usr/bin/python3 -B "$ROOT/tests/readers/${file##*.}.py" "$file" >independent
        echo "$file"
        [ -s dumped ]
        equal "$(cat warnings)" ""
        cmp dumped independent
    done
}

@test "files of version 1 open whole" {
    local sum lines file
    while read -r sum lines file; do
        tprof --dump "$GOLDEN/$file" >dumped
        equal "$(sha256sum <dumped | cut -c1-64) $(wc -l <dumped) $file" "$sum $lines $file"
    done <"$GOLDEN/dumps"
    for file in run stacks merged; do
        query ".rows[] | [\"$file\", .function, .module, .path, .line, .self[], .total[]] | @tsv" \
            "$GOLDEN/$file.trc" --view lines
    done >lines.tsv
    diff <(sort lines.tsv) <(sort "$GOLDEN/lines.tsv")
}

@test "CSV and TSV gain columns only on the right" {
    local arguments headings now
    cd "$GOLDEN"
    while IFS='|' read -r arguments headings; do
        # shellcheck disable=SC2086
        now=$(tprof $arguments --format csv 2>/dev/null | head -1),
        equal "$arguments: ${now:0:${#headings}+1}" "$arguments: $headings,"
    done <columns
}

@test "the independent readers agree on every golden file" {
    need_readers
    mapfile -t files < <(find "$ROOT/tests/golden" -name '*.trc' -o -name '*.syms')
    agree "${files[@]}"
}

@test "the independent readers agree on long, joined and merged files" {
    need_readers
    synthesize long samples=20000 frequency=100 depth=8 functions=5000 threads=3 generated=50
    synthesize job ranks=3 samples=500 depth=4 generated=5
    tprof job --format trc -o merged.trc
    cat long.trc merged.trc >joined.trc
    cat long.syms job/job.syms >joined.syms
    agree joined.trc joined.syms
    between 3 "$(tprof --dump long.trc | grep -c '^run ')" 5
}

@test "the independent readers agree on labels and on every kind of event" {
    need_readers
    synthesize plain samples=10
    synthesize labelled samples=13000 frequency=5000 labels=12500
    for kind in 2 3 4; do
        synthesize "kind$kind" samples=50 depth=3 labels=3 kind=$kind seed=$kind
    done
    tprof plain.trc kind2.trc --format trc -o merged.trc
    agree labelled.trc kind?.trc merged.trc
    equal "$(tprof --dump labelled.trc | grep -c '^run ')" 2
    equal "$(tprof --dump kind4.trc | grep -c '^label ')" 6
    equal "$(tprof --dump merged.trc | grep -c '^event .* kind=2 unit=1$')" 1
}

@test "the independent readers agree on a fresh recording" {
    need_readers
    need_perf_events
    compile $'r"y\\es \xff' ryes.c
    tcollect -g -o run.trc -- $'./r"y\\es \xff' 0.2
    gensyms -t run.trc --source
    agree run.trc run.syms
}

@test "both files stream through pipes" {
    equal "$(query '.rows[0].function' <(cat "$GOLDEN/run.trc") "$GOLDEN/run.syms" --view functions)" sum
    # shellcheck disable=SC2002
    equal "$(cat "$GOLDEN/run.trc" | query '.rows[0].function' - "$GOLDEN/run.syms" --view functions)" sum
    equal "$(query '.rows[0].function' "$GOLDEN/merged.trc" <(cat "$GOLDEN/run.syms") --view functions)" "second kernel"
}
