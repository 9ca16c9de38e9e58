/* Spends its time in one function, inlined in two places. Usage: hot CPU-SECONDS */
#include <stdlib.h>

#include "../spin.h"

static inline __attribute__((always_inline)) void busy(double seconds)
{
    SPIN(seconds); /* hot-line */
}

KEEP static void first_caller(double seconds)
{
    busy(seconds);
}

KEEP static void second_caller(double seconds)
{
    busy(seconds);
}

KEEP static void never_called(void)
{
    busy(1);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        never_called();
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    first_caller(seconds / 2);
    second_caller(seconds / 2);
    return 0;
}
