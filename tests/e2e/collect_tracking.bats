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

@test "top functions and their shares match perf's, for CPython and for a parallel make" {
    need perf make
    [ -x /usr/bin/python3 ] || skip "python3 is not installed"
    perf record -o probe.data -- true 2>/dev/null || skip "perf does not work here"
    # Both profilers watch the same run, so the shares differ only by sampling error.
    agree() {
        perf record -q -N -B --no-bpf-event -e cpu-clock -F 4999 -o perf.data -- \
            tcollect -F 4001 -o t.trc -- "${@:3}" >/dev/null
        gensyms -t t.trc
        perf script -i perf.data -F comm,ip,sym,dso 2>/dev/null |
            awk -v module="/$2" '$1 != "tcollect" { total++ }
                $1 != "tcollect" && index($NF, module) { inside++; if (NF == 4) count[$3]++ }
                END { print inside / total, "*"; for (f in count) if (f !~ /^\[/) print count[f] / total, f }' |
            sort -rg | head -"$1" >expected
        query "(.events[0].samples as \$all | [.rows[] | select(.module | strings | startswith(\"$2\"))] |
            \"\\(([.[].self[0]] | add) / \$all) * \\(\$all)\", (.[] | \"\\(.self[0] / \$all) \\(.function) \\(\$all)\"))" \
            t.trc --view functions --no-inline >actual
        awk -v wanted="$1" 'NR == FNR { share[$2] += $1; n = $3; next }
            { sub(/[.@].*/, "", $2); seen++; error = 5 * sqrt(2 * $1 * (1 - $1) / n) + 0.01
              if (share[$2] < $1 - error || share[$2] > $1 + error || !share[$2]) { print $0, share[$2]; bad = 1 } }
            END { exit bad || seen < wanted }' actual expected
    }
    agree 3 python3 /usr/bin/python3 -c 'print(sum(len(str({i: i * i})) for i in range(600000)))'
    agree 4 cc1 env -u MAKEFLAGS make -s -j2 -C "$ROOT" BUILD="$PWD/made" CC=gcc CFLAGS=-O0 \
        "$PWD/made/libformats.a"
    between 60 "$(query '.rows | length' t.trc --view processes)" 1000
}
