#!/usr/bin/env bats
# The frozen recordings of waits, the heap, Python and rotation: whole, and damaged.

load common

KINDS=$ROOT/tests/golden/kinds

@test "each function has the weights that it had" {
    for kind in wall heap python rotated; do
        query ".rows[] | select(.function and (.self | add) > 0)
            | [\"$kind\", .function, (.self_weight | map(tostring) | join(\" \"))] | @tsv" \
            "$KINDS/$kind.trc" --view functions | LC_ALL=C sort
    done >weights.tsv
    diff "$KINDS/weights.tsv" weights.tsv
}

@test "their labels and facts are read" {
    contains "$(tprof "$KINDS/wall.trc" --view waits)" "held by hold_the_lock"
    contains "$(tprof "$KINDS/heap.trc" --view overview)" "Keeps growing: leak"
    contains "$(tprof "$KINDS/python.trc" --format folded --own-code)" "outer;inner "
    equal "$(query '.rows | length' "$KINDS" --view runs --tag fw=2.1)" 1
}

@test "a cut or a changed byte is reported by the views of each kind" {
    views=(overview waits advice runs samples regions)
    for kind in wall heap python rotated; do
        cp "$KINDS/$kind.syms" bad.syms
        size=$(stat -c %s "$KINDS/$kind.trc")
        for step in {1..18}; do
            at=$((size * step / 19)) view=${views[step / 2 % 6]}
            head -c $at "$KINDS/$kind.trc" >bad.trc
            if ((step % 2)); then
                tail -c +$((at + 1)) "$KINDS/$kind.trc" | head -c 1 | LC_ALL=C tr '\000-\377' '\001-\377\000' >>bad.trc
                tail -c +$((at + 2)) "$KINDS/$kind.trc" >>bad.trc
            fi
            run tprof bad.trc --view "$view"
            ((status <= 1))
            [[ $output =~ bad\.trc.*(damaged|cut|checksum|ends) ]]
        done
    done
}
