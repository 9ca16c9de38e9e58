/*
 * Tells a profiler about code that a program generates. Copy this file into your project; it is
 * C99 and C++11, for Linux, and needs no library. After writing the code and before running it:
 *
 *     tprof_jit_announce("matmul_8x8", code, size, NULL, 0);
 *
 * The first call creates the jitdump jit-PID.dump in $JITDUMPDIR, or else in /tmp, and maps it,
 * which is how tcollect and `perf record -k mono` learn of it. A later call for the same addresses
 * replaces the earlier from that moment on. Any thread and any source file may call; a forked child
 * starts a file of its own.
 *
 * With -std=c99 and the like, define _POSIX_C_SOURCE as 200809L before the first #include.
 */
#ifndef TPROF_JIT_H
#define TPROF_JIT_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The code from `offset` up to the next entry's comes from this line. */
struct tprof_jit_line {
    size_t offset;
    const char *file;
    unsigned line;
};

/*
 * Records that the `size` readable bytes at `code` are the function `name`. `lines` is in order of
 * offset, and may be NULL. Nothing is kept of the arguments. Returns 0, or -1 with errno set.
 */
static inline int tprof_jit_announce(const char *name, const void *code, size_t size,
                                     const struct tprof_jit_line *lines, size_t line_count);

/* The rest is private. */

struct tprof_jit_state {
    int holder; /* the pid of the process that has the lock; a child can see that it is stale */
    int pid;    /* of the process that opened the file */
    int fd;
    uint64_t size, count;
};

/* Weak, so that all the source files and libraries of a program share one. */
extern struct tprof_jit_state tprof_jit_shared;
__attribute__((weak, visibility("default"))) struct tprof_jit_state tprof_jit_shared;

static inline uint64_t tprof_jit_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline uint32_t tprof_jit_machine(void)
{
#if defined(__k1om__) || defined(__MIC__)
    return 181;
#elif defined(__x86_64__)
    return 62;
#elif defined(__i386__)
    return 3;
#elif defined(__aarch64__)
    return 183;
#elif defined(__arm__)
    return 40;
#elif defined(__powerpc64__)
    return 21;
#elif defined(__powerpc__)
    return 20;
#elif defined(__s390__)
    return 22;
#elif defined(__riscv)
    return 243;
#else
    return 0;
#endif
}

static inline char *tprof_jit_put(char *at, const void *data, size_t size)
{
    memcpy(at, data, size);
    return at + size;
}

static inline char *tprof_jit_put_pair(char *at, uint32_t first, uint32_t second)
{
    return tprof_jit_put(tprof_jit_put(at, &first, sizeof first), &second, sizeof second);
}

static inline char *tprof_jit_put_word(char *at, uint64_t word)
{
    return tprof_jit_put(at, &word, sizeof word);
}

/* A write that fails leaves the size alone, so the next record goes over what it left. */
static inline int tprof_jit_append(struct tprof_jit_state *state, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(state->fd, data + done, size - done, (off_t)(state->size + done));
        if (wrote < 0 && errno != EINTR)
            return -1;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    state->size += size;
    return 0;
}

static inline int tprof_jit_open(struct tprof_jit_state *state, int pid)
{
    const char *directory = getuid() == geteuid() ? getenv("JITDUMPDIR") : NULL;
    char path[4096], header[40], *at = header;
    if (snprintf(path, sizeof path, "%s/jit-%d.dump", directory && *directory ? directory : "/tmp",
                 pid) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    /* A new file every time: the name may be left from another process, or be a planted link. */
    unlink(path);
    state->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (state->fd < 0)
        return -1;
    state->size = 0;
    at = tprof_jit_put_pair(at, 0x4A695444, 1); /* magic number and version */
    at = tprof_jit_put_pair(at, sizeof header, tprof_jit_machine());
    at = tprof_jit_put_pair(at, 0, (uint32_t)pid);
    at = tprof_jit_put_word(at, tprof_jit_now());
    tprof_jit_put_word(at, 0); /* flags */
    if (tprof_jit_append(state, header, sizeof header)) {
        int cause = errno;
        close(state->fd);
        errno = cause;
        return -1;
    }
    /* A noexec file system refuses this. The file is then still good for `tprof --jit`. */
    (void)mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, state->fd, 0);
    state->pid = pid;
    return 0;
}

static inline const char *tprof_jit_file_of(const struct tprof_jit_line *line)
{
    return line->file ? line->file : "";
}

static inline int tprof_jit_write(struct tprof_jit_state *state, const char *name, const void *code,
                                  size_t size, const struct tprof_jit_line *lines,
                                  size_t line_count)
{
    uint64_t address = (uintptr_t)code, now = tprof_jit_now();
    uint64_t lines_size = line_count ? 32 : 0, load_size = (uint64_t)size + strlen(name) + 57;
    for (size_t i = 0; i < line_count; i++)
        lines_size += strlen(tprof_jit_file_of(&lines[i])) + 17;
    if (size > INT32_MAX || lines_size + load_size > INT32_MAX) {
        errno = EOVERFLOW;
        return -1;
    }
    char *records = (char *)malloc((size_t)(lines_size + load_size)), *at = records;
    if (!records)
        return -1;
    if (line_count) {
        at = tprof_jit_put_pair(at, 2, (uint32_t)lines_size); /* JIT_CODE_DEBUG_INFO */
        at = tprof_jit_put_word(at, now);
        at = tprof_jit_put_word(at, address);
        at = tprof_jit_put_word(at, line_count);
    }
    for (size_t i = 0; i < line_count; i++) {
        const char *file = tprof_jit_file_of(&lines[i]);
        at = tprof_jit_put_word(at, address + lines[i].offset);
        at = tprof_jit_put_pair(at, lines[i].line, 0);
        at = tprof_jit_put(at, file, strlen(file) + 1);
    }
    at = tprof_jit_put_pair(at, 0, (uint32_t)load_size); /* JIT_CODE_LOAD */
    at = tprof_jit_put_word(at, now);
    at = tprof_jit_put_pair(at, (uint32_t)state->pid, (uint32_t)state->pid);
    at = tprof_jit_put_word(tprof_jit_put_word(at, address), address);
    at = tprof_jit_put_word(tprof_jit_put_word(at, size), state->count++);
    at = tprof_jit_put(tprof_jit_put(at, name, strlen(name) + 1), code, size);
    int result = tprof_jit_append(state, records, (size_t)(at - records)), cause = errno;
    free(records);
    errno = cause;
    return result;
}

static inline int tprof_jit_announce(const char *name, const void *code, size_t size,
                                     const struct tprof_jit_line *lines, size_t line_count)
{
    struct tprof_jit_state *state = &tprof_jit_shared;
    int pid = (int)getpid();
    if (!name || !code) {
        errno = EINVAL;
        return -1;
    }
    while (__atomic_exchange_n(&state->holder, pid, __ATOMIC_ACQUIRE) == pid)
        sched_yield();
    int result = state->pid == pid ? 0 : tprof_jit_open(state, pid);
    if (!result)
        result = tprof_jit_write(state, name, code, size, lines, lines ? line_count : 0);
    __atomic_store_n(&state->holder, 0, __ATOMIC_RELEASE);
    return result;
}

#ifdef __cplusplus
}
#endif

#endif
