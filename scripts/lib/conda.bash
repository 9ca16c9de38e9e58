# Programs from conda-forge: releases that Debian lacks, and servers that its packages would start.
# scripts/install-deps fetches them, and tests look for them.
# shellcheck shell=bash

CONDA_RUNTIMES=${TPROF_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/tprof}/conda

# The folder of each, and its packages.
declare -gA CONDA_PACKAGES=(
    [go]=go-nocgo [postgres]=postgresql [duckdb]=duckdb-cli [bats]=bats-core
    [python3.9]=python=3.9 [python3.10]=python=3.10 [python3.11]=python=3.11
    [python3.12]="python=3.12 numpy" [python3.13]=python=3.13 [python3.14]=python=3.14
)

# Debian 11 and Ubuntu 22.04 have an older one. Sets BATS to that or to conda-forge's.
find_recent_bats() {
    local folder
    for folder in '' "$CONDA_RUNTIMES/bats/bin/"; do
        if printf 'Bats 1.7\n%s\n' "$("${folder}bats" --version 2>/dev/null)" | sort -VC; then
            # shellcheck disable=SC2034
            BATS=${folder}bats
            return
        fi
    done
    return 1
}

# conda_install [NAME...]: by default all. A failure is only noted, since the tests that need a runtime skip without it.
conda_install() {
    local name prefix packages
    if ! command -v micromamba >/dev/null; then
        note "going on without other releases of runtimes, which need micromamba"
        return
    fi
    [ $# -gt 0 ] || set -- "${!CONDA_PACKAGES[@]}"
    for name; do
        prefix=$CONDA_RUNTIMES/$name
        [ "$(cat "$prefix/.packages" 2>/dev/null)" != "${CONDA_PACKAGES[$name]}" ] || continue
        note "fetching $name into $CONDA_RUNTIMES"
        read -ra packages <<<"${CONDA_PACKAGES[$name]}"
        rm -rf "$prefix"
        if micromamba create -qy -p "$prefix" -c conda-forge "${packages[@]}" >/dev/null; then
            echo "${packages[*]}" >"$prefix/.packages"
        else
            note "going on without $name"
        fi
    done
}
