/* Programs that make the collector's life hard. Usage: collector_workloads MODE [ARGUMENT...] */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#ifndef BUSY
#define BUSY busy
#endif

#define SECONDS 0.1
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void loop_function(long count);

/* It refers to nothing, so a copy runs anywhere. Its page is its own, so that it can be replaced.
 */
__attribute__((section("loop"), aligned(65536), no_stack_protector)) KEEP void BUSY(long count);
void BUSY(long count)
{
    for (volatile long i = 0; i < count; i++)
        continue;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines them. */
extern char __start_loop[], __stop_loop[];

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *must(void *result)
{
    if (!result || result == MAP_FAILED) {
        perror("collector_workloads");
        exit(1);
    }
    return result;
}

static void run(void *code, double seconds)
{
    for (double until = cpu_seconds() + seconds; cpu_seconds() < until;)
        ((loop_function *)code)(200000);
}

static char *place_loop(char *at)
{
    memcpy(at, __start_loop, (size_t)(__stop_loop - __start_loop));
    __builtin___clear_cache(at, at + (__stop_loop - __start_loop));
    return at;
}

static char *anonymous(void *at)
{
    return must(
        mmap(at, page_size(), RWX, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0));
}

static void await_file(const char *path)
{
    while (path && access(path, F_OK) != 0)
        usleep(10000);
}

static void say_ready(void)
{
    close(creat("ready", 0600));
}

/* Leaves the collector time to read our memory, however busy the machine is. */
static void linger(void)
{
    usleep(200000);
}

static void *thread_main(void *barrier)
{
    pthread_barrier_wait(barrier);
    run((void *)BUSY, 0.0004);
    return NULL;
}

static void threads(char **words)
{
    unsigned count = (unsigned)atoi(words[0]);
    pthread_t *ids = must(calloc(count, sizeof *ids));
    pthread_barrier_t barrier;
    pthread_attr_t small;
    pthread_barrier_init(&barrier, NULL, count + 1);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&ids[i], &small, thread_main, &barrier))
            must(NULL);
    say_ready();
    await_file(words[1]);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
    free(ids);
}

static void storm(char **words)
{
    for (int i = atoi(words[0]); i > 0; i--) {
        if (!fork()) {
            if (i % 10 == 0)
                execl("/bin/true", "true", (char *)NULL);
            _exit(0);
        }
        wait(NULL);
    }
    run((void *)BUSY, SECONDS);
}

static void spin(char **words)
{
    say_ready();
    await_file(words[0] ? words[1] : NULL);
    run((void *)BUSY, words[0] ? strtod(words[0], NULL) : SECONDS);
}

static void then_exec(char **words)
{
    run((void *)BUSY, SECONDS);
    execv(words[0], words);
    must(NULL);
}

static void named(char **words)
{
    prctl(PR_SET_NAME, words[0]);
    run((void *)BUSY, SECONDS);
}

/* LIBRARY FUNCTION pairs in turn, then generated code where the last function was. */
static void plugins(char **words)
{
    void *function = NULL;
    for (; *words; words += 2) {
        void *library = must(dlopen(words[0], RTLD_NOW));
        function = must(dlsym(library, words[1]));
        printf("%p\n", function);
        run(function, SECONDS);
        dlclose(library);
    }
    run(place_loop(anonymous(function) + 128), SECONDS);
    linger();
}

static void write_perf_map(const void *code, const char *name, const char *mode)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    FILE *map = must(fopen(path, mode));
    fprintf(map, "%lx 100 %s\n", (unsigned long)(uintptr_t)code, name);
    fclose(map);
}

/* Two pieces of code on one page, with a counter that changes all the time. The map is removed. */
static void generated(char **words)
{
    char *page = anonymous(NULL), path[64];
    for (int i = 0; i < 2; i++) {
        char *code = place_loop(page + 512 * i);
        write_perf_map(code, i ? "second piece" : "first piece", "a");
        for (int step = 0; step < 10; step++) {
            page[3000]++;
            run(code, SECONDS / 10);
        }
        linger();
    }
    if (words[0] && !fork()) {
        run(page, SECONDS);
        linger();
        _exit(0);
    }
    wait(NULL);
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    unlink(path);
}

/* As a JVM does: the whole map is written again, after the collector has saved the first. */
static void rewritten_map(char **words)
{
    char *code = place_loop(anonymous(NULL));
    write_perf_map(code, "draft", "w");
    run(code, SECONDS);
    await_file(words[0]);
    write_perf_map(code, "the final name", "w");
}

/* A jitdump whose code bytes are easy to find. It is gone before the program is. */
static void dumped(char **words)
{
    (void)words;
    char *code = place_loop(anonymous(NULL)), path[64];
    uint32_t pid = (uint32_t)getpid();
    const struct {
        uint32_t magic, version, header_size, machine, padding, pid;
        uint64_t time, flags;
        uint32_t type, size;
        uint64_t load_time;
        uint32_t load_pid, load_tid;
        uint64_t address, code_address, code_size, index;
        char name[8], code[64];
    } dump = {
        0x4a695444,      1,  40, 0,        0,       pid, 1, 0, 0, 128, 1, pid, pid, (uintptr_t)code,
        (uintptr_t)code, 64, 0,  "dumped", "SECRET"};
    snprintf(path, sizeof path, "jit-%u.dump", pid);
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (write(fd, &dump, sizeof dump) < 0)
        must(NULL);
    must(mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0));
    run(code, SECONDS);
    linger();
    unlink(path);
}

static void memory_file(char **words)
{
    (void)words;
    int fd = memfd_create("code", 0);
    if (ftruncate(fd, (off_t)page_size()))
        must(NULL);
    place_loop(must(mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)));
    run(must(mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0)), SECONDS);
    linger();
}

/* mremap() leaves no record. */
static void moved_code(char **words)
{
    (void)words;
    char *target = must(mmap(NULL, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    char *page = place_loop(anonymous(NULL));
    run(must(mremap(page, page_size(), page_size(), MREMAP_FIXED | MREMAP_MAYMOVE, target)),
        SECONDS);
    linger();
}

static void anonymous_text(char **words)
{
    char *copy = must(malloc(page_size()));
    memcpy(copy, __start_loop, page_size());
    memcpy(anonymous(__start_loop), copy, page_size());
    __builtin___clear_cache(__start_loop, __start_loop + page_size());
    free(copy);
    spin(words);
    linger();
}

/* FILE OFFSET: runs the function that starts at that offset of the file. */
static void from_file(char **words)
{
    int fd = open(words[0], O_RDONLY);
    off_t offset = (off_t)strtoll(words[1], NULL, 0), slack = offset % (off_t)page_size();
    char *page =
        must(mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, offset - slack));
    run(page + slack, SECONDS);
}

KEEP static void touch_pages(char **words)
{
    size_t size = (size_t)atoi(words[0]) * page_size(), step = page_size();
    char *memory =
        must(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += step)
        ((volatile char *)memory)[at] = 1;
}

/* Mapping records by the thousand while the collector is stopped, then another program. */
static void flood(char **words)
{
    say_ready();
    await_file(words[0]);
    for (int i = 0; i < 20000; i++)
        munmap(anonymous(NULL), page_size());
    execv(words[1], words + 1);
    must(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(char **words);
    } modes[] = {
        {"spin", spin},           {"threads", threads},
        {"storm", storm},         {"exec", then_exec},
        {"named", named},         {"plugins", plugins},
        {"generated", generated}, {"memfd", memory_file},
        {"mremap", moved_code},   {"anonymous-text", anonymous_text},
        {"from-file", from_file}, {"faults", touch_pages},
        {"flood", flood},         {"rewritten-map", rewritten_map},
        {"jitdump", dumped},
    };
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (!strcmp(argv[1], modes[i].name)) {
            modes[i].run(argv + 2);
            return 0;
        }
    }
    return 2;
}
