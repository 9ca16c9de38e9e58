// Parallel regions with known faults. Usage: regions uneven|even|serial
#include <cstring>
#include <omp.h>

#include "spin.h"

namespace grid
{
KEEP void relax(double seconds)
{
#pragma omp parallel for schedule(static)
    for (int row = 0; row < 2; row++)
        SPIN(row ? seconds : seconds / 4);
}

KEEP void smooth(double seconds)
{
#pragma omp parallel for schedule(static)
    for (int row = 0; row < 2; row++)
        SPIN(seconds);
}
} // namespace grid

static KEEP void prepare(double seconds)
{
    SPIN(seconds);
}

int main(int argc, char **argv)
{
    omp_set_num_threads(2);
    for (int step = 0; argc > 1 && step < 40; step++) {
        grid::smooth(0.005);
        if (!std::strcmp(argv[1], "uneven"))
            grid::relax(0.015);
        if (!std::strcmp(argv[1], "serial"))
            prepare(0.01);
    }
}
