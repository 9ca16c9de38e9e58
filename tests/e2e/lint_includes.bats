#!/usr/bin/env bats
# The check that includes point one way, on small trees.

load common

# source_file PATH [INCLUDED...]
source_file() {
    local included
    mkdir -p "${1%/*}"
    for included in "${@:2}"; do
        echo "#include \"$included\""
    done >"$1"
}

@test "includes may point down the order, and not up" {
    source_file common/base/a.h
    source_file collect/output/b.h common/base/a.h
    source_file collect/track/c.h collect/output/b.h common/base/a.h
    run -0 "$ROOT/scripts/lint-includes" .
    source_file collect/output/b.c collect/output/b.h collect/track/c.h
    run -1 "$ROOT/scripts/lint-includes" .
    equal "$output" "collect/output/b.c:2: includes collect/track/c.h, but collect/track comes before collect/output in the order"
}

@test "other tools, circles, relative paths and unlisted folders are findings" {
    source_file gensyms/a.h
    source_file collect/main.c gensyms/a.h
    source_file common/base/a.h common/base/b.h
    source_file common/base/b.h common/base/a.h
    source_file collect/output/a.c ../../gensyms/a.h
    source_file formats/new/a.c
    run -1 "$ROOT/scripts/lint-includes" .
    contains "$output" "collect/main.c:1: includes gensyms/a.h, which belongs to another tool"
    contains "$output" "circle: common/base/"
    contains "$output" "collect/output/a.c:1: includes ../../gensyms/a.h, which is in no folder"
    contains "$output" "formats/new: add this folder"
}

@test "a tree without sources does not pass" {
    run -1 "$ROOT/scripts/lint-includes" .
    contains "$output" "holds no sources"
}
