#!/usr/bin/env bats
# The README's two commands, on a bare system of the release in TEST_VARIANT.

load ../e2e/common
load roots

@test "scripts/demo and scripts/test install what they need, and pass" {
    cp -a "$(root_directory "${TEST_VARIANT:-bookworm}" "${TEST_VARIANT:-bookworm}")" root
    fetch_like_here root
    # A bare system has no micromamba to fetch it with.
    need_runtime bats
    mkdir -p root/root/.cache/tprof/conda && cp -a "$RUNTIME" root/root/.cache/tprof/conda
    git clone -q "$ROOT" root/src
    run -0 enter root -u 'cd /src && scripts/demo'
    contains "$output" "Profile of"
    enter root -u 'cd /src && scripts/test' >log 2>&1 || { cat log && false; }
    tail -n 1 log >&3
    lacks "$(cat log)" "needs bats"
}
