# Checks of a recording of `wait_workloads mixed`, here and in guests.
# shellcheck shell=bash
# shellcheck disable=SC2016

# phases_are_right TRACE TIMED: each is within 5% of the run of what the program measured.
phases_are_right() {
    local errors
    errors=$(tprof "$1" --view functions -l 0 --format json | jq -c --slurpfile timed "$2" '
        . as $report | $timed[0].seconds | add as $run | with_entries(.key as $phase | .value =
            100 * (([$report.rows[] | select(.function == $phase) | .total_weight[0]] | add // 0) / 1e9
                - .value) / $run)')
    equal "$(jq length <<<"$errors")" 6
    between 0 "$(jq 'map(fabs) | max' <<<"$errors")" 5 || { echo "$errors" && false; }
}

# lives_add_up TRACE TIMED: both threads live as long as the phases, and a little longer.
lives_add_up() {
    local run life
    run=$(jq '.seconds | add' "$2")
    equal "$(query '.rows | length' "$1" --view threads)" 2
    equal "$(query '[.rows[].self_weight | .[0] - .[1] - .[2]] | unique | tostring' "$1" --view threads)" '[0]'
    for life in $(query '.rows[].self_weight[0] / 1e9' "$1" --view threads); do
        between "$(jq -n "$run * 0.97")" "$life" "$(jq -n "$run * 1.03 + ${START_UP:-0.1}")"
    done
}

# wait_of FUNCTION FILTER TPROF-ARGUMENT...: of the function's heaviest wait.
wait_of() {
    query "first(.rows[] | select(.function == \"$1\")) | $2" "${@:3}" --view waits
}

# causes_are_right TRACE
causes_are_right() {
    equal "$(wait_of sleep_long .reason "$1")" sleep
    equal "$(wait_of sleep_short .reason "$1")" sleep
    equal "$(wait_of read_pipe .reason "$1")" pipe
    equal "$(wait_of wait_for_lock '[.reason, .object, .holder] | join(" ")' "$1")" \
        "lock ledger_lock hold_the_lock"
}
