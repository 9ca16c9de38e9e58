#include "collect/proc/map_watch.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/report.h"
#include "common/target/proc_maps.h"

/* Reading mappings may take one part in this many of the time. */
#define READ_SHARE 10
/* Unused time is saved up to this much, since mappings come in bursts, as when a program starts. */
#define CREDIT_NS 400000000
#define READ_SIZE 4096

void map_watch_free(struct map_watch *watch)
{
    vector_each (process, &watch->processes)
        vector_free(&process->code);
    vector_free(&watch->processes);
    map_free(&watch->positions);
    buffer_free(&watch->text);
}

void map_watch_forget(struct map_watch *watch, pid_t pid)
{
    uint32_t position = map_get(&watch->positions, (uint64_t)pid, 0);
    if (position == MAP_NONE)
        return;
    struct watched_process *process = &watch->processes.items[position];
    vector_free(&process->code);
    *process = watch->processes.items[--watch->processes.count];
    *map_at(&watch->positions, (uint64_t)process->pid, 0) = position;
    map_remove(&watch->positions, (uint64_t)pid, 0);
}

/* mremap() can exchange code without a page fault or a change in size. */
static bool has_same_file(pid_t tid, const struct code_range *range)
{
    char link[96], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, range->start,
             range->end);
    ssize_t size = readlink(link, path, sizeof path);
    /* Before Linux 4.3 only root may ask. */
    if (size < 0)
        return !range->path_hash || errno != ENOENT;
    return hash_bytes(path, (size_t)size, 0) == range->path_hash;
}

static bool holds(const struct watched_process *process, pid_t tid, const struct task_stat *stat,
                  uint64_t pc)
{
    if (process->faults != stat->faults || process->size != stat->size)
        return false;
    vector_each (range, &process->code)
        if (pc >= range->start && pc < range->end)
            return has_same_file(tid, range);
    return false;
}

enum map_state map_watch_check(const struct map_watch *watch, pid_t pid, pid_t tid,
                               const struct task_stat *stat, uint64_t pc)
{
    uint32_t position = map_get(&watch->positions, (uint64_t)pid, 0);
    if (position == MAP_NONE)
        return MAPS_CHANGED;
    if (holds(&watch->processes.items[position], tid, stat, pc))
        return MAPS_CURRENT;
    return monotonic_ns() < watch->affordable_at ? MAPS_TOO_COSTLY : MAPS_CHANGED;
}

static struct error *note_code(void *context, const struct proc_mapping *mapping)
{
    struct watched_process *process = context;
    if (!mapping->executable)
        return NULL;
    uint64_t hash = mapping->inode ? hash_bytes(mapping->path, strlen(mapping->path), 0) : 0;
    vector_push(&process->code, (struct code_range){mapping->start, mapping->end, hash});
    return NULL;
}

static uint64_t own_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

struct bytes map_watch_read(struct map_watch *watch, pid_t pid, pid_t tid,
                            const struct task_stat *stat)
{
    uint64_t start = own_cpu_time();
    struct buffer *text = &watch->text;
    AUTO_CLOSE int fd = task_open(pid, tid, "maps");
    text->size = 0;
    for (ssize_t got; (got = read(fd, buffer_reserve(text, READ_SIZE), READ_SIZE)) > 0;)
        text->size += (size_t)got;

    uint32_t count = (uint32_t)watch->processes.count;
    uint32_t position = map_intern(&watch->positions, (uint64_t)pid, 0, count);
    if (position == count)
        vector_push(&watch->processes, (struct watched_process){pid});
    struct watched_process *process = &watch->processes.items[position];
    process->faults = stat->faults;
    process->size = stat->size;
    process->code.count = 0;
    error_discard(proc_maps_parse(buffer_bytes(text), note_code, process));

    uint64_t now = monotonic_ns(), earliest = now - MIN_OF(now, CREDIT_NS);
    uint64_t cost = READ_SHARE * (own_cpu_time() - start);
    watch->affordable_at = MIN_OF(MAX_OF(watch->affordable_at, earliest) + cost, now + cost);
    return buffer_bytes(text);
}
