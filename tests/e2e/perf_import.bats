#!/usr/bin/env bats
# tcollect --from-perf.

load common
load stack_checks

make_perf_data() {
    need python3
    python3 "$BATS_TEST_DIRNAME/make_perf_data.py" "$@" >perf.data
}

# perf_record OPTION... -- COMMAND...: leaves perf's cache of binaries alone.
perf_record() {
    need perf
    need_perf_events
    perf record -q -N --no-bpf-event -e cpu-clock "$@"
}

import() {
    tcollect --from-perf "${INPUT:-perf.data}" -o run.trc "$@" && gensyms -t run.trc
}

# One line for each event and module that has samples.
module_counts() {
    # shellcheck disable=SC2016
    query '.events as $events | .rows[] as $row | $row.self | to_entries[] | select(.value > 0) |
        [$events[.key].name, $row.module // "[unknown]", .value] | @tsv' run.trc --view modules |
        awk -F '\t' '{ count[$1 " " $2] += $3 } END { for (key in count) print key, count[key] }' |
        LC_ALL=C sort
}

is_the_made_recording() {
    equal "$(module_counts)" "cycles [kernel] 1
cycles first 3
cycles second 2
page-faults second 1"
    equal "$(query '.rows[] | select(.module == "libx.so") | .total[0]' run.trc --view modules)" 3
}

# Each function of ./app has exactly the samples that perf gives it.
agrees_with_perf() {
    local theirs
    theirs=$(perf script -i perf.data -G -F ip,sym,dso |
        awk '$NF ~ /\/app\)$/ && $2 ~ /^[a-z_]+$/ { print $2 }' | LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }')
    contains "$theirs" compare
    equal "$(query '.rows[] | select(.module == "app" and .self[0] > 0 and (.function // "" | test("^[a-z_]+$"))) |
        "\(.function) \(.self[0])"' run.trc --view functions --no-inline | LC_ALL=C sort)" "$theirs"
    equal "$(query '.events[0].samples' run.trc)" "$(perf script -i perf.data -G -F ip | wc -l)"
}

# agrees_on_modules FILE: each event has exactly the samples in each module that perf gives it.
agrees_on_modules() {
    rm -f run.syms
    INPUT=$1 import
    equal "$(module_counts)" "$(perf script -f -i "$1" -G -F event,ip,dso | awk '
        { sub(/:$/, "", $1); sub(/^[^(]*\(/, "", $NF); sub(/\)$/, "", $NF); sub(/.*\//, "", $NF) }
        { sub(/kernel.kallsyms/, "kernel", $NF); count[$1 " " $NF]++ }
        END { for (key in count) print key, count[key] }' | LC_ALL=C sort)"
}

@test "recordings give perf's count for each event and module" {
    compile app stack_shapes.c -pthread
    local file work=(sh -c './app qsort,vdso,thread 0.03 & ls -lR /usr/include >/dev/null; wait')
    perf_record -e page-faults -o events.data -- "${work[@]}"
    perf_record -g -e task-clock -e minor-faults -o chains.data -- "${work[@]}"
    perf_record -e page-faults -o - -- "${work[@]}" >piped.data
    perf_record -e page-faults/period=1/ -m 1 -o small-buffer.data -- "${work[@]}"
    # TPROF_PERF_DATA may name a folder with more, such as those of other machines.
    for file in *.data ${TPROF_PERF_DATA:+"$TPROF_PERF_DATA"/*.data}; do
        echo "$file"
        agrees_on_modules "$file"
        [ -n "$(module_counts)" ]
    done
}

@test "a fresh recording gives exactly perf's count for each function" {
    compile app stack_shapes.c -pthread
    for options in "" "-z -g" "-B"; do
        # shellcheck disable=SC2086
        perf_record -F 5000 $options -- sh -c './app qsort,alloca 0.05 & ./app qsort,thread 0.05; wait'
        import
        agrees_with_perf
    done
}

@test "pipe mode and a file through a pipe read the same" {
    need perf
    compile app stack_shapes.c -pthread
    perf_record -F 5000 -z -o - -- ./app qsort 0.1 | tee perf.data | INPUT=- import
    agrees_with_perf
    perf_record -F 5000 -- ./app qsort 0.1
    INPUT=- import < <(cat perf.data)
    agrees_with_perf
}

@test "either byte order, either mode and the oldest layout read alike, in time order" {
    need zstd
    for order in "" --big-endian; do
        for mode in "" --pipe --old "--old --pipe" --compressed "--compressed --pipe"; do
            # shellcheck disable=SC2086
            make_perf_data $order $mode
            import
            is_the_made_recording
            contains "$(tprof --dump run.trc)" 0102030405060708090a0b0c0d0e0f10
            lacks "$(tprof --dump run.trc)" 0e0f1000
        done
    done
}

@test "lost samples are counted once" {
    make_perf_data --lost
    import
    equal "$(query '.events[0].lost' run.trc)" 42
}

@test "what cannot be carried over is named, then and in every report" {
    make_perf_data --branches
    run -0 import
    contains "$output" "branch stacks"
    contains "$(query '.warnings[]' run.trc)" "branch stacks"
    is_the_made_recording
}

@test "stack copies are unwound with the matching binary, wherever it is" {
    compile app stack_shapes.c -pthread -fomit-frame-pointer
    perf_record -z --buildid-mmap --call-graph dwarf -- ./app qsort 0.3
    import
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc
    mkdir -p build/deep "root/real" "root${PWD%/*}"
    cp app build/deep/renamed
    mv app root/real/
    ln -s /real "root$PWD"
    compile app stack_shapes.c -pthread -O1
    run -0 import
    contains "$output" "stacks are cut at $PWD/app"
    between 0 "$(stack_share ';main;outer' run.trc)" 0
    import -S build
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc -S build
    import --sysroot root
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc -S build
}

@test "with no build ids, this host's files are used and reported as unverified" {
    compile app stack_shapes.c -pthread
    perf_record -B --call-graph dwarf -- ./app qsort 0.2
    import
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc
    contains "$(tprof run.trc 2>&1)" unverified
    mkdir old
    cp app old/
    compile new stack_shapes.c -pthread -O1
    mv new app
    run -0 tcollect --from-perf perf.data -o run.trc
    contains "$output" "$PWD/app has changed since it was recorded"
    gensyms -t run.trc
    between 0 "$(stack_share ';(compare|main)[; ]' run.trc)" 0
    import -S old
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc -S old
}

@test "another host's files are used by path only when the user names them" {
    need python3
    compile app stack_shapes.c -pthread
    perf_record -B --call-graph dwarf -- ./app qsort 0.2
    python3 - "$(uname -n)" <<'END'
import sys
name, data = sys.argv[1].encode(), open("perf.data", "rb").read()
open("perf.data", "wb").write(data.replace(b"\0\0" + name + b"\0", b"\0\0" + b"~" * len(name) + b"\0"))
END
    import
    between 0 "$(stack_share 'compare|in_qsort' run.trc)" 0
    import --sysroot /
    reaches_entry compare 'outer;in_qsort;.*;compare[; ]' run.trc --sysroot /
}

@test "a recording that is unfinished or cut short gives what it has, with a warning" {
    make_perf_data --unfinished
    run -0 import
    contains "$output" "perf did not finish"
    is_the_made_recording
    truncate -s -20 perf.data
    run -0 import
    contains "$output" "it is cut short at byte"
    equal "$(query '.events[0].samples' run.trc)" 5
}

@test "bad input is named, and replaces nothing" {
    echo precious >run.trc
    refused() {
        run -1 tcollect --from-perf "$1" -o run.trc
        contains "$output" "$2"
        equal "$(cat run.trc)" precious
    }
    : >empty
    refused empty "it is empty"
    refused absent "No such file"
    refused "$BATS_TEST_FILENAME" "not a perf.data file"
    refused . "it is a directory"
    make_perf_data
    head -c 150 perf.data >short
    refused short "cannot read the list of events"
}

@test "a compression bomb is given up on" {
    need zstd
    make_perf_data --bomb
    run -0 import
    contains "$output" "expand beyond belief"
    is_the_made_recording
}

@test "the names that simpleperf put in a recording are used, in both of its layouts" {
    for version in 1 2; do
        python3 "$BATS_TEST_DIRNAME/make_perf_data.py" --simpleperf $version >perf.data
        tcollect -q --from-perf perf.data -o v$version.trc
        gensyms -q -t v$version.trc
        equal "$(query '[.rows[] | select(.function) | "\(.function) \(.total[0])"] | sort | join(", ")' \
            v$version.trc --view functions)" "app::first() 3, caller 3, schedule 1"
    done
}

@test "the kinds of core of a hybrid CPU are one event, which only x86 makes precise" {
    for machine in x86_64 aarch64; do
        python3 "$BATS_TEST_DIRNAME/make_perf_data.py" --hybrid --machine $machine >perf.data
        tcollect -q --from-perf perf.data -o $machine.trc
    done
    local events='[.events[] | "\(.name) \(.samples) \(.precise)"] | join(", ")'
    equal "$(query "$events" x86_64.trc)" "cycles:P 7 true"
    equal "$(query "$events" aarch64.trc)" "cycles:P 7 false"
}

@test "deferred call chains are joined with their samples, and a missing one is counted" {
    python3 "$BATS_TEST_DIRNAME/make_perf_data.py" --deferred >perf.data
    run -0 tcollect --from-perf perf.data -o t.trc
    contains "$output" "1 samples lack their user frames"
    equal "$(query '[.rows[] | select(.module == "first" or .module == "libx.so") | .total[0]] | join(" ")' \
        t.trc --view modules)" "2 2"
}
