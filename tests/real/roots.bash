# Debian root file systems, made here and entered through namespaces.
# shellcheck shell=bash

make_root() {
    debootstrap --variant=minbase ${2:+--include="$2"} "$1" entry "$(debian_mirror)"
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin entry/usr/sbin/policy-rc.d
}

# root_directory NAME SUITE [PACKAGE,...]: prints its place in the cache.
root_directory() (
    shopt -s inherit_errexit
    # shellcheck source=scripts/lib/common.bash
    . "$ROOT/scripts/lib/common.bash"
    # shellcheck source=scripts/lib/foreign.bash
    . "$ROOT/scripts/lib/foreign.bash"
    cached "root-$1" make_root "${@:2}"
)

# fetch_like_here DIRECTORY: gives it this machine's way to the package archive.
fetch_like_here() {
    cp -L /etc/{hosts,resolv.conf} "$1/etc"
    apt-config dump | grep -i '^Acquire::.*proxy' >"$1/etc/apt/apt.conf.d/proxy" || true
}

# enter DIRECTORY UNSHARE-FLAGS SCRIPT: runs it there. All that it starts ends with it.
enter() {
    # shellcheck disable=SC2016
    unshare -mpf --kill-child "$2" sh -ec '
        mount --rbind "$0" "$0" && cd "$0"
        mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
        pivot_root . mnt && umount -l /mnt
        exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$1"' "$1" "$3" 3>&-
}
