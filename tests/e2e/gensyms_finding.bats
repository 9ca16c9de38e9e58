#!/usr/bin/env bats
# Which files gensyms uses for a module, and which it refuses.

load common
load symbols

# stripped_run [FLAG...]: app.trc and app.syms from a target that has only a stripped program. The
# workstation has `full` and `app.debug`.
stripped_run() {
    compile full names.c "$@"
    objcopy --only-keep-debug full app.debug
    objcopy -S --add-gnu-debuglink=app.debug full app
    ADDRESS=$(at full exported_work 4)
    trace_at app.trc host=card as=/opt/bin/app file=app "$ADDRESS"
    mkdir -p build/deep
}

has_names_and_lines() {
    equal "$(names app.trc)" exported_work
    equal "$(frames app.syms "$ADDRESS")" "inlined_step:19 exported_work:25"
}

@test "-S finds an unstripped or a debug-only file under any name, with or without a build id" {
    for id in sha1 none; do
        for file in full app.debug; do
            stripped_run -Wl,--build-id=$id
            rm -f app.syms
            mv $file build/deep/anything
            gensyms -t app.trc -S "missing:build"
            has_names_and_lines
        done
    done
}

@test "a debug file with other offsets gives the right names for an lld program" {
    need ld.lld
    stripped_run -fuse-ld=lld
    mv app.debug build/
    gensyms -t app.trc -S build
    has_names_and_lines
}

@test "tprof -S is the one command for a stripped target" {
    stripped_run
    mkdir -p root/opt/bin && mv app root/opt/bin/ && mv full build/
    gensyms -t app.trc --sysroot root
    equal "$(reason app.trc)" stripped
    equal "$(query '.rows[0] | "\(.function):\(.line)"' app.trc -S build --view lines)" inlined_step:19
}

@test "debug files are found by build id and by debuglink" {
    stripped_run
    id=$(build_id app)
    for place in "usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" opt/bin/app.debug \
        opt/bin/.debug/app.debug usr/lib/debug/opt/bin/app.debug; do
        rm -rf root app.syms
        install -D app root/opt/bin/app
        install -D app.debug "root/$place"
        gensyms -t app.trc --sysroot root
        has_names_and_lines
    done
}

@test "links in a sysroot are resolved inside it" {
    stripped_run
    install -D full root/usr/libexec/app.1
    mkdir root/real
    ln -s ../../../real root/opt
    ln -s /usr/lib root/real/bin
    mkdir root/usr/lib
    ln -s /usr/libexec/app.1 root/usr/lib/app
    gensyms -t app.trc --sysroot root/
    has_names_and_lines

    ln -sfn /opt root/opt
    run -0 gensyms -t app.trc --sysroot root -o loop.syms
    contains "$output" "not found"
}

@test "a rebuilt program gives no names, and both identities" {
    for id in sha1 none; do
        for change in -O1 -Dhidden_helper=hidden_hamper; do
            compile app names.c -g0 -Wl,--build-id=$id
            old=$(build_id app)
            trace_at app.trc file=app "$(at app hidden_helper)"
            compile app names.c -g0 -Wl,--build-id=$id $change
            rm -f app.syms
            run -0 gensyms -t app.trc
            [[ $output =~ "that ran has "(build id|content hash)" $old".*"/app has "(build id|content hash)" $(build_id app)" ]]
            equal "$(names app.trc) $(reason app.trc)" "null identity-differs"
        done
    done
}

@test "files that share a stripped program's code and not its names are not chosen between" {
    mkdir build
    compile build/one names.c -Wl,--build-id=none
    compile build/two names.c -Wl,--build-id=none -Dhidden_helper=hidden_hamper
    strip -o app build/one
    trace_at app.trc file=app "$(at build/one hidden_helper)"
    run -0 gensyms -t app.trc -S build
    contains "$output" "name its functions differently"
    equal "$(names app.trc)" null

    objcopy --add-gnu-debuglink=build/two app
    trace_at app.trc file=app "$(at build/one hidden_helper)"
    gensyms -t app.trc -S build
    equal "$(names app.trc)" hidden_hamper
}

@test "a module that is not found says where gensyms looked" {
    stripped_run
    mkdir root
    run -0 gensyms -t app.trc --sysroot root -S build
    contains "$output" "no names for /opt/bin/app: not found; looked at root/opt/bin/app, /opt/bin/app"
    contains "$output" "under build"
    equal "$(reason app.trc)" not-found
}

@test "a library is found inside an archive" {
    compile lib.so names.c -shared -fPIC
    { head -c 8192 /dev/zero && cat lib.so && echo directory; } >app.zip
    trace_at app.trc "as=$PWD/app.zip" file=lib.so "$(at lib.so hidden_helper)"
    gensyms -t app.trc
    equal "$(names app.trc)" hidden_helper
}

@test "a module with no identity is used by path only on its host, or when the user names it" {
    mkdir build
    compile build/app names.c
    address=$(at build/app main)
    trace_at here.trc unverified=build/app "$address"
    run -0 gensyms -t here.trc
    contains "$output" unverified
    equal "$(names here.trc)" main
    contains "$(query '.warnings | join(" ")' here.trc)" nverified
    equal "$(count_of code here.syms)" 0

    trace_at far.trc host=card unverified=build/app "$address"
    gensyms -t far.trc
    equal "$(names far.trc)" null
    for option in -bbuild/app -Sbuild --sysroot=/; do
        rm far.syms
        gensyms -t far.trc $option
        equal "$(names far.trc)" main
    done
}

@test "a FIFO or a device in the place of a module does not block" {
    compile app names.c
    mkdir build
    mkfifo pipe build/pipe
    ln -s /dev/zero build/zero
    trace_at app.trc "as=$PWD/pipe" file=app "$(at app main)"
    run -0 timeout 20 gensyms -t app.trc -S build
    contains "$output" "pipe is a FIFO"
}

@test "a perf map left in /tmp is taken only as a plain file of its owner or root" {
    pid=$((2000000000 + $$))
    map=/tmp/perf-$pid.map
    echo '1000 10 from_map' >own.map
    trace_at app.trc generated=$pid 0x1004
    ln -s "$PWD/own.map" "$map"
    run gensyms -t app.trc -o linked.syms
    rm "$map"
    contains "$output" "$map is not used"

    cp own.map "$map"
    gensyms -t app.trc
    if chown 12345 "$map" 2>/dev/null; then
        run gensyms -t app.trc -o foreign.syms
    fi
    rm "$map"
    equal "$(names app.trc)" from_map
    contains "$output" "$map is not used"
}

@test "--jit FILE@PID names one process, and a corrected map replaces the first" {
    trace_at app.trc generated=2000000001 0x1004 0x2004 generated=2000000002 0x1004
    printf '1000 10 first\n2000 10 mistake\n' >code.map
    gensyms -t app.trc --jit code.map@2000000001
    equal "$(names app.trc)" "null first mistake"
    echo '1000 10 second' >code.map
    gensyms -t app.trc --jit code.map
    equal "$(query '[.rows[] | select(.function) | "\(.function) \(.self[0])"] | join(" ")' app.trc \
        --view functions)" "second 2"
    run -0 gensyms -t app.trc --jit code.map@7
    contains "$output" "process 7 has no samples in generated code"
    run -1 gensyms -t app.trc --jit missing.map
    contains "$output" "missing.map: No such file"
}
