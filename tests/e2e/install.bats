#!/usr/bin/env bats
# make install and uninstall, and the manual pages. tests/release/ builds from scratch.

load common

setup_file() {
    export STAGE="$BATS_FILE_TMPDIR/a stage"
    make_here install DESTDIR="$STAGE" PREFIX=/opt/tprof
}

make_here() {
    env -u MAKEFLAGS make -s -C "$ROOT" BUILD="$(realpath --relative-base="$ROOT" "$BUILD_DIR")" "$@"
}

# manual PAGE: as man shows it, on lines too long to be broken.
manual() {
    groff -Kutf8 -Tutf8 -man -P-cbou -rLL=2000n "$STAGE"/opt/tprof/share/man/man?/"$1"
}

@test "install puts every part under DESTDIR and PREFIX, and the tools work there" {
    local prefix=$STAGE/opt/tprof file
    for file in bin/{tcollect,gensyms,tprof}; do
        equal "$(stat -c %a "$prefix/$file")" 755
    done
    for file in include/tprof_jit.h share/emacs/site-lisp/tprof-mode.el share/doc/tprof/docs/remote.md \
        share/man/man1/{tcollect,gensyms,tprof}.1 share/man/man5/tprof-{trc,syms}.5 \
        share/bash-completion/completions/{tcollect,gensyms,tprof}; do
        equal "$(stat -c %a "$prefix/$file")" 644
    done
    compile ryes ryes.c
    run -0 env PATH=/nowhere "$prefix/bin/tprof" -- ./ryes 0.1
    contains "$output" first_half
}

@test "uninstall removes all of it and nothing else" {
    cp -a "$STAGE" stage
    touch stage/opt/tprof/bin/other
    make_here uninstall DESTDIR="$PWD/stage" PREFIX=/opt/tprof
    equal "$(find stage ! -type d)" stage/opt/tprof/bin/other
}

@test "the manual pages format without a warning, and whatis can index them" {
    need groff lexgrog
    local page
    for page in "$STAGE"/opt/tprof/share/man/man?/*; do
        equal "$(groff -Kutf8 -Tutf8 -man -ww -z "$page" 2>&1)" ""
        contains "$(lexgrog "$page")" "\"$(basename "${page%.?}") - "
    done
}

@test "each tool's manual page has every option of its --help" {
    need groff
    local tool option page
    for tool in tcollect gensyms tprof; do
        page=$(manual $tool.1)
        contains "$page" SYNOPSIS
        contains "$page" EXAMPLES
        # Either spelling of an option will do.
        for option in $($tool --help | grep -oE '^  (-[a-zA-Z](, |\b))?(--[a-z-]+)?' | sed 's/, /|/'); do
            grep -qE -e "(^|[^a-z-])($option)([^a-z-]|$)" <<<"$page" || equal "$tool.1 lacks $option" ""
        done
    done
}

@test "both formats' pages include the container, and lose no word of their sources" {
    need groff
    local format
    words() { sed -E 's/\]\([^)]*\)/]/g; /^ *```/d' | tr -cs 'A-Za-z0-9' '\n' | tr '[:upper:]' '[:lower:]' | sort -u; }
    for format in trc syms; do
        # A title, and the head of a table with two columns, have no place on the page.
        equal "$(comm -23 <({ sed 1d "$ROOT/docs/$format-format.md" && cat "$ROOT/docs/container.md"; } |
            tac | sed '/^| *:\?--/,+1d' | words) <(manual tprof-$format.5 | words) | xargs)" ""
    done
}

@test "Markdown that means something to roff stays text" {
    need groff
    # shellcheck disable=SC2016
    printf '%s\n' '# x' 'One line.' '' '.so /etc/passwd and a \n, `*a*` and **bold**' '' '```' "'br \\fB" '```' \
        '| a | b |' '|---|---|' '| `x\|y` | see [that](that.md) |' >page.md
    awk -v name=x -v section=1 -f "$ROOT/scripts/lib/markdown-to-man.awk" page.md >x.1
    run -0 groff -Tascii -man -P-cbou x.1
    contains "$output" "x - One line"
    contains "$output" '.so /etc/passwd and a \n, *a* and bold'
    contains "$output" "'br \\fB"
    [[ $output =~ x\|y\ +see\ that\ \(that.md\) ]]
}
