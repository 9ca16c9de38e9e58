#include "collect/ptrace/tracee.h"

#include <sys/resource.h>

#define KEEPING_FILES_MAX 128

void tracee_close_files(struct tracee_table *table, struct tracee *tracee)
{
    memory_close_at(&tracee->stat_fd);
    memory_close_at(&tracee->schedstat_fd);
    table->keeping_files -= tracee->keeps_files;
    tracee->keeps_files = false;
}

void tracee_table_free(struct tracee_table *table)
{
    while (table->all.count)
        tracee_remove(table, *vector_last(&table->all));
    vector_free(&table->all);
    map_free(&table->positions);
}

struct tracee *tracee_find(const struct tracee_table *table, pid_t tid)
{
    uint32_t position = map_get(&table->positions, (uint64_t)tid, 0);
    return position == MAP_NONE ? NULL : table->all.items[position];
}

struct tracee *tracee_add(struct tracee_table *table, pid_t pid, pid_t tid)
{
    struct tracee *tracee = must_malloc(sizeof *tracee);
    *tracee = (struct tracee){
        .pid = pid, .tid = tid, .cpu = TRC_NO_CPU, .stat_fd = -1, .schedstat_fd = -1};
    *map_at(&table->positions, (uint64_t)tid, 0) = (uint32_t)table->all.count;
    vector_push(&table->all, tracee);
    return tracee;
}

void tracee_remove(struct tracee_table *table, struct tracee *tracee)
{
    uint32_t position = map_get(&table->positions, (uint64_t)tracee->tid, 0);
    struct tracee *last = table->all.items[--table->all.count];
    table->all.items[position] = last;
    *map_at(&table->positions, (uint64_t)last->tid, 0) = position;
    map_remove(&table->positions, (uint64_t)tracee->tid, 0);
    tracee_close_files(table, tracee);
    repair_free(&tracee->repair);
    free(tracee);
}

/* Most descriptors are left to the tracker, which holds mapped files open. */
static bool may_keep_files(const struct tracee_table *table)
{
    struct rlimit limit;
    return table->keeping_files < KEEPING_FILES_MAX && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           table->keeping_files < limit.rlim_cur / 16;
}

static void release_file(struct tracee_table *table, struct tracee *tracee, int *fd)
{
    if (!tracee->keeps_files && tracee->idle_looks == 0 && may_keep_files(table)) {
        tracee->keeps_files = true;
        table->keeping_files++;
    }
    if (!tracee->keeps_files)
        memory_close_at(fd);
}

bool tracee_read_stat(struct tracee_table *table, struct tracee *tracee, struct task_stat *stat)
{
    if (tracee->stat_fd < 0)
        tracee->stat_fd = task_open(tracee->pid, tracee->tid, "stat");
    bool read = task_read_stat(tracee->stat_fd, stat);
    release_file(table, tracee, &tracee->stat_fd);
    return read;
}

struct task_schedule tracee_schedule(struct tracee_table *table, struct tracee *tracee)
{
    if (tracee->schedstat_fd < 0)
        tracee->schedstat_fd = task_open(tracee->pid, tracee->tid, "schedstat");
    struct task_schedule schedule = task_read_schedule(tracee->schedstat_fd);
    release_file(table, tracee, &tracee->schedstat_fd);
    return schedule;
}

uint64_t tracee_cpu_time(struct tracee_table *table, struct tracee *tracee)
{
    struct task_stat stat;
    struct task_schedule schedule = tracee_schedule(table, tracee);
    if (schedule.turns)
        return schedule.cpu_time;
    return tracee_read_stat(table, tracee, &stat) ? stat.cpu_time : 0;
}
