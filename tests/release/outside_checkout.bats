#!/usr/bin/env bats
# The product as others get it: from the .deb files, the tarball and a git URL, installed outside
# the checkout. Two of these compile everything, so CI runs them once: scripts/test tests/release/*

load ../e2e/common
load ../targets/checks

# profiles_with BIN-DIRECTORY: with nothing else of this project's on PATH.
profiles_with() {
    compile ryes ryes.c
    local path=$1:/usr/bin:/bin
    PATH=$path tcollect -- ./ryes 0.8
    PATH=$path gensyms -t ryes.trc
    rm ryes
    report_has_equal_halves "$(PATH=$path tprof ryes.trc)"
    contains "$(PATH=$path tprof ryes.trc --view asm)" first_half
    contains "$(PATH=$path tprof ryes.trc --format html)" "</html>"
}

# install_from DIRECTORY: unoptimised, which is much quicker and tests the same rules.
install_from() {
    env -u MAKEFLAGS make -s -j2 -C "$1" CFLAGS=-O0 PREFIX="$PWD/prefix" install
}

@test "from the two .deb packages" {
    need dpkg-deb dpkg-shlibdeps apt-get
    "$ROOT/scripts/build-deb" debs
    local target=(debs/tprof-target_*.deb) workstation=(debs/tprof_*.deb)
    apt-get --simulate install "./${target[0]}" "./${workstation[0]}"
    contains "$(dpkg-deb --field "${target[0]}" Depends)" libdw1
    lacks "$(dpkg-deb --field "${target[0]}" Depends)" capstone
    contains "$(dpkg-deb --field "${workstation[0]}" Depends)" libcapstone

    # A root of its own, with its own package database, which knows of no libraries.
    local dpkg=(env "PATH=$PATH:/usr/sbin:/sbin" dpkg "--root=$PWD/root" --log=dpkg.log --force-not-root --force-depends)
    mkdir -p root/var/lib/dpkg
    "${dpkg[@]}" --install "${target[0]}"
    equal "$(echo root/usr/bin/*)" "root/usr/bin/gensyms root/usr/bin/tcollect"
    "${dpkg[@]}" --install "${workstation[0]}"
    equal "$("${dpkg[@]}" --verify)" ""
    [ -f root/usr/share/man/man5/tprof-trc.5.gz ]
    profiles_with "$PWD/root/usr/bin"
    "${dpkg[@]}" --purge tprof tprof-target
    [ ! -e root/usr ]
}

@test "from the tarball, which can make itself again" {
    local archive
    archive=$(env -u MAKEFLAGS make -s -C "$ROOT" dist BUILD="$PWD/dist")
    tar xf "$archive"
    install_from tprof-*/
    equal "$(tar tf tprof-*/"$(env -u MAKEFLAGS make -s -C tprof-*/ dist)")" "$(tar tf "$archive")"
    rm -r tprof-*/
    profiles_with "$PWD/prefix/bin"
}

@test "from a clone of a git URL" {
    [ -e "$ROOT/.git" ] || skip "this is not a git checkout"
    git clone -q --depth 1 "file://$ROOT" 'a clone'
    install_from 'a clone'
    equal "$(git -C 'a clone' status --porcelain)" ""
    rm -rf 'a clone'
    profiles_with "$PWD/prefix/bin"
}
