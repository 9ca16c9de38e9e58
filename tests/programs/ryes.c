/* Two equally busy functions. Usage: ryes [CPU-SECONDS] */
#include <stdlib.h>

#include "spin.h"

KEEP static void first_half(double seconds)
{
    SPIN(seconds);
}

KEEP static void second_half(double seconds)
{
    SPIN(seconds);
}

int main(int argc, char **argv)
{
    double until = cpu_seconds() + (argc > 1 ? strtod(argv[1], NULL) : 1);
    while (cpu_seconds() < until) {
        first_half(0.025);
        second_half(0.025);
    }
    return 0;
}
