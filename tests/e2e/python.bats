#!/usr/bin/env bats
# --python, on each release of CPython.
# shellcheck disable=SC2016

load common
load collector
load python_checks

setup_file() {
    touch "$BATS_FILE_TMPDIR/work"
}

# use VERSION: sets PYTHON.
use() {
    need_runtime "python$1"
    PYTHON=$RUNTIME/bin/python3
}

release_is_read() {
    use "$1"
    record t --python -F 3000 -- "$PYTHON" "$PROGRAMS/shares.py" processes 1.5
    python_shares_are_right t.trc
    python_stacks_are_possible t.trc
    tprof t.trc --format folded 2>/dev/null >stacks
    grep -q ';nested;.*builtin_sorted;.*key;.*sixth[; ]' stacks
    grep -q ';nested;.*;numbers;.*third[; ]' stacks
    grep -q ';nested;.*run_forever;.*;task;.*half[; ]' stacks
}

@test "3.9 gives the right shares, lines and callers" { release_is_read 3.9; }
@test "3.10 gives the right shares, lines and callers" { release_is_read 3.10; }
@test "3.11 gives the right shares, lines and callers" { release_is_read 3.11; }
@test "3.12 gives the right shares, lines and callers" { release_is_read 3.12; }
@test "3.13 gives the right shares, lines and callers" { release_is_read 3.13; }
@test "3.14 gives the right shares, lines and callers" { release_is_read 3.14; }

@test "an ordinary user reads the system's stripped Python, and two files are enough" {
    become_public
    cp "$PROGRAMS/shares.py" .
    as_user ./tcollect --python -F 3000 -o t.trc -- /usr/bin/python3 shares.py shares 1.5
    gensyms --source -t t.trc
    rm shares.py
    python_shares_are_right t.trc
    contains "$(tprof t.trc --view source --function half)" "for _ in range(100):"
    equal "$(query '.rows[] | select(.module == "[python]") | .kind' t.trc --view modules)" interpreted
    contains "$(tprof t.trc --view functions --own-code)" "calls_half"
    equal "$(query '[.rows[:3][].function] | join(" ")' t.trc --view functions --own-code)" "half third sixth"
    tprof t.trc --view overview --width 80 | grep -A1 'Your code' | grep 'half  *shares.py:'
}

@test "ptrace reads a running process's threads" {
    need_ptrace
    use 3.13
    "$PYTHON" "$PROGRAMS/shares.py" threads 20 3>&- &
    started $!
    wait_for sh -c "[ \$(ls /proc/$!/task | wc -l) = 3 ]"
    record t --python --backend ptrace -F 2000 -p $! -d 3
    python_shares_are_right t.trc
    python_stacks_are_possible t.trc
}

@test "code that takes the place of freed code does not get its name" {
    for version in 3.9 3.12; do
        use $version
        record t --python -- "$PYTHON" "$PROGRAMS/shares.py" fleeting 0.6
        tprof t.trc --own-code --format folded 2>/dev/null | grep -o 'outer_.;inner_.' | sort -u >pairs
        equal "$(wc -l <pairs)" 10
        equal "$(grep -c 'outer_\(.\);inner_\1' pairs)" 10
    done
}

@test "numpy shows Python above BLAS" {
    use 3.12
    OPENBLAS_NUM_THREADS=1 record t --python -- "$PYTHON" "$PROGRAMS/shares.py" solve 0.7
    tprof t.trc --format folded 2>/dev/null | grep -q ';<module>;solve;.*cblas_dgemm'
    equal "$(query '.rows[0].function' t.trc --view functions --own-code)" solve
}

@test "with --wall, waiting for the GIL shows as such" {
    for version in 3.10 3.13; do
        use $version
        record t --python --wall -- "$PYTHON" "$PROGRAMS/shares.py" threads 0.8
        between 0.5 "$(query '[.rows[] | select(.object == "GIL" and (.idle | not)) | .self_weight[0]] | add / 1e9' t.trc --view waits)" 1.2
        equal "$(query '.rows[0].module' t.trc --view waits)" "[python]"
    done
}

@test "an interpreter that is embedded as a library is read" {
    use 3.12
    cat >host.c <<'END'
int Py_BytesMain(int, char **);
__attribute__((noipa)) int run_script(int count, char **words) { return !!Py_BytesMain(count, words); }
int main(int count, char **words) { return !!run_script(count, words); }
END
    gcc -O2 -o host host.c -L"$RUNTIME/lib" -Wl,-rpath,"$RUNTIME/lib" -lpython3.12
    PYTHONHOME=$RUNTIME record t --python -- sh -c 'exec ./host "$0" shares 0.5' "$PROGRAMS/shares.py"
    tprof t.trc --own-code --format folded 2>/dev/null | grep -q 'main;run_script;<module>;shares;calls_third;third'
}

@test "an unknown release gets native frames and a warning" {
    cat >old.c <<'END'
#include "spin.h"
char _PyRuntime[64], PyCode_Type[64];
const unsigned long Py_Version = 0x036300f0;
KEEP void _PyEval_EvalFrameDefault(void) { SPIN(0.2); }
int main(void) { _PyEval_EvalFrameDefault(); }
END
    gcc -O2 -I"$PROGRAMS" -o old old.c
    record t --python -- ./old
    contains "$(query '.warnings[]' t.trc)" "its CPython is 3.99"
    between 80 "$(share _PyEval_EvalFrameDefault t.trc)" 100
}

@test "without the flag, the overview suggests it" {
    record t -- /usr/bin/python3 "$PROGRAMS/shares.py" shares 0.3
    tprof t.trc --view overview | grep 'Next.*tcollect .*--python'
    run -2 tcollect --python --stacks=fp -- true
    contains "$output" "--python needs"
}

@test "stacks go through the stubs of -X perf" {
    for version in 3.12 3.13 3.14; do
        use $version
        record t -g -- "$PYTHON" -X perf "$PROGRAMS/shares.py" shares 0.6
        rm -f "/tmp/perf-$(query '.rows[0].pid' t.trc --view processes).map"
        between 95 "$(query '100 * .stacks.complete / .stacks.samples' t.trc)" 100
        tprof t.trc --format folded | grep -q 'py::calls_third:.*py::third:'
    done
}
