/* Usage: permitted perf|ptrace. Prints yes or no. */
#include <stdio.h>
#include <string.h>

#include "tests/support/permitted.h"

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "perf") != 0 && strcmp(argv[1], "ptrace") != 0)) {
        fputs("usage: permitted perf|ptrace\n", stderr);
        return 2;
    }
    bool is_perf = strcmp(argv[1], "perf") == 0;
    puts((is_perf ? perf_events_are_permitted() : ptrace_is_permitted()) ? "yes" : "no");
    return 0;
}
