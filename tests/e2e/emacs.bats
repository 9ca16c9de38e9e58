#!/usr/bin/env bats
# The Emacs mode, on a real profile.

load common

@test "the Emacs mode compiles without warnings" {
    need emacs
    cp "$ROOT/scripts/tprof-mode.el" .
    emacs -Q --batch --eval '(setq byte-compile-error-on-warn t)' -f batch-byte-compile tprof-mode.el
    [ -f tprof-mode.elc ]
}

@test "the Emacs mode parses, visits and highlights hot lines" {
    need emacs
    compile matmul matmul.c
    record run -- ./matmul 0.15
    emacs -Q --batch -L "$ROOT/scripts" -l "$ROOT/tests/emacs/tprof-mode-test.el" \
        -f ert-run-tests-batch-and-exit
}
