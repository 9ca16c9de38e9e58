#!/usr/bin/env bats
# docs/tutorial.md, run as written.

load common

@test "the tutorial's commands show what it says, and its fix works" {
    cp "$PROGRAMS/word_count.c" .
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/tutorial.md" >commands
    run -0 bash -e commands
    equal "$(grep -c '^40000 different words' <<<"$output")" 2
    contains "$(grep -A1 'Your code' <<<"$output")" " find "
    contains "$output" 'strcmp((*link)->word, word)'
    equal "$(query '.rows[0] | "\(.function) \(.significant)"' after.trc --base before.trc --own-code)" "find true"
    between 0 "$(query '.cpu_seconds.used' after.trc)" "$(query '.cpu_seconds.used / 5' before.trc)"
    [ -s before.html ]
}
