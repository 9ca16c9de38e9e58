/* Spends its time in libc's qsort and in what that calls back. Usage: guest_sort CPU-SECONDS */
#include <stdlib.h>

#include "spin.h"

static unsigned keys[4096];

KEEP static unsigned scramble(unsigned key)
{
    for (int round = 0; round < 24; round++)
        key = (key ^ (key >> 13)) * 2654435761U;
    return key;
}

KEEP static int compare_keys(const void *a, const void *b)
{
    unsigned left = scramble(*(const unsigned *)a), right = scramble(*(const unsigned *)b);
    return (left > right) - (left < right);
}

KEEP static unsigned sort_keys(unsigned first)
{
    size_t count = sizeof keys / sizeof *keys;
    for (size_t i = 0; i < count; i++)
        keys[i] = first + (unsigned)i;
    qsort(keys, count, sizeof *keys, compare_keys);
    return keys[0] + 1;
}

int main(int argc, char **argv)
{
    double until = cpu_seconds() + strtod(argv[argc - 1], NULL);
    unsigned first = 0;
    while (cpu_seconds() < until)
        first = sort_keys(first);
    return 0;
}
