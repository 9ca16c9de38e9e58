/*
 * An n-body simulation in which each rank moves its own bodies.
 * Usage: mpi_nbody STEPS [SLOW-RANK]: that rank computes its forces four times over.
 */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

enum {
    OWN_BODIES = 64
};

struct vector {
    double x, y, z;
};

KEEP static void compute_forces(const struct vector *all, int count, const struct vector *own,
                                struct vector *forces)
{
    for (int i = 0; i < OWN_BODIES; i++) { /* outer loop */
        struct vector sum = {0, 0, 0};
        for (int j = 0; j < count; j++) { /* inner loop */
            struct vector to = {all[j].x - own[i].x, all[j].y - own[i].y, all[j].z - own[i].z};
            double squared = to.x * to.x + to.y * to.y + to.z * to.z + 0.01;
            double pull = 1 / (squared * sqrt(squared));
            sum.x += to.x * pull;
            sum.y += to.y * pull;
            sum.z += to.z * pull;
        }
        forces[i] = sum;
    }
}

KEEP static void move(struct vector *own, struct vector *speeds, const struct vector *forces)
{
    const double step = 0.001;
    for (int i = 0; i < OWN_BODIES; i++) {
        own[i].x += step * (speeds[i].x += step * forces[i].x);
        own[i].y += step * (speeds[i].y += step * forces[i].y);
        own[i].z += step * (speeds[i].z += step * forces[i].z);
    }
}

/* MPICH spins while it waits, which starves the others where ranks outnumber cores. */
static void exchange(const struct vector *own, struct vector *all)
{
    MPI_Request request;
    MPI_Iallgather(own, 3 * OWN_BODIES, MPI_DOUBLE, all, 3 * OWN_BODIES, MPI_DOUBLE, MPI_COMM_WORLD,
                   &request);
    for (int done = 0; !done; usleep(1000))
        for (int tries = 0; tries < 50 && !done; tries++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static struct vector own[OWN_BODIES], speeds[OWN_BODIES], forces[OWN_BODIES];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    int passes = argc > 2 && strtol(argv[2], NULL, 10) == rank ? 4 : 1;
    struct vector *all = calloc((size_t)ranks * OWN_BODIES, sizeof *all);
    if (!all)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (int i = 0; i < OWN_BODIES; i++)
        own[i] = (struct vector){sin(rank + i), cos(rank * i), sin(rank - i)};

    for (long step = 0; step < steps; step++) {
        if (step % 10 == 0)
            exchange(own, all);
        for (int pass = 0; pass < passes; pass++)
            compute_forces(all, ranks * OWN_BODIES, own, forces);
        move(own, speeds, forces);
    }
    exchange(own, all);
    free(all);
    return MPI_Finalize();
}
