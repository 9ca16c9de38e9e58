# Libraries, kernels and root file systems for each target architecture, unpacked from the
# distribution's own packages into a cache. The host's dpkg state is never touched.
# shellcheck shell=bash

ARCHITECTURES=(amd64 i386 arm64 armhf ppc64el s390x riscv64)
CACHE=${TPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tprof}
# Raise the suffix when what a cache entry holds changes.
CACHE_LAYOUT=1

# select_architecture ARCH: sets ARCH, TRIPLET, FLAVOUR (of Debian's kernel), CONSOLE, QEMU
# and QEMU_PACKAGE; and SUITE, where Debian 12 lacks the architecture.
# shellcheck disable=SC2034,SC2054
select_architecture() {
    ARCH=$1 SUITE=''
    case $ARCH in
    amd64)
        TRIPLET=x86_64-linux-gnu FLAVOUR=cloud-amd64 CONSOLE=ttyS0 QEMU_PACKAGE=x86
        QEMU=(qemu-system-x86_64 -M pc -cpu max -device virtio-blk-pci,drive=out)
        ;;
    i386)
        TRIPLET=i686-linux-gnu FLAVOUR=686-pae CONSOLE=ttyS0 QEMU_PACKAGE=x86
        QEMU=(qemu-system-i386 -M pc -device virtio-blk-pci,drive=out)
        ;;
    arm64)
        TRIPLET=aarch64-linux-gnu FLAVOUR=arm64 CONSOLE=ttyAMA0 QEMU_PACKAGE=arm
        QEMU=(qemu-system-aarch64 -M virt -cpu cortex-a57 -device virtio-blk-device,drive=out)
        ;;
    armhf)
        TRIPLET=arm-linux-gnueabihf FLAVOUR=armmp CONSOLE=ttyAMA0 QEMU_PACKAGE=arm
        QEMU=(qemu-system-arm -M virt -cpu cortex-a15 -device virtio-blk-device,drive=out)
        ;;
    ppc64el)
        TRIPLET=powerpc64le-linux-gnu FLAVOUR=powerpc64le CONSOLE=hvc0 QEMU_PACKAGE=ppc
        QEMU=(qemu-system-ppc64 -M pseries -cpu power9 -device virtio-blk-pci,drive=out)
        ;;
    s390x)
        TRIPLET=s390x-linux-gnu FLAVOUR=s390x CONSOLE=ttysclp0 QEMU_PACKAGE=misc
        QEMU=(qemu-system-s390x -M s390-ccw-virtio -device virtio-blk-ccw,drive=out)
        ;;
    riscv64)
        TRIPLET=riscv64-linux-gnu FLAVOUR=riscv64 CONSOLE=ttyS0 QEMU_PACKAGE=misc SUITE=trixie
        QEMU=(qemu-system-riscv64 -M virt -device virtio-blk-device,drive=out)
        ;;
    *) die "unknown architecture '$ARCH': choose from ${ARCHITECTURES[*]}" ;;
    esac
}

# cached NAME FUNCTION [ARGUMENT...]: prints the entry's directory, after having FUNCTION fill it
# if it is new. FUNCTION starts in an empty directory that holds only `entry`, its result.
cached() {
    local entry=$CACHE/$CACHE_LAYOUT/$1
    if [ ! -d "$entry" ]; then
        mkdir -p "${entry%/*}"
        (
            flock 9
            [ ! -d "$entry" ] || exit 0
            note "fetching $1 into $CACHE"
            trap 'rm -rf "$entry.new"' EXIT
            rm -rf "$entry.new"
            mkdir -p "$entry.new/entry"
            cd "$entry.new" || exit
            "${@:2}" >&2
            mv entry "$entry"
        ) 9>"$entry.lock"
    fi
    echo "$entry"
}

# open_archive [SUITE [deb-src]]: fetches the package lists for ARCH into ./apt, and sets APT_OPTIONS.
open_archive() {
    command -v apt-get >/dev/null || die "fetching packages for $ARCH needs apt-get"
    mkdir -p apt/lists/partial apt/cache/archives/partial apt/none
    : >apt/status
    APT_OPTIONS=(-qq -o "APT::Architecture=$ARCH" -o "APT::Architectures=$ARCH"
        -o "Dir::State=$PWD/apt" -o "Dir::State::lists=$PWD/apt/lists"
        -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt/cache"
        -o "Dir::Cache::pkgcache=pkgcache.bin" -o "APT::Sandbox::User=$(id -un)"
        -o Acquire::Languages=none -o Acquire::Retries=3)
    local sources=${TPROF_APT_SOURCES:-}
    if [ -n "${1:-}" ]; then
        sources=$PWD/apt/suite.list
        echo "${2:-deb} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $1 main" \
            >"$sources"
    fi
    if [ -n "$sources" ]; then
        APT_OPTIONS+=(-o "Dir::Etc::SourceList=$sources" -o "Dir::Etc::SourceParts=$PWD/apt/none")
    fi
    # Some source may lack this architecture; what matters is whether the packages are found.
    apt-get "${APT_OPTIONS[@]}" update >apt/log 2>&1 || true
}

# The Debian archive that this machine installs from.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$'
}

archive_lacks() {
    cat apt/log >&2
    die "apt's sources do not offer $* for $ARCH; set TPROF_APT_SOURCES to a sources.list that does"
}

# unpack DIRECTORY PACKAGE...
unpack() {
    local package
    apt-get "${APT_OPTIONS[@]}" download "${@:2}" || archive_lacks "${@:2}"
    for package in "${@:2}"; do
        dpkg-deb -x "$package"_*.deb "$1"
    done
}

# Makes a tree's absolute links relative, and /lib and /bin the same as their twins under /usr.
tidy_tree() {
    local link name
    for name in bin sbin lib lib64; do
        mkdir -p "$1/usr/$name" "$1/$name"
        cp -a "$1/$name/." "$1/usr/$name"
        rm -r "${1:?}/$name"
        ln -s "usr/$name" "$1/$name"
    done
    find "$1" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done
    rm -rf "${1:?}/usr/share" "$1"/usr/lib/*/gconv
}

fetch_sysroot() {
    open_archive "$SUITE"
    unpack entry libc6 libc6-dev linux-libc-dev libgcc-s1 busybox-static \
        libelf-dev libdw-dev libzstd-dev zlib1g-dev liblzma-dev libbz2-dev
    tidy_tree entry
    if [ "$SUITE" = trixie ]; then
        "$TRIPLET-gcc" -D_GNU_SOURCE -O2 -c "$ROOT/scripts/lib/elfutils_trees.c"
        "$TRIPLET-ar" rs "entry/usr/lib/$TRIPLET/libelf.a" elfutils_trees.o
    fi
}

# Leaves `vmlinuz`, and in `modules` the drivers for the disk and for zram, which the tests profile.
fetch_kernel() {
    local package module
    open_archive "${1:-$SUITE}"
    package=$(apt-cache "${APT_OPTIONS[@]:1}" depends "linux-image-$FLAVOUR" 2>/dev/null |
        awk '/Depends: linux-image-/ { print $2; exit }') || true
    [ -n "$package" ] || archive_lacks "linux-image-$FLAVOUR"
    unpack kernel "$package"
    cp kernel/boot/vmlinu[xz]-* entry/vmlinuz
    mkdir entry/modules
    find kernel -name '*.ko*' | grep -E '/(virtio(_blk|_ccw|_mmio|_ring|_pci[a-z_]*)?|zram|zsmalloc|lzo[^/]*)\.ko' |
        while read -r module; do
            cp "$module" entry/modules
        done
    find entry/modules -name '*.xz' -exec xz -d {} +
}

# Prints the directory of ARCH's headers, libraries and busybox.
sysroot_directory() {
    cached "sysroot-$ARCH" fetch_sysroot
}

# kernel_directory [SUITE]: prints the directory of ARCH's kernel, from this release or an older one.
kernel_directory() {
    cached "kernel-$ARCH${1:+-$1}" fetch_kernel "${1:-}"
}

fetch_source() {
    ARCH=$(dpkg --print-architecture)
    open_archive bookworm deb-src
    apt-get "${APT_OPTIONS[@]}" source --download-only "$1" || archive_lacks "the source of $1"
    tar -xf "$1"_*.orig.tar.* -C entry --strip-components=1
}

# source_directory PACKAGE: prints the directory of its makers' source, as Debian 12 has it.
source_directory() {
    cached "source-$1" fetch_source "$1"
}
