# Checks of a recording of shares.py, here and in guests.
# shellcheck shell=bash
# shellcheck disable=SC2016

# Within 3 points, or four standard errors where there are few samples.
python_shares_are_right() {
    local name
    tprof "$1" --under shares --own-code --view lines -l 0 --format json >lines.json
    for name in sixth:16.7:10 third:33.3:15 half:50:20; do
        jq -e --arg case "$name" '($case | split(":")) as [$name, $share, $line]
            | [.rows[] | select(.function | IN("sixth", "third", "half"))]
            | (map(.self[0]) | add) as $all | map(select(.function == $name))
            | (map(.self[0]) | add) as $own | ({$name, $own, $all} | debug) as $_
            | (100 * $own / $all - ($share | tonumber) | fabs) < ([3, 200 / ($all | sqrt)] | max)
              and max_by(.self[0]).line == ($line | tonumber)' lines.json
    done
}

python_stacks_are_possible() {
    equal "$(query '[.rows[] | select(.callee | IN("sixth", "third", "half", "key", "numbers"))
        | (.caller // "nobody" | sub(".*[.]"; "")) + ">" + .callee] - ["calls_sixth>sixth", "calls_third>third",
        "calls_half>half", "key>sixth", "numbers>third", "task>half", "nested>key", "nested>numbers"]
        | join(" ")' "$1" --own-code --view callers -l 0)" ""
}
