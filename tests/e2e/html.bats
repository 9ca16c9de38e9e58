#!/usr/bin/env bats
# The HTML report. The tests that click through it are under tests/page.

load common

export PAGE_PROFILES=$BATS_FILE_TMPDIR/profiles

# Once, for both browsers.
record_profiles() (
    [ ! -e "$PAGE_PROFILES/done" ] || return 0
    mkdir -p "$PAGE_PROFILES" && cd "$PAGE_PROFILES" || return
    compile real page_workload.c
    record real -g -- ./real
    rm real
    TEST_CC=g++ compile copies page_copies.cpp
    record copies -g -- ./copies 300
    record family -- sh -c './copies 20 first; ./copies 40 second; true'
    TEST_CC=g++ compile lineless page_copies.cpp -g0
    record lineless -- ./lineless 200
    compile waits wait_workloads.c -pthread
    record waits --wall -- ./waits mixed 1
    TEST_CC=mpicc.mpich compile ranks page_ranks.c -lm
    UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -np 2 \
        tcollect -g -o mpi/ -- ./ranks
    gensyms -t mpi
    touch "$PAGE_PROFILES/done"
)

# in_browser BROWSER [WRAPPER...]: runs the tests under tests/page.
in_browser() {
    need g++ mpicc.mpich mpiexec.mpich
    /usr/bin/python3 -c 'import selenium' 2>/dev/null || skip "python3-selenium is not installed"
    record_profiles
    PAGE_BROWSER=$1 "${@:2}" /usr/bin/python3 -B -m unittest discover -v -s "$ROOT/tests/page"
}

@test "the page works in Chromium, and agrees with the JSON" {
    need chromium chromedriver
    in_browser chromium
}

@test "the page works in Firefox, and agrees with the JSON" {
    need firefox-esr ip
    ! is_sanitized || skip "the sanitizer sees the same pages written for Chromium"
    unshare -Urn true || skip "user namespaces are not permitted here"
    # With a network of its own, Firefox can call nobody.
    in_browser firefox unshare -Urn sh -c 'ip link set lo up && exec "$@"' sh
}

@test "the page holds each module as it is in the sources" {
    shop_trace shop
    tprof shop.trc -o shop.html
    local file
    for file in "$ROOT"/postproc/html/script/*.js; do
        case ${file##*/} in
        types.js) ;;
        start.js) contains "$(cat shop.html)" "$(cat "$file")" ;;
        *) grep -o "name=${file##*/};base64,[^\"]*" shop.html | cut -d, -f2 | base64 -d | cmp - "$file" ;;
        esac
    done
}

@test "the page is the same on every run, and holds no name as markup" {
    shop_trace hostile hostile=1
    tprof hostile.trc --format html -o first.html
    tprof hostile.trc --format html >second.html
    cmp first.html second.html
    run -1 grep -c -e onerror -e 'cmd()' first.html
}
