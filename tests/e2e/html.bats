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

@test "the page is the same on every run, and holds no name as markup" {
    shop_trace hostile hostile=1
    tprof hostile.trc --format html -o first.html
    tprof hostile.trc --format html >second.html
    cmp first.html second.html
    run -1 grep -c -e onerror -e 'cmd()' first.html
}
