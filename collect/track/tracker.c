#include "collect/track/tracker.h"

#include <stdio.h>

#include "collect/output/trace_output.h"
#include "collect/track/mappings.h"
#include "collect/track/samples.h"
#include "common/base/report.h"

/* How soon after its COMM record an exec maps the new program, with room for a busy machine. */
#define EXEC_MAPS_WITHIN UINT64_C(2000000000)

enum {
    CPUS_MAX = 1 << 16
};

struct tracker *tracker_new(const struct tracker_config *config)
{
    struct tracker *tracker = must_calloc(1, sizeof *tracker);
    tracker->config = *config;
    tracker->live = !config->locator.locate;
    tracker->now = tracker->saved_at = tracker->checked_at = monotonic_ns();
    tracker->arch = unwind_arch_named(config->run->architecture ? config->run->architecture : "");
    tracker->frames = must_malloc(TRC_DEPTH_MAX * sizeof *tracker->frames);
    tracker->unwinder = config->run->stacks != TRC_STACKS_NONE ? unwinder_new() : NULL;
    module_table_init(&tracker->modules, &tracker->config);
    if (config->python)
        tracker->splicer = splicer_new(config, ++tracker->modules.keys, &tracker->mapping_keys);
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    if (tracker->unwinder)
        unwinder_free(tracker->unwinder);
    splicer_free(tracker->splicer);
    process_table_free(&tracker->processes);
    kernel_space_free(&tracker->kernel);
    module_table_free(&tracker->modules);
    process_memory_close(&tracker->memory);
    map_free(&tracker->saved_modules);
    map_free(&tracker->confirmed);
    vector_free(&tracker->newcomers);
    vector_free(&tracker->last_exit);
    free(tracker->frames);
    free(tracker);
}

/* Adds an image in the place of any that has its pid. */
static struct error *add_image(struct tracker *tracker, uint32_t pid, const char *command,
                               struct process **added)
{
    struct process *old = process_table_find(&tracker->processes, pid);
    struct jit_mark leftover = {0};
    if (old) {
        TRY(jit_image_replace(tracker, old, &leftover));
        TRY(tracker_bury(tracker, old));
    }
    *added = tracker_add_process(tracker, pid, command);
    jit_image_succeed(tracker, *added, leftover);
    return NULL;
}

static struct error *add_fork(struct tracker *tracker, const struct record *record)
{
    struct process_table *table = &tracker->processes;
    if (record->fork.preexisting) {
        struct process *process = tracker_get_process(tracker, record->pid);
        if (record->fork.parent_pid != record->pid && !process->sampled)
            process->traced.parent_pid = record->fork.parent_pid;
        process_get_thread(table, process, record->tid);
        return NULL;
    }
    struct process *parent = tracker_get_process(tracker, record->fork.parent_pid);
    const struct thread *creator = process_find_thread(table, parent, record->fork.parent_tid);
    const char *name = creator ? creator->name : parent->command;
    if (record->pid == record->fork.parent_pid) {
        process_start_thread(table, parent, record->tid, name);
        return NULL;
    }
    struct process *child;
    TRY(add_image(tracker, record->pid, parent->command, &child));
    process_start_thread(table, child, record->tid, name);
    child->traced.parent_pid = parent->traced.pid;
    child->traced.rank = parent->traced.rank;
    child->program = parent->program;
    child->has_generated = parent->has_generated;
    if (parent->trusted_at < tracker->doubted_until)
        child->trusted_at = parent->trusted_at;
    address_space_copy(&child->space, &parent->space);
    return jit_image_fork(tracker, parent, child);
}

static struct error *add_exec(struct tracker *tracker, uint32_t pid, const char *name)
{
    AUTO_FREE char *command = must_strdup(name);
    const struct process *old = process_table_find(&tracker->processes, pid);
    struct trc_process before = old ? old->traced : (struct trc_process){.rank = TRC_NO_RANK};
    struct process *process;
    TRY(add_image(tracker, pid, command, &process));
    process->traced.parent_pid = before.parent_pid;
    process->traced.rank = before.rank;
    if (before.inner_pid)
        process->traced.inner_pid = process->owner.inner_pid = before.inner_pid;
    process_get_thread(&tracker->processes, process, pid);
    return NULL;
}

static struct error *add_comm(struct tracker *tracker, const struct record *record)
{
    const struct record_comm *comm = &record->comm;
    bool is_leader = record->pid == record->tid;
    bool is_known = process_table_find(&tracker->processes, record->pid);
    if (comm->cause == COMM_EXEC || (comm->cause == COMM_EITHER && is_leader && !is_known))
        return add_exec(tracker, record->pid, comm->name);
    struct process *process = tracker_get_process(tracker, record->pid);
    process_start_thread(&tracker->processes, process, record->tid, comm->name);
    if (is_leader && !process->command[0] && !process->sampled)
        snprintf(process->command, sizeof process->command, "%s", comm->name);
    if (is_leader && comm->cause == COMM_EITHER && process->space.mappings.count)
        process->unsure_exec_at = record->time;
    return NULL;
}

/* After an exec, the next file to be mapped is a program. After a rename it would be a library. */
static struct error *settle_unsure_exec(struct tracker *tracker, struct process *process,
                                        const struct record *record)
{
    const char *path = record->mmap.path;
    if (!process->unsure_exec_at || record->tid != record->pid || path[0] != '/' || path[1] == '/')
        return NULL;
    bool is_exec =
        record->time - process->unsure_exec_at < EXEC_MAPS_WITHIN && !module_path_is_library(path);
    process->unsure_exec_at = 0;
    if (!is_exec)
        return NULL;
    return add_exec(tracker, record->pid,
                    process_get_thread(&tracker->processes, process, record->tid)->name);
}

static struct error *add_mmap(struct tracker *tracker, const struct record *record)
{
    if (record->mmap.in_kernel) {
        kernel_space_add(&tracker->kernel, &tracker->modules, &tracker->mapping_keys,
                         &record->mmap);
        return NULL;
    }
    if (record->mmap.is_data)
        return NULL;
    struct error *failure =
        settle_unsure_exec(tracker, tracker_get_process(tracker, record->pid), record);
    tracker_map(tracker, tracker_get_process(tracker, record->pid), record);
    return failure;
}

static void add_exit(struct tracker *tracker, const struct record *record)
{
    struct process *process = process_table_find(&tracker->processes, record->pid);
    if (!process)
        return;
    process_end_thread(process, process_get_thread(&tracker->processes, process, record->tid),
                       tracker->time);
    tracker->exits++;
    if (record->cpu >= CPUS_MAX)
        return;
    if (record->cpu >= tracker->last_exit.count)
        vector_resize(&tracker->last_exit, record->cpu + 1);
    tracker->last_exit.items[record->cpu] = (struct exiting_thread){record->pid, record->tid};
}

static void add_loss(struct tracker *tracker, const struct record *record)
{
    struct trc_loss loss = {record->time / 1000, record->loss.kind, record->event,
                            record->loss.count};
    if (loss.count)
        trace_output_add_loss(tracker->config.output, &loss);
    if (loss.kind == TRC_LOSS_RECORDS && tracker->live)
        tracker->doubted_until =
            tracker->config.run->clock == TRC_CLOCK_MONOTONIC ? monotonic_ns() : tracker->time + 1;
}

struct error *tracker_add(struct tracker *tracker, const struct record *record)
{
    tracker->time = MAX_OF(tracker->time, record->time);
    switch (record->type) {
    case RECORD_SAMPLE:
        return tracker_add_sample(tracker, record);
    case RECORD_MMAP:
        return add_mmap(tracker, record);
    case RECORD_COMM:
        return add_comm(tracker, record);
    case RECORD_FORK:
        return add_fork(tracker, record);
    case RECORD_EXIT:
        add_exit(tracker, record);
        return tracker_bury_ended(tracker);
    case RECORD_LOSS:
        add_loss(tracker, record);
        break;
    case RECORD_SWITCH:
    case RECORD_NONE:
        break;
    }
    return NULL;
}

uint64_t tracker_serial_of(const struct tracker *tracker, uint32_t pid)
{
    const struct process *process = process_table_find(&tracker->processes, pid);
    return process ? process->traced.serial : 0;
}

bool tracker_is_running(const struct tracker *tracker, uint32_t pid)
{
    const struct process *process = process_table_find(&tracker->processes, pid);
    return process && !process_has_ended(process);
}

struct module *tracker_open_early(struct tracker *tracker, const struct record *record)
{
    if (record->type != RECORD_MMAP || record->mmap.in_kernel || record->mmap.is_data)
        return NULL;
    return module_table_get(&tracker->modules, record);
}
