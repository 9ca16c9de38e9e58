#!/usr/bin/env bats
# The exports, each read by its real consumer and compared with the JSON.
# shellcheck disable=SC2016,SC2154

load common

# counts FIELD EVENT TPROF-ARGUMENT...: "function count" for each named function that has any.
counts() {
    query ".rows[] | select(.function and .$1[$2] > 0) | \"\(.function) \(.$1[$2])\"" \
        --view functions "${@:3}" | sort
}

pprof() {
    go tool pprof -nodefraction=0 "$@" 2>/dev/null
}

# pprof_counts COLUMN PPROF-ARGUMENT...: the same from pprof's flat (1) or cum (4) column.
pprof_counts() {
    pprof -top "${@:2}" | awk -v column="$1" \
        '$2 ~ /%$/ && $column > 0 && $6 !~ /^\[/ && $1 != "flat" { print $6, $column }' | sort
}

# annotated FILE OPTION...: the same from callgrind_annotate, for samples of 1 ms.
annotated() {
    callgrind_annotate --threshold=100 --auto=no --show-percs=no --show=cpu_clock "${@:2}" "$1" |
        tr -d , | awk '$1 ~ /^[0-9]+$/ && $1 > 0 && $2 ~ /^\/.*:/ {
            sub(/.*:/, "", $2); print $2, $1 / 1e6 }' | sort
}

firefox_tracks() {
    tprof "$@" --format firefox -o profile.json
    /usr/bin/python3 "$ROOT/tests/page/check_firefox.py" profile.json
}

@test "go tool pprof shows the same self and total for each function and event" {
    need go
    shop_trace shop
    tprof shop.trc --format pprof -o shop.pb.gz
    equal "$(pprof_counts 1 -sample_index=cpu-clock-samples shop.pb.gz)" "$(counts self 0 shop.trc)"
    equal "$(pprof_counts 4 -sample_index=cpu-clock-samples shop.pb.gz)" "$(counts total 0 shop.trc)"
    equal "$(pprof_counts 1 -sample_index=page-faults-samples shop.pb.gz)" "$(counts self 1 shop.trc)"
    contains "$(pprof -top shop.pb.gz)" "Total samples = 4000ms"
    contains "$(pprof -top shop.pb.gz)" "next_byte (inline)"
    contains "$(pprof -comments shop.pb.gz)" "lost"
}

@test "go tool pprof selects by thread and rank" {
    need go
    shop_trace job ranks=3 samples=300
    tprof job.trc --format pprof -o job.pb.gz
    equal "$(pprof_counts 1 -sample_index=0 -tagfocus='rank=^2$' job.pb.gz)" \
        "$(counts self 0 job.trc --rank 2)"
    contains "$(pprof -tags job.pb.gz)" worker
}

@test "go tool pprof shows a real program's inlines and lines, without the program" {
    need go
    compile real page_workload.c
    record real -g -- ./real
    rm real
    tprof real.trc --format pprof -o real.pb.gz
    contains "$(pprof -top real.pb.gz)" "mix (inline)"
    equal "$(pprof -top -lines -sample_index=samples real.pb.gz |
        awk '/page_workload.c/ && $1 > 0 { print $6, $7, $1 }' | sort)" \
        "$(query '.rows[] | select(.self[0] > 0 and (.path // "" | endswith("page_workload.c"))) |
            "\(.function) \(.path):\(.line) \(.self[0])"' real.trc --view lines | sort)"
}

@test "pprof's bytes are not written to a terminal" {
    need script
    shop_trace shop
    run ! script -qec "tprof shop.trc --format pprof" /dev/null
    contains "$output" "is binary"
    tprof shop.trc --format pprof | gzip -t
}

@test "callgrind_annotate shows the same self and total, with recursion counted once" {
    need callgrind_annotate
    shop_trace shop
    tprof shop.trc --format callgrind -o callgrind.out
    equal "$(annotated callgrind.out)" "$(counts self 0 shop.trc)"
    equal "$(annotated callgrind.out --inclusive=yes)" "$(counts total 0 shop.trc)"
    run --separate-stderr callgrind_annotate --auto=no callgrind.out
    equal "$stderr" ""
    contains "$output" "4,000,000,000"
    contains "$output" "page_faults"
}

@test "callgrind_annotate puts the costs on the lines of the source" {
    need callgrind_annotate
    compile real page_workload.c
    record real -- ./real
    tprof real.trc --format callgrind -o callgrind.out
    line=$(query '.rows[0].line' real.trc --view lines)
    cost=$(callgrind_annotate --show-percs=no callgrind.out | tr -d , |
        grep -F -- "$(sed -n "${line}p" "$PROGRAMS/page_workload.c")" | awk '{ print $1 }')
    total=$(awk '/^summary:/ { print $2 }' callgrind.out)
    expected=$(tprof real.trc --view lines --format emacs | head -1 | sed 's/.*://')
    between -0.1 "$(awk "BEGIN { print 100 * $cost / $total - $expected }")" 0.1
}

@test "folded stacks add up to each function's count" {
    shop_trace shop
    tprof shop.trc --format folded >shop.folded
    equal "$(awk -F';' '$NF !~ /^\[/ { split($NF, last, " "); sum[last[1]] += last[2] }
        END { for (name in sum) print name, sum[name] }' shop.folded | sort)" \
        "$(counts self 0 shop.trc)"
    equal "$(awk '{ sum += $NF } END { print sum }' shop.folded)" 4000
    equal "$(sed 's/ [0-9]*$//' shop.folded | sort | uniq -d)" ""
    grep -q '^shop;main;parse;scan;next_byte [0-9]*$' shop.folded
    grep -q '^shop;\[cut short\];scan [0-9]*$' shop.folded
}

@test "folded stacks follow --sort-event, -t, --no-inline and the filters" {
    shop_trace shop
    sum() { tprof shop.trc --format folded "$@" | awk '{ sum += $NF } END { print sum }'; }
    equal "$(sum --sort-event page-faults)" "$(query '.events[1].samples' shop.trc)"
    equal "$(sum --time 1,2)" 1000
    equal "draw $(sum --function draw)" "$(counts total 0 shop.trc | grep '^draw ')"
    contains "$(tprof shop.trc --format folded -t)" "worker-100/102;main;"
    lacks "$(tprof shop.trc --format folded --no-inline)" next_byte
}

@test "samples of different periods are weighed, and folded output says so" {
    shop_trace uneven uneven=1
    draws=$(counts self 0 uneven.trc | awk '$1 == "draw" { print $2 }')
    run --separate-stderr tprof uneven.trc --format folded
    contains "$output" "shop;main;render;draw $((draws * 2))000000"
    contains "$stderr" nanoseconds
    equal "$(firefox_tracks uneven.trc | jq '[.[].self.draw // 0] | add')" $((draws * 2))
}

@test "the Firefox Profiler's file fits its description, with a track for each thread and event" {
    shop_trace shop
    tracks=$(firefox_tracks shop.trc)
    equal "$(jq length <<<"$tracks")" 6
    equal "$(jq -r '[.[] | select(.name | endswith("(cpu-clock)")) | .self | to_entries[]] |
        group_by(.key)[] | "\(.[0].key) \(map(.value) | add)"' <<<"$tracks" | grep -v '^\[' | sort)" \
        "$(counts self 0 shop.trc)"
    equal "$(jq -c '.threads[0].samples.time[0:3] | map(. + 0)' profile.json)" "[0,3,6]"
}

@test "a merged job exports to the Firefox Profiler with all its samples" {
    shop_trace job ranks=3 samples=300
    tprof job.trc --format trc -o merged.trc
    equal "$(firefox_tracks merged.trc job.syms |
        jq '[.[] | select(.name | endswith("(cpu-clock)")) | .self[]] | add')" 1200
    equal "$(jq '[.threads[].pid] | unique | length' profile.json)" 3
}

@test "every export and the page warn of lost and unnamed samples" {
    shop_trace shop
    for format in pprof callgrind folded firefox html; do
        run -0 --separate-stderr tprof shop.trc --format "$format" -o out
        contains "$stderr" lost
        contains "$stderr" "have no name"
    done
}

@test "an empty profile exports as empty, or says why it cannot" {
    shop_trace empty samples=0
    equal "$(tprof empty.trc --format folded)" ""
    tprof empty.trc --format pprof | gzip -t
    contains "$(tprof empty.trc --format callgrind)" "summary: 0 0"
    run -1 tprof empty.trc --format firefox -o empty.json
    contains "$output" "no samples"
    [ ! -e empty.json ]
}

@test "hostile names stay one frame each in folded stacks" {
    shop_trace plain
    shop_trace hostile hostile=1
    shape() { tprof "$1" --format folded | awk -F';' '{ n = NF; sub(/.* /, ""); print n, $0 }' | sort; }
    equal "$(shape hostile.trc)" "$(shape plain.trc)"
    tprof hostile.trc --format folded >hostile.folded
    contains "$(cat hostile.folded)" ';esc\x1b[31m\x09tab\x3bsemi\x0afn=(9) line;bad\xff\xfeutf8 café;'
    contains "$(cat hostile.folded)" ';(7) ends in\x2012 '
}

@test "hostile names reach the other viewers as printable text" {
    need go callgrind_annotate
    shop_trace hostile hostile=1
    tprof hostile.trc --format pprof -o hostile.pb.gz
    tprof hostile.trc --format callgrind -o callgrind.out
    pprof -top hostile.pb.gz >pprof.txt
    pprof -tags hostile.pb.gz >>pprof.txt
    callgrind_annotate --inclusive=yes --threshold=100 --auto=no callgrind.out >callgrind.txt 2>errors
    equal "$(cat errors)" ""
    firefox_tracks hostile.trc | jq -r '.[] | .name, (.self | keys[])' >firefox.txt
    for shown in pprof.txt callgrind.txt firefox.txt; do
        contains "$(cat "$shown")" '(7) ends in 12'
        contains "$(cat "$shown")" 'bad\xff\xfeutf8 café'
        iconv -f UTF-8 -t UTF-8 "$shown" >/dev/null
    done
    run -1 grep -c $'\033' pprof.txt callgrind.txt
}
