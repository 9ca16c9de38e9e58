/* Each rank works for longer than the one before. */
#include <mpi.h>
#include <time.h>

__attribute__((noinline)) static void work(int rank)
{
    for (clock_t end = clock() + (rank + 1) * CLOCKS_PER_SEC / 5; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank);
    return MPI_Finalize();
}
