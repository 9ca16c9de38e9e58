/* Functions whose names are easy to get wrong. It is linked and inspected, never run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

int shared_total;

KEEP static int hidden_helper(int value)
{
    for (int i = 0; i < value; i++)
        shared_total += puts("helper");
    return shared_total;
}

static inline __attribute__((always_inline)) int inlined_step(int value)
{
    return hidden_helper(value) * 3;
}

int exported_work(int value);
KEEP int exported_work(int value)
{
    return inlined_step(value) + 1;
}

int exported_weak(int value) __attribute__((weak, alias("exported_work")));
int alias(int value) __attribute__((visibility("hidden"), alias("exported_work")));

__attribute__((cold)) KEEP static void complain(const char *text)
{
    puts(text);
}

int with_cold_part(const char *text);
KEEP int with_cold_part(const char *text)
{
    if (!text) {
        complain("no text");
        text = getenv("HOME") ? "set" : "unset";
    }
    return (int)strlen(text) + 1;
}

__attribute__((noinline)) static int cloned(int count, int unused, int factor)
{
    (void)unused;
    for (int i = 0; i < count; i++)
        shared_total += puts("clone") * factor;
    return shared_total;
}

int main(int argc, char **argv)
{
    return exported_work(argc) + with_cold_part(argv[1]) + cloned(argc, 0, 7);
}
