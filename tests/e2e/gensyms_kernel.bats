#!/usr/bin/env bats
# The kernel and its modules. Each boot of a toy kernel is a folder with its /proc and /sys.

load common
load symbols

KMOD_BASE=0xffffffffc0010000

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [ "$(getconf LONG_BIT)" = 64 ] || skip "the toy kernel has 64-bit addresses"
    compile vmlinux toy_kernel.c -nostdlib -static -fPIC -Wl,--build-id,-e,0 -T "$PROGRAMS/toy_kernel.ld"
    compile toy-driver.ko toy_kernel.c -nostdlib -r -Wl,--build-id
}

# boot ROOT SLIDE [SYMBOL-LEFT-OUT]
boot() {
    local module=$1/sys/module/toy_driver address type name
    mkdir -p "$1/proc" "$1/sys/kernel" "$module"/{notes,sections}
    nm -n vmlinux | while read -r address type name; do
        [ "$name" = "${3:-}" ] || printf '%016x %s %s\n' $((0x$address + $2)) "$type" "$name"
    done >"$1/proc/kallsyms"
    printf '%x t %s\t[toy_driver]\n' $KMOD_BASE handle_tick $((KMOD_BASE + 256)) rare_work \
        >>"$1/proc/kallsyms"
    objcopy -O binary -j .notes vmlinux "$1/sys/kernel/notes"
    objcopy -O binary -j .note.gnu.build-id toy-driver.ko "$module/notes/.note.gnu.build-id"
    echo "toy_driver 4096 0 - Live $KMOD_BASE (O)" >"$1/proc/modules"
    echo $KMOD_BASE >"$module/sections/.text"
    printf '0x%x\n' $((KMOD_BASE + 256)) >"$module/sections/.text.unlikely"
}

@test "a kallsyms copy names the kernel and its modules, also as Windows saves it" {
    boot one 0x200000
    trace_at run.trc host=card kernel=one "$(at vmlinux handle_tick 0x200001)" \
        kmod=toy_driver 0xffffffffc0010101
    { printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' one/proc/kallsyms; } >windows.txt
    gzip -c one/proc/kallsyms >kallsyms.gz
    for copy in one/proc/kallsyms windows.txt kallsyms.gz; do
        rm -f run.syms
        gensyms -t run.trc -k $copy
        equal "$(names run.trc)" "handle_tick rare_work"
    done
    gensyms -s -k one/proc/kallsyms >run.syms
    equal "$(names run.trc)" "handle_tick rare_work"
}

@test "kallsyms from another boot or another machine names nothing, and says so" {
    boot one 0x200000
    boot other_boot 0x400000
    boot other_machine 0x200000 rare_work
    trace_at run.trc host=card kernel=one "$(at vmlinux handle_tick 0x200000)" \
        kmod=toy_driver $KMOD_BASE
    for root in other_boot other_machine; do
        run -0 gensyms -t run.trc -k $root/proc/kallsyms
        contains "$output" "$root/proc/kallsyms is from another kernel or boot"
        equal "$(names run.trc)" "null null"
        contains "$(reason run.trc)" identity-differs
    done
}

@test "kallsyms that is all zeros names nothing, and says so" {
    boot one 0x200000
    trace_at run.trc host=card kernel=one "$(at vmlinux handle_tick 0x200000)"
    sed -i 's/^[0-9a-f]*/0000000000000000/' one/proc/kallsyms
    run -0 gensyms -t run.trc -k one/proc/kallsyms
    contains "$output" "are hidden"
    equal "$(names run.trc) $(reason run.trc)" "null kallsyms-hidden"

    trace_at hidden.trc host=card kernel=one "$(at vmlinux handle_tick)"
    gensyms -t hidden.trc -k vmlinux
    equal "$(names hidden.trc) $(reason hidden.trc)" "null kallsyms-hidden"
}

@test "a vmlinux gets each boot's slide, and is read once for all of them" {
    mkdir job
    boot one 0x200000
    boot two 0x1e00000
    trace_at job/one.trc host=one kernel=one "$(at vmlinux handle_tick 0x200000)"
    trace_at job/two.trc host=two kernel=two "$(at vmlinux rare_work 0x1e00000)"
    gensyms -t job -k vmlinux -o job/all.syms
    equal "$(count_of layer job/all.syms)" 1
    equal "$(query '[.rows[] | select(.self[0] > 0) | "\(.function):\(.line)"] | sort | join(" ")' job --view lines)" \
        "count_tick:8 rare_work:20"

    gensyms -s -k vmlinux >job/all.syms
    equal "$(names job)" "handle_tick rare_work"
}

@test "the slide is right when kallsyms has no _text" {
    compile vmlinux toy_kernel.c -DTEXT_SYMBOLS=4 -nostdlib -static -fPIC -Wl,--build-id,-e,0 \
        -T "$PROGRAMS/toy_kernel.ld"
    boot one 0x200000 _text
    trace_at run.trc host=card kernel=one "$(at vmlinux rare_work 0x200000)"
    gensyms -t run.trc -k vmlinux
    equal "$(names run.trc)" rare_work
    gensyms -s -k vmlinux >run.syms
    equal "$(names run.trc)" rare_work
}

@test "a module's last function does not run on into its stubs" {
    boot one 0
    echo 0xffffffffc0010200 >one/sys/module/toy_driver/sections/.plt
    trace_at run.trc host=card kernel=one "$(at vmlinux handle_tick)" \
        kmod=toy_driver 0xffffffffc00101ff 0xffffffffc0010200
    gensyms -t run.trc -k one/proc/kallsyms
    equal "$(names run.trc)" "null handle_tick rare_work"
}

@test "the vmlinux of another build is refused" {
    boot one 0
    trace_at run.trc host=card kernel=one "$(at vmlinux handle_tick)"
    old=$(build_id vmlinux)
    compile vmlinux toy_kernel.c -O0 -nostdlib -static -fPIC -Wl,--build-id,-e,0 -T "$PROGRAMS/toy_kernel.ld"
    run -0 gensyms -t run.trc -k vmlinux
    contains "$output" "has build id $old, but vmlinux has build id $(build_id vmlinux)"
    equal "$(names run.trc)" null
}

@test "a .ko is found through -S, also compressed, and each section has its own address" {
    need xz zstd
    boot one 0
    trace_at run.trc host=card kernel=one kmod=toy_driver $KMOD_BASE 0xffffffffc0010100
    for pack in cat:renamed xz:toy-driver.ko.xz zstd:toy-driver.ko.zst gzip:toy_driver.ko.gz; do
        rm -rf modules run.syms
        mkdir modules
        "${pack%:*}" <toy-driver.ko >"modules/${pack#*:}"
        gensyms -t run.trc -S modules
        equal "$(query '[.rows[] | select(.self[0] > 0) | "\(.function):\(.line)"] | sort | join(" ")' run.trc --view lines)" \
            "count_tick:8 rare_work:20"
    done
}

@test "a .ko is found in a sysroot through modules.dep, and placed without section addresses" {
    boot one 0
    rm -r one/sys/module/toy_driver/sections
    trace_at run.trc host=card kernel=one kmod=toy_driver $KMOD_BASE
    install -D toy-driver.ko "root/lib/modules/$(uname -r)/extra/toy-driver.ko"
    echo 'extra/toy-driver.ko: kernel/other.ko' >"root/lib/modules/$(uname -r)/modules.dep"
    gensyms -t run.trc --sysroot root
    equal "$(names run.trc)" handle_tick
}

@test "the running kernel is named from kallsyms" {
    address=$(awk '$3 == "vfs_read" { print "0x" $1; exit }' /proc/kallsyms)
    ((address != 0)) || skip "kallsyms is hidden"
    trace_at run.trc kernel= "$address"
    gensyms -t run.trc
    equal "$(names run.trc)" vfs_read
    between 1 "$(stat -c %s run.syms)" 100000
}

@test "a node of a job leaves the other nodes' kernels to them" {
    mkdir job
    boot two 0
    trace_at job/1.trc file=vmlinux "$(at vmlinux rare_work)"
    trace_at job/2.trc host=two kernel=two "$(at vmlinux rare_work)"
    run -0 gensyms -t job
    lacks "$output" warning
    equal "$(reason job)" no-snapshot
}

@test "a file that is no kernel is refused" {
    head -c 4096 /dev/zero | tr '\0' x >vmlinuz
    run -1 gensyms -s -k vmlinuz -o k.syms
    contains "$output" "vmlinuz: it is neither an ELF vmlinux nor a copy of /proc/kallsyms"
    strip vmlinux
    run -1 gensyms -s -k vmlinux -o k.syms
    contains "$output" "needs an unstripped vmlinux"
    [ ! -e k.syms ]
}
