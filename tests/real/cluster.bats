#!/usr/bin/env bats
# The recipes of docs/mpi.md, on a Slurm cluster of two nodes in a private network namespace.

load ../e2e/common
load roots

PACKAGES=slurmctld,slurmd,slurm-client,munge,openmpi-bin,libopenmpi-dev,gcc,libc6-dev,iproute2,mpich,libmpich-dev,procps,hostname

# recipe N: the nth block of shell commands in the page, for a job of four ranks.
recipe() {
    awk -v wanted="$1" '/^```/ { inside = $0 == "```sh" && ++seen == wanted; next } inside' "$ROOT/docs/mpi.md" |
        sed -E 's/(-np|-n) (30|4096)/\1 4/'
}

# job NAME MPI LINES: a batch script, which runs in a folder of its own and with that MPI.
job() {
    mkdir -p "root/shared/$1/job"
    cat >"root/shared/$1/script" <<END
#!/bin/bash -e
mpiexec() { command mpiexec.$2 "\$@"; }
export SHARED=\$PWD NODES=\$SLURM_JOB_NUM_NODES
srun -N2 --ntasks-per-node=1 rm -rf /tmp/job
cp ../nbody.$2 nbody
$3
touch passed
END
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -a "$(root_directory cluster bookworm $PACKAGES)" root
    cp "$ROOT"/build/amd64/bin/{tcollect,gensyms} "$BUILD_DIR/bin/tprof" root/usr/local/bin
    ldd "$BUILD_DIR/bin/tprof" | grep -o '/[^ ]*' | xargs cp -Ln -t root/usr/lib/x86_64-linux-gnu
    cp "$ROOT/tests/real/"{start-cluster,rank_work.c} root/
    job mpich mpich "$(recipe 1 && recipe 2 | grep MPICH)"
    job openmpi openmpi "$(recipe 1 && recipe 2 | grep 'Open MPI')"
    job slurm openmpi "$(recipe 1 && recipe 2 | grep Slurm)"
    job reduce-mpich mpich "$(recipe 3 | grep -v ^srun)"
    job reduce-slurm openmpi "$(recipe 3 | grep -v ^mpiexec)"
    job plain openmpi "tcollect -- /bin/true"
    enter root -nu /start-cluster >log 2>&1 || { cat log root/var/log/slurm/* && false; }
}

# check_job NAME
check_job() {
    cd "$BATS_FILE_TMPDIR/root/shared/$1" || return
    [ -e passed ] || { cat slurm-*.out && false; }
    equal "$(query '[.rows[] | select(.rank) | "\(.rank)@\(.host)"] | sort | join(" ")' job --view ranks)" \
        "0@node1 1@node1 2@node2 3@node2"
    equal "$(cd job && echo *.syms)" "node1.syms node2.syms"
    equal "$(query '.rows[] | select(.function == "work") | .ranks.max_rank' job --view functions)" 3
    equal "$(query '[.rows[] | select(.kind == "kernel") | .problem] | unique | tostring' job --view modules)" '[null]'
}

@test "MPICH's mpiexec" {
    check_job mpich
}

@test "Open MPI's mpiexec" {
    check_job openmpi
}

@test "srun takes one snapshot on each node" {
    check_job slurm
}

@test "reducing node by node, under mpiexec and under srun" {
    check_job reduce-mpich
    check_job reduce-slurm
}

@test "a batch script's own command is no rank" {
    [ -e "$BATS_FILE_TMPDIR/root/shared/plain/true.trc" ]
}
