/*
 * Usage: chaos SEED STEPS dump|map
 *
 * Forks, execs, opens libraries, generates, moves and reuses code, and is killed, all at random.
 * Whatever holds it, the code `work_N` is only ever called by `call_N`, so a stack shows whether a
 * name is right. Each process appends its CPU time to the file `used`. With seed 0 it only forks,
 * and replaces its code at once.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

#include "../../include/tprof_jit.h"
#include "spin.h"

#define KINDS 4
#define PAGE 4096

typedef void work(long);

/* It has no relocations, so its bytes run anywhere. */
KEEP __attribute__((section("model"), optimize("O0"))) void count_down(long count)
{
    while (count)
        count--;
}
extern const char model_start[] __asm__("__start_model"), model_end[] __asm__("__stop_model");

#define CALLER(n)                                                                                  \
    KEEP static void call_##n(work *code)                                                          \
    {                                                                                              \
        for (double end = cpu_seconds() + 0.03; cpu_seconds() < end;)                              \
            code(300000);                                                                          \
    }
CALLER(0)
CALLER(1)
CALLER(2)
CALLER(3)
static void (*const callers[KINDS])(work *) = {call_0, call_1, call_2, call_3};

static char **arguments;
static char *buffer;
static int buffer_kind = -1;
static bool map_begun;

static void announce(int kind, const char *code)
{
    char name[32], path[64];
    size_t size = (size_t)(model_end - model_start);
    snprintf(name, sizeof name, "work_%d", kind);
    if (!strcmp(arguments[3], "dump")) {
        tprof_jit_announce(name, code, size, NULL, 0);
        return;
    }
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, map_begun ? "a" : "w");
    map_begun = true;
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, size, name);
    fclose(map);
}

static char *write_code(char *page, size_t offset)
{
    if (!page)
        page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0);
    memcpy(page + offset, model_start, (size_t)(model_end - model_start));
    __builtin___clear_cache(page, page + PAGE);
    return page;
}

static void generate(int kind)
{
    buffer = write_code(buffer, 0);
    buffer_kind = kind;
    announce(kind, buffer);
}

/* Returns where its function was. */
static char *use_library(int kind)
{
    char name[32];
    snprintf(name, sizeof name, "./work_%d.so", kind);
    void *library = dlopen(name, RTLD_NOW);
    snprintf(name, sizeof name, "work_%d", kind);
    char *code = dlsym(library, name);
    callers[kind]((work *)code);
    dlclose(library);
    return code;
}

static void move_over_library(int kind)
{
    char *page = write_code(NULL, 0), *old = use_library((kind + 1) % KINDS);
    size_t offset = (size_t)old % PAGE;
    write_code(page, offset);
    if (mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, old - offset) == MAP_FAILED)
        abort();
    announce(kind, old);
    callers[kind]((work *)old);
    callers[kind]((work *)old);
}

static void sign_off(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    FILE *file = fopen("used", "a");
    fprintf(file, "{\"pid\": %d, \"seconds\": %f}\n", getpid(), used.tv_sec + used.tv_nsec / 1e9);
    fclose(file);
}

static void start_afresh(int steps)
{
    char seed[16], left[16];
    snprintf(seed, sizeof seed, "%d", rand());
    snprintf(left, sizeof left, "%d", steps);
    execl(arguments[0], arguments[0], seed, left, arguments[3], (char *)NULL);
    abort();
}

int main(int argc, char **argv)
{
    bool is_child = false;
    arguments = argv;
    srand((unsigned)atoi(argv[argc - 3]));
    for (int steps = atoi(argv[2]); steps > 0; steps--) {
        int kind = rand() % KINDS, choice = rand() % 10;
        if (!strcmp(argv[1], "0")) {
            generate(steps % KINDS);
            if (fork() == 0) {
                callers[steps % KINDS]((work *)buffer);
                break;
            }
        } else if (choice < 2) {
            use_library(kind);
        } else if (choice < 6) {
            if (choice < 5 || buffer_kind < 0)
                generate(kind);
            callers[buffer_kind]((work *)buffer);
        } else if (choice == 6) {
            move_over_library(kind);
        } else if (choice == 7) {
            start_afresh(steps - 1);
        } else if (!is_child && fork() == 0) {
            is_child = true;
            map_begun = false;
            steps = steps < 3 ? steps : 3;
            srand((unsigned)rand() + 1);
        }
    }
    while (wait(NULL) > 0)
        continue;
    sign_off();
    if (is_child && rand() % 2)
        raise(SIGKILL);
    return 0;
}
