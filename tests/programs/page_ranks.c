/* Rank 1 works in the maths library while the others spin in a barrier. */
#include <math.h>
#include <mpi.h>
#include <time.h>

static volatile double sum;

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (clock_t start = clock(); rank == 1 && clock() - start < CLOCKS_PER_SEC / 4;)
        for (int i = 0; i < 10000; i++)
            sum += pow(i, 1.0001);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
