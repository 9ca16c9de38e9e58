#!/usr/bin/env bats
# The static tools themselves: their form, their size, and that they need nothing around them.

load ../e2e/common
load ../e2e/guest
load checks

@test "each architecture's tools are static, stripped and at most 3 MB" {
    local -A machines=([amd64]=x86-64 [i386]='Intel 80386|Intel i386' [arm64]=aarch64 [armhf]='ARM, EABI5'
        [ppc64el]='LSB.*64-bit PowerPC' [s390x]='MSB.*IBM S/390' [riscv64]=RISC-V)
    local architecture tool
    for architecture in "${!machines[@]}"; do
        "$ROOT/scripts/build-target" "$architecture"
        for tool in "$ROOT/build/$architecture"/bin/{tcollect,gensyms}; do
            run -0 file -b "$tool"
            [[ $output =~ ${machines[$architecture]} ]]
            contains "$output" "statically linked"
            contains "$output" ", stripped"
            between 1 "$(stat -c %s "$tool")" 3000000
        done
    done
}

@test "a vendor's toolchain and sysroot need none of tprof's libraries" {
    run -0 env -u MAKEFLAGS make -C "$ROOT" --dry-run --always-make CROSS_COMPILE=aarch64-linux-gnu- \
        SYSROOT=/vendor/sysroot target-tools
    contains "$(grep -e '-o build/arm64/bin/tcollect' -B1 <<<"$output")" "--sysroot=/vendor/sysroot -static"
    contains "$output" "-o build/arm64/bin/gensyms"
    run -1 grep -iE 'capstone|zydis|iberty|postproc|-I/usr' <<<"$output"
}

@test "--via copies the static tools into a root that holds only busybox, and removes them" {
    [ "$(uname -m)" = x86_64 ] || skip "needs an x86-64 machine"
    need_perf_events
    unshare -Urm true || skip "user namespaces are not permitted here"
    "$ROOT/scripts/build-target" amd64
    mkdir -p root/{bin,tmp,proc,sys,dev}
    cp "$(guest_sysroot amd64)/bin/busybox" root/bin
    ln -s busybox root/bin/sh
    compile root/ryes ryes.c -static
    cat >enter <<'END'
#!/bin/sh
for name in proc sys dev; do mount --rbind /$name root/$name; done
exec chroot root /bin/busybox env -i PATH=/bin sh -c '"$@"' sh "$@"
END
    chmod +x enter

    run -0 --separate-stderr tprof --via 'unshare -Urm ./enter' -A -r run -- /ryes 1
    # shellcheck disable=SC2154
    contains "$stderr" "copying tcollect and gensyms for x86_64"
    equal "$(ls root/tmp)" ""
    rm root/ryes
    ryes_has_equal_halves run.trc
}
