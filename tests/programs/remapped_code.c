/*
 * Runs ./early.so and ./late.so by turns at one address.
 * Usage: remapped_code reload|exchange OTHER-MAPPINGS
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

typedef void function(void);

static volatile int calls;

KEEP static void call_early(function *early)
{
    early();
    calls++;
}

KEEP static void call_late(function *late)
{
    late();
    calls--;
}

static void reload(void)
{
    void *library = dlopen("./early.so", RTLD_NOW);
    call_early((function *)dlsym(library, "early"));
    dlclose(library);
    library = dlopen("./late.so", RTLD_NOW);
    call_late((function *)dlsym(library, "late"));
    dlclose(library);
}

static void swap_pages(uintptr_t a, uintptr_t b)
{
    static void *spare;
    size_t size = (size_t)getpagesize();
    void *first = (void *)(a - a % size), *second = (void *)(b - b % size);
    int flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    if (!spare)
        spare = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mremap(first, size, size, flags, spare) == MAP_FAILED ||
        mremap(second, size, size, flags, first) == MAP_FAILED ||
        mremap(spare, size, size, flags, second) == MAP_FAILED)
        _exit(1);
}

/* The two functions are alike, and so have the same place in their pages. */
static void exchange(void)
{
    static function *early, *late;
    if (!early) {
        early = (function *)dlsym(dlopen("./early.so", RTLD_NOW), "early");
        late = (function *)dlsym(dlopen("./late.so", RTLD_NOW), "late");
    }
    call_early(early);
    swap_pages((uintptr_t)early, (uintptr_t)late);
    call_late(early);
    swap_pages((uintptr_t)early, (uintptr_t)late);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            return 1;
    while (cpu_seconds() < 0.7)
        (strcmp(argv[1], "reload") ? exchange : reload)();
    return 0;
}
