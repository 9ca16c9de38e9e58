#!/usr/bin/env bats
# The HTML report. The tests that click through it are under tests/page.

load common

# in_browser MODULE.CLASS
in_browser() {
    need chromium chromedriver
    /usr/bin/python3 -c 'import selenium' 2>/dev/null || skip "python3-selenium is not installed"
    PYTHONPATH=$ROOT/tests/page /usr/bin/python3 -B -m unittest -v "$1"
}

@test "the page's views, filters, keys and fragment agree with the JSON" {
    in_browser test_views.Views
}

@test "pages of jobs, comparisons, and flat, empty and hostile profiles" {
    in_browser test_profiles.Profiles
}

@test "the page of a real program has its source, assembly and loops" {
    compile real page_workload.c
    record real -g -- ./real
    rm real
    in_browser test_profiles.RealCode
}

@test "every view of the page opens in Firefox" {
    need firefox-esr ip python3
    unshare -Urn true || skip "user namespaces are not permitted here"
    shop_trace shop
    tprof shop.trc -o shop.html
    # With a network of its own, Firefox has its control port to itself and can call nobody.
    unshare -Urn sh -c 'ip link set lo up && exec "$@"' sh \
        python3 "$ROOT/tests/page/open_in_firefox.py" shop.html >views.json
    equal "$(jq -r 'keys_unsorted | join(",")' views.json)" "Summary,Flame graph,Functions,Modules,Loops,Source"
    contains "$(jq -r .Functions views.json)" "$(query '.rows[0].function' shop.trc --view functions)"
    contains "$(jq -r .Modules views.json)" "$(query '.rows[0].module' shop.trc --view modules)"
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
