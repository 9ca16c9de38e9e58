#!/usr/bin/env bats
# Each sample goes to the code of its moment, and what would vanish is saved in the trace.
# shellcheck disable=SC2016

load common
load collector

# generated_samples TRACE
generated_samples() {
    query '[.rows[] | select(.kind == "generated") | .self[0]] | add // 0' "$1" --view modules
}

@test "processes that exit before the snapshot are all named" {
    record t -- sh -c 'for i in 1 2 3 4 5 6 7 8; do ./work spin 0.05; done'
    equal "$(query '[.rows[] | select(.command == "work")] | length' t.trc --view processes)" 8
    between 330 "$(samples_in busy t.trc)" 470
}

@test "after an exec at the same addresses, each sample goes to the program of its moment" {
    workload one -DBUSY=in_one -no-pie
    workload two -DBUSY=in_two -no-pie
    record t -- ./one exec ./two spin 0.2
    between 70 "$(samples_in in_one t.trc)" 130
    between 160 "$(samples_in in_two t.trc)" 240
}

@test "after dlclose, another library and then generated code take the address" {
    workload a.so -DBUSY=in_a -shared -fPIC -Wl,-z,max-page-size=4096
    workload b.so -DBUSY=in_b -shared -fPIC -Wl,-z,max-page-size=4096
    record t -- ./work plugins ./a.so in_a ./b.so in_b >addresses
    equal "$(uniq addresses | wc -l)" 1
    between 70 "$(samples_in in_a t.trc)" 130
    between 70 "$(samples_in in_b t.trc)" 130
    between 70 "$(generated_samples t.trc)" 130
}

@test "a program that is replaced while it runs, or deleted afterwards, keeps its names" {
    for flag in -Wl,--build-id -Wl,--build-id=none; do
        rm -f ready go
        workload app -DBUSY=old_name $flag
        workload new -DBUSY=new_name $flag
        record t -- sh -c './app spin 0.1 go & until [ -e ready ]; do sleep 0.01; done
            sleep 0.1; mv new app; touch go; wait; ./app spin 0.2; rm app'
        between 70 "$(samples_in old_name t.trc)" 130
        between 160 "$(samples_in new_name t.trc)" 240
    done
}

@test "a program that is overwritten in place never lends its names to its predecessor" {
    workload app -DBUSY=old_name -Wl,--build-id=none
    workload new -DBUSY=new_name -Wl,--build-id=none
    record t -- sh -c './app spin 0.1; sleep 0.1; cat new >app; ./app spin 0.2'
    between 160 "$(samples_in new_name t.trc)" 240
}

@test "-p saves a program that was deleted before the collector came" {
    ./work spin 0.1 go 3>&- &
    started $!
    wait_for test -e ready
    rm work
    tcollect -p $! -o t.trc -- sh -c "touch go; while [ -e /proc/$!/exe ]; do sleep 0.05; done"
    gensyms -t t.trc
    between 70 "$(samples_in busy t.trc)" 130
}

@test "files that are still there are not saved, and --no-code and --save-limit keep the rest out" {
    tcollect -o kept.trc -- ./work spin
    lacks "$(dumped file kept.trc | cut -c-300)" /work
    cp work app
    tcollect --no-code -o bare.trc -- sh -c './app generated; rm app'
    equal "$(dumped page bare.trc)" ""
    lacks "$(dumped file bare.trc)" "kind=0"
    cp work app
    run -0 tcollect --save-limit 10k -o small.trc -- sh -c './app spin; rm app'
    contains "$output" "/app was not saved in full; raise --save-limit"
}

@test "a process in a container gets its own files, and its perf map under the inner pid" {
    need_namespaces
    workload inner -DBUSY=contained -Wl,--build-id=none
    mkdir box
    cp work box/app
    record t -- unshare -Urmpf --mount-proc sh -ec '
        exec 7<inner; mount -t tmpfs none box; cat <&7 >box/app; chmod +x box/app; cd box
        mount --no-canonicalize -t tmpfs none /tmp; ./app spin; ./app generated; :'
    between 70 "$(samples_in contained t.trc)" 130
    equal "$(samples_in busy t.trc)" 0
    between 70 "$(samples_in 'first piece' t.trc)" 130
}

@test "generated code is saved before its first sample, and again only when it changes" {
    record t -- ./work generated
    equal "$(dumped page t.trc | wc -l)" 2
    between 70 "$(samples_in 'first piece' t.trc)" 130
    between 70 "$(samples_in 'second piece' t.trc)" 130
    equal "$(tprof --dump t.trc | awk '
        $1 == "module" && /\[generated\]/ { module = $2; sub("index", "module", module) }
        $1 == "mapping" && $3 == module { mapping = $2; sub("index", "mapping", mapping) }
        $1 == "location" && $3 == mapping { sub("index", "location", $2); locations[$2] }
        $1 == "stack" && $4 in locations { sub("index", "stack", $2); stacks[$2] }
        $1 == "page" && !page { page = $3 }
        $1 == "sample" && $6 in stacks { print ($2 == page); exit }')" 1
}

@test "a forked child has its own generated module, with its parent's names" {
    record t -- ./work generated fork
    equal "$(dumped module t.trc | grep -c '\[generated\]')" 2
    between 160 "$(samples_in 'first piece' t.trc)" 240
}

@test "a perf map that is written afresh is saved afresh" {
    tcollect -o t.trc -- sh -c './work rewritten-map go &
        until tprof --dump t.trc 2>/dev/null | grep -q "^file .*kind=1"; do sleep 0.2; done
        touch go; wait; rm /tmp/perf-$!.map'
    gensyms -t t.trc
    between 70 "$(samples_in 'the final name' t.trc)" 130
}

@test "a jitdump is picked up with no flag, and --no-code blanks its code" {
    record with -- ./work jitdump
    record without --no-code -- ./work jitdump
    between 70 "$(samples_in dumped with.trc)" 130
    between 70 "$(samples_in dumped without.trc)" 130
    equal "$(dumped file with.trc | grep -c kind=2) $(dumped file without.trc | grep -c kind=2)" "1 1"
    [ "$(dumped file with.trc | grep 'kind=2 ' | sed 's/.*bytes=//')" != \
        "$(dumped file without.trc | grep 'kind=2 ' | sed 's/.*bytes=//')" ]
}

@test "a perf map that is a link, a FIFO, another user's or an earlier process's is not taken" {
    need_namespaces
    echo '1000 10 secret' >secret
    local plant
    for plant in 'ln -s "$PWD/secret"' mkfifo 'touch -d yesterday'; do
        tcollect -o t.trc -- unshare -Urm sh -ec "exec 7<work; mount -t tmpfs none /tmp
            $plant /tmp/perf-\$\$.map; exec /proc/self/fd/7 memfd"
        lacks "$(dumped file t.trc)" "kind=1"
        between 70 "$(generated_samples t.trc)" 130
    done
    [ "$(id -u)" = 0 ] || return 0
    run -0 tcollect -o t.trc -- unshare -m sh -ec 'exec 7<work; mount -t tmpfs none /tmp
        echo 1000 10 planted >/tmp/perf-$$.map; chown 54321 /tmp/perf-$$.map
        exec /proc/self/fd/7 memfd'
    contains "$output" "belongs neither to the process's owner nor to root"
    lacks "$(dumped file t.trc)" "kind=1"
}

@test "code in a memfd that is mapped twice, and code that mremap moved, is generated code" {
    for mode in memfd mremap; do
        tcollect -o t.trc -- ./work $mode
        between 70 "$(generated_samples t.trc)" 130
        equal "$(dumped page t.trc | wc -l)" 1
    done
}

@test "text that moved to anonymous memory keeps the program's names, also with -p" {
    record t -- ./work anonymous-text 0.1
    between 70 "$(samples_in busy t.trc)" 130
    rm ready
    ./work anonymous-text 0.1 go 3>&- &
    started $!
    wait_for test -e ready
    record p -p $! -- sh -c "touch go; while [ -e /proc/$!/exe ]; do sleep 0.05; done"
    between 70 "$(samples_in busy p.trc)" 130
}

@test "a library that is mapped from inside an archive is named" {
    workload member.so -DBUSY=in_archive -shared -fPIC
    local offset
    offset=$(objdump -h member.so | awk '$2 == "loop" { print $6 }')
    { head -c 4096 /dev/zero && cat member.so && echo trailer; } >bundle.apk
    rm member.so
    record t -- ./work from-file bundle.apk $((0x$offset + 4096))
    between 70 "$(samples_in in_archive t.trc)" 130
}

@test "each rank writes its own file in a directory, with what its launcher says" {
    PMI_RANK=1 PMI_SIZE=4 SLURM_PROCID=0 tcollect -o job/deep/ -- true
    OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=run7 tcollect -o job/deep -- true
    SLURM_PROCID=3 SLURM_NTASKS=4 SLURM_JOB_ID=99 tcollect -o job/deep/ -- true
    cat job/deep/*.trc >all.trc
    equal "$(dumped run all.trc | grep -oE 'job="[^"]*"|ranks?=[0-9]+' | paste -sd' ')" \
        'job="" rank=1 ranks=4 job="run7" rank=2 ranks=4 job="99" rank=3 ranks=4'
    contains "$(ls job/deep)" "$(uname -n)-rank2-"
}

@test "one collector around a launcher tells the ranks apart" {
    tcollect -o t.trc -- sh -c 'for rank in 0 1 2; do PMI_RANK=$rank ./work spin 0.1 & done; wait'
    equal "$(query '[.rows[] | select(.self[0] > 50) | .rank] | sort | join(" ")' t.trc --view ranks)" \
        "0 1 2"
}

# agrees_with_perf COUNT MODULE COMMAND...: the module's share, which is called "*", and those of its
# top functions are perf's. Both watch the same run, so they differ only by sampling error.
agrees_with_perf() {
    perf record -q -N -B --no-bpf-event -e cpu-clock -F 4999 -o perf.data -- \
        tcollect -F 4001 -o t.trc -- "${@:3}" >/dev/null
    gensyms -t t.trc
    perf script -i perf.data -F comm,ip,sym,dso 2>/dev/null | awk -v module="/$2" '
        $1 == "tcollect" { next }
        { total++ }
        index($NF, module) { count["*"]++; sub(/[.@].*/, "", $3); if (NF == 4 && $3 !~ /^\[/) count[$3]++ }
        END { for (name in count) print count[name] / total, name }' | sort -rg | sed -n "1,$1p" >expected
    query '.rows[] | "\(.self[0]) \(.module) \(.function)"' t.trc --view functions --no-inline >actual
    awk -v module="$2" -v wanted="$1" '
        NR == FNR { total += $1; sub(/[(.@].*/, "", $3) }
        NR == FNR && index($2, module) == 1 { count["*"] += $1; count[$3] += $1 }
        NR > FNR {
            share = count[$2] / total
            print $2, "perf", $1, "tprof", share
            agreed += share > 0 && (share - $1) ^ 2 < (0.005 + 5 * sqrt(2 * $1 * (1 - $1) / total)) ^ 2
        }
        END { exit agreed != wanted }' actual expected
}

@test "top functions and their shares match perf's, for CPython and for a parallel make" {
    need perf make /usr/bin/python3
    perf record -o probe.data -- true 2>/dev/null || skip "perf does not work here"
    agrees_with_perf 3 python3 /usr/bin/python3 -c 'print(sum(len(str({i: i * i})) for i in range(600000)))'
    local source objects=()
    for source in "$ROOT"/common/base/*.c; do
        objects+=("$PWD/made/obj/common/base/$(basename "$source" .c).o")
    done
    agrees_with_perf 4 cc1 env -u MAKEFLAGS make -s -j2 -C "$ROOT" BUILD="$PWD/made" CC=gcc CFLAGS=-O0 \
        "${objects[@]}"
    equal "$(query '[.rows[] | select(.command == "cc1" and .self[0] > 20)] | length >= 14' t.trc --view processes)" true
}

@test "the shell of a Slurm batch script is no rank, and the first task of a step is" {
    export SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=64
    tcollect -q -- true
    ls true.trc
    SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 tcollect -q -- true
    ls true-*-rank0-*.trc
}
