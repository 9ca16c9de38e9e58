#!/usr/bin/env bats
# --debuginfod, against elfutils' own server in a network namespace that has nothing else.

load common
load firmware

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need debuginfod debuginfod-find ip
    unshare -Urn true || skip "user namespaces are not permitted here"
    export DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:8002
}

# with_server SERVER READY COMMAND: each is a line for the shell. READY is tried until it succeeds.
with_server() {
    # shellcheck disable=SC2016
    unshare -Urn bash -c 'ip link set lo up; eval "exec $1" >server.log 2>&1 & trap "kill -9 $!" EXIT
        for _ in {1..300}; do eval "$2" &>/dev/null && break; sleep 0.1; done; eval "$3"' bash "$@"
}

# serving FOLDER FILE COMMAND: runs it once the server has found that file.
serving() {
    with_server "env -u DEBUGINFOD_URLS debuginfod -v -F -p 8002 -d :memory: $PWD/$1" \
        "DEBUGINFOD_CACHE_PATH=\$(mktemp -d -p .) debuginfod-find debuginfo $2" "$3"
}

# serve_files FOLDER ID KIND FILE: a server that is only a folder, as a file:// URL.
serve_files() {
    mkdir -p "$1/buildid/$2"
    cp "$4" "$1/buildid/$2/$3"
    DEBUGINFOD_URLS=file://$PWD/$1
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

@test "a stripped target is named from the server, with its code and its source" {
    mkdir build src
    cp "$PROGRAMS"/{ryes.c,spin.h} src
    gcc -O2 -g "$PWD/src/ryes.c" -o build/fw
    strip -o fw build/fw
    tcollect -q -- ./fw 0.3
    rm fw
    # The server reads the source when it is asked, so the client is the one not to see it.
    serving build build/fw "unshare -m sh -c 'mount -t tmpfs none src &&
        tprof fw.trc --debuginfod --source --save-syms >/dev/null'"
    rm -r build src cache
    between 25 "$(share first_half fw.trc)" 75
    contains "$(tprof fw.trc --view source --function first_half)" "SPIN"
    contains "$(tprof fw.trc --view asm --function first_half)" "0x"
}

@test "no server is asked unless the option is given, and then the hottest module goes first" {
    build_firmware
    compile cool ryes.c -O1 -s
    compile unsampled matmul.c -s
    tcollect -q -o t.trc -- sh -c './cool 0.1; ./fw 0.4'
    serving build build/fw 'wc -l <server.log >lines; tprof t.trc -S build >/dev/null 2>&1;
        wc -l <server.log >>lines; gensyms -t t.trc --debuginfod 2>log'
    equal "$(uniq lines | wc -l)" 1
    equal "$(tail -n "+$(($(head -n 1 lines) + 1))" server.log | grep -o -m 1 'buildid/[0-9a-f]*')" \
        "buildid/$(build_id fw)"
    grep -q "$(build_id cool)" server.log
    contains "$(cat log)" "debuginfod gave the debug file of fw"
    has_halves t.trc -p fw
}

@test "a file of another build is refused" {
    build_firmware
    compile other ryes.c -O1
    tcollect -q -- ./fw 0.2
    serve_files server "$(build_id fw)" debuginfo other
    run -0 gensyms -t fw.trc --debuginfod
    contains "$output" "$(build_id other)"
    equal "$(share first_half fw.trc)" 0
}

@test "what was fetched goes into the store, and is not asked for again" {
    build_firmware
    tcollect -q -- ./fw 0.3
    serve_files server "$(build_id fw)" debuginfo build/fw
    gensyms -q -t fw.trc --debuginfod --store store
    rm -r cache
    gensyms -q -t fw.trc --debuginfod --store store
    [ ! -e "cache/$(build_id fw)" ]
    has_halves fw.trc --store store
}

@test "a server that hangs costs only the deadline" {
    build_firmware
    compile other ryes.c -O1 -s
    tcollect -q -o t.trc -- sh -c './fw 0.2; ./other 0.1'
    run -0 with_server \
        "python3 -c 'import socket, time; s = socket.create_server((\"127.0.0.1\", 8002)); time.sleep(600)'" \
        ': </dev/tcp/127.0.0.1/8002' 'timeout 30 gensyms -t t.trc --debuginfod --debuginfod-deadline 3'
    contains "$output" "fetching the debug file of fw: no answer yet"
    contains "$output" "has had its 3 s"
    [ -s t.syms ]
}

@test "the fix for a stripped library offers it, and it needs a server and a trace" {
    compile libfw.so ryes.c -shared -fPIC -Dmain=run -s
    echo 'int run(int, char **); int main(int c, char **v) { return run(c, v); }' >main.c
    gcc main.c ./libfw.so -o app
    echo '{ global: run; local: *; };' >exports
    compile libfw.so ryes.c -shared -fPIC -Dmain=run -s -Wl,--version-script=exports
    record app -- ./app 0.2
    contains "$(query '.rows[0].fix' app.trc --view unresolved)" --debuginfod
    DEBUGINFOD_URLS='' run -1 gensyms -t app.trc --debuginfod
    contains "$output" DEBUGINFOD_URLS
    run -2 gensyms -s -b app --debuginfod
}
