#!/usr/bin/env bats
# Files that look alike, and functions that share their code.

load common

# folded COMPILER FLAG...: `first` runs a third as long as `second`, and `idle` never does.
folded() {
    need "$1" ld.lld
    cat >app.c <<'C'
volatile unsigned long sink;
#define BODY { unsigned long x = 1; for (long i = 0; i < n; i++) x = x * 69069 + (x >> 7); sink = x; }
__attribute__((noinline)) void idle(long n) BODY
__attribute__((noinline)) void first(long n) BODY
__attribute__((noinline)) void second(long n) BODY
int main(int argc, char **argv)
{
    for (int i = 0; i < 100; i++) {
        if (argc > 5)
            idle(argc);
        first(400000 + argc);
        second(1200000 + argc);
    }
    return !argv;
}
C
    "$1" -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all "${@:2}" app.c -o app
    equal "$(nm app | awk '$3 ~ /^(idle|first|second)$/ { print $1 }' | sort -u | wc -l)" 1
}

@test "the caller's call site decides between folded functions" {
    for build in "clang -g" "gcc -g -fno-ipa-icf" "gcc -gdwarf-4 -fno-ipa-icf" "clang -g -gsplit-dwarf"; do
        # shellcheck disable=SC2086
        folded $build
        record run -q -g -F 4000 -- ./app
        between 15 "$(share first run.trc)" 35
        between 60 "$(share second run.trc)" 85
        between 0 "$(share idle run.trc)" 1
        equal "$(query '.rows[0].aliases | sort | join(" ")' run.trc --view functions)" "first idle"
        equal "$(query '[.rows[] | select(.function == "second") | .line] - [5, null]' run.trc --view lines)" "[]"
        contains "$(tprof run.trc --format folded --no-inline)" "main;second "
    done
    need_readers
    equal "$(tprof --dump run.syms)" "$(/usr/bin/python3 -B "$ROOT/tests/readers/syms.py" run.syms)"
}

@test "without callers or call sites, folded code says that it is shared" {
    folded clang -g
    record flat -q -- ./app
    folded clang
    record bare -q -g -- ./app
    for trace in flat.trc bare.trc; do
        equal "$(query '.rows[0] | [.function] + .aliases | sort | join(" ")' $trace --view functions)" \
            "first idle second"
        contains "$(tprof $trace)" " (or 2 others)"
        contains "$(tprof $trace --format folded)" " (or 2 others) "
    done
}

@test "other names of one function are no aliases" {
    need g++
    cat >app.cpp <<'C'
volatile int sink;
struct Box { Box(); };
Box::Box() { for (int i = 0; i < 30000000; i++) sink = i; }
extern "C" void work() { for (int i = 0; i < 30000000; i++) sink = -i; }
extern "C" void public_name() __attribute__((weak, alias("work")));
int main() { Box box; public_name(); }
C
    g++ -O0 -g app.cpp -o app
    record run -q -- ./app
    equal "$(query '[.rows[] | select(.module == "app") | .aliases | values]' run.trc --view functions)" "[]"
}

@test "two programs with one build id keep their own names" {
    for name in one two; do
        echo "volatile long n; void $name(void) { for (n = 0; n < 40000000; n += ${#name} - 2 + !'${name:1:1}'); }
              int main(void) { $name(); return '${name:0:1}' & 0; }" >$name.c
        gcc -O0 -Wl,--build-id=0x0123456789abcdef $name.c -o $name
    done
    record run -q -- sh -c './one; ./two'
    between 80 "$(share one run.trc -p one)" 100
    between 80 "$(share two run.trc -p two)" 100
}

@test "-S trusts no unverified file in a folder whose name merely starts alike" {
    need python3
    mkdir build build-other
    compile build-other/app ryes.c -no-pie -Wl,-Ttext-segment=0x10000000,-z,noseparate-code
    python3 "$BATS_TEST_DIRNAME/make_perf_data.py" --machine x86_64 --program "$PWD/build-other/app" \
        --chain "$((0x$(nm build-other/app | awk '$3 == "main" { print $1 }')))" >perf.data
    tcollect -q --from-perf perf.data -o run.trc
    gensyms -q -t run.trc -S build -o near.syms || true
    lacks "$(tprof --dump near.syms)" "code start"
    gensyms -q -t run.trc -S build-other -o named.syms
    contains "$(tprof --dump named.syms)" "code start"
}
