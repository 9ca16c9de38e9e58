#include "collect/track/process.h"

#include <stdio.h>

void process_table_free(struct process_table *table)
{
    while (table->all.count)
        process_table_remove(table, *vector_last(&table->all));
    vector_free(&table->all);
    map_free(&table->by_pid);
    map_free(&table->by_tid);
}

struct process *process_table_find(const struct process_table *table, uint32_t pid)
{
    uint32_t at = map_get(&table->by_pid, pid, 0);
    return at == MAP_NONE ? NULL : table->all.items[at];
}

struct process *process_table_add(struct process_table *table, uint32_t pid, const char *command)
{
    struct process *process = must_calloc(1, sizeof *process);
    snprintf(process->command, sizeof process->command, "%s", command);
    process->traced = (struct trc_process){.serial = ++table->serials,
                                           .pid = pid,
                                           .inner_pid = pid,
                                           .rank = TRC_NO_RANK,
                                           .command = process->command};
    *map_at(&table->by_pid, pid, 0) = (uint32_t)table->all.count;
    vector_push(&table->all, process);
    return process;
}

void process_table_remove(struct process_table *table, struct process *process)
{
    uint32_t at = map_get(&table->by_pid, process->traced.pid, 0);
    struct process *last = table->all.items[at] = table->all.items[--table->all.count];
    *map_at(&table->by_pid, last->traced.pid, 0) = at;
    map_remove(&table->by_pid, process->traced.pid, 0);

    vector_each (thread, &process->threads)
        map_remove(&table->by_tid, process->traced.serial, thread->tid);
    vector_free(&process->threads);
    address_space_free(&process->space);
    module_release(process->generated);
    code_pages_free(&process->pages);
    jit_image_release(process->jit);
    free(process);
}

struct thread *process_find_thread(const struct process_table *table, const struct process *process,
                                   uint32_t tid)
{
    uint32_t at = map_get(&table->by_tid, process->traced.serial, tid);
    return at == MAP_NONE ? NULL : &process->threads.items[at];
}

struct thread *process_get_thread(struct process_table *table, struct process *process,
                                  uint32_t tid)
{
    uint32_t count = (uint32_t)process->threads.count;
    uint32_t at = map_intern(&table->by_tid, process->traced.serial, tid, count);
    if (at == count) {
        struct thread thread = {.key = ++table->thread_keys, .tid = tid};
        memcpy(thread.name, process->command, sizeof thread.name);
        vector_push(&process->threads, thread);
        process->running++;
    }
    return &process->threads.items[at];
}

void process_start_thread(struct process_table *table, struct process *process, uint32_t tid,
                          const char *name)
{
    /* The name may be another thread's, which adding this one would move. */
    char copy[TASK_NAME_SIZE] = "";
    snprintf(copy, sizeof copy, "%s", name);
    struct thread *thread = process_get_thread(table, process, tid);
    if (thread->ended || strcmp(thread->name, copy) != 0)
        thread->key = ++table->thread_keys;
    memcpy(thread->name, copy, sizeof copy);
    process->running += thread->ended;
    thread->ended = false;
}

void process_end_thread(struct process *process, struct thread *thread, uint64_t time)
{
    process->running -= !thread->ended;
    process->leader_ended |= thread->tid == process->traced.pid;
    process->last_seen = thread->last_seen = time;
    thread->ended = true;
}

void process_forget_threads(struct process_table *table, struct process *process, uint64_t time)
{
    if (process->running == process->threads.count)
        return;
    for (size_t i = process->threads.count; i-- > 0;) {
        struct thread *thread = &process->threads.items[i];
        if (!thread->ended || thread->last_seen >= time)
            continue;
        uint32_t tid = thread->tid;
        *thread = process->threads.items[--process->threads.count];
        *map_at(&table->by_tid, process->traced.serial, thread->tid) = (uint32_t)i;
        map_remove(&table->by_tid, process->traced.serial, tid);
    }
}
