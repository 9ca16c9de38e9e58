#include "collect/track/upkeep.h"

#include <errno.h>
#include <signal.h>

#include "collect/output/trace_output.h"
#include "collect/track/rescue.h"
#include "collect/track/tracker_state.h"
#include "common/base/report.h"

#define MILLISECOND UINT64_C(1000000)
#define SAVE_INTERVAL (1000 * MILLISECOND)
#define CHECK_INTERVAL (10000 * MILLISECOND)
/* The kernel goes on sampling a task for a while after its exit record. */
#define AFTERLIFE (100 * MILLISECOND)
/* An exec has set up its environment by then, and most short programs are gone. */
#define INSPECT_AFTER (5 * MILLISECOND)

enum {
    EXITS_PER_BURIAL = 128
};

struct error *tracker_bury(struct tracker *tracker, struct process *process)
{
    struct error *failure = jit_image_close(tracker, process);
    trace_output_process_gone(tracker->config.output, process->traced.serial);
    process_table_remove(&tracker->processes, process);
    return failure;
}

static struct error *bury_before(struct tracker *tracker, uint64_t time)
{
    struct process_table *table = &tracker->processes;
    tracker->buried_at = tracker->time;
    tracker->exits = 0;
    for (size_t i = table->all.count; i-- > 0;) {
        struct process *process = table->all.items[i];
        if (process_has_ended(process) && process->last_seen < time)
            TRY(tracker_bury(tracker, process));
        else
            process_forget_threads(table, process, time);
    }
    return NULL;
}

struct error *tracker_bury_ended(struct tracker *tracker)
{
    if (tracker->exits < EXITS_PER_BURIAL || tracker->time - tracker->buried_at < AFTERLIFE)
        return NULL;
    return bury_before(tracker, tracker->time - AFTERLIFE);
}

/* Ends the processes whose exit records were lost or came before the collector did. */
static void check_for_life(struct tracker *tracker)
{
    vector_each (at, &tracker->processes.all) {
        struct process *process = *at;
        pid_t pid = (pid_t)process->traced.pid;
        if (pid <= 0 || process_has_ended(process) || !kill(pid, 0) || errno != ESRCH)
            continue;
        process->leader_ended = true;
        vector_each (thread, &process->threads)
            process_end_thread(process, thread, tracker->time);
    }
}

static void follow_newcomers(struct tracker *tracker)
{
    size_t kept = 0;
    for (size_t i = 0; i < tracker->newcomers.count; i++) {
        uint32_t pid = tracker->newcomers.items[i];
        struct process *process = process_table_find(&tracker->processes, pid);
        if (!process || process_has_ended(process))
            continue;
        if (process->generated || tracker->now - process->created >= INSPECT_AFTER)
            tracker_inspect(tracker, process);
        struct jit_files *files =
            process->generated ? &jit_image_of(tracker, process)->files : NULL;
        if (files && !files->has_map)
            jit_files_look_for_map(files, &process->owner, tracker->config.output);
        bool awaits_map = files && !files->has_map;
        if (!process->inspected || (awaits_map && tracker->now - process->created < SAVE_INTERVAL))
            tracker->newcomers.items[kept++] = pid;
    }
    tracker->newcomers.count = kept;
}

static struct error *save_everything(struct tracker *tracker)
{
    vector_each (process, &tracker->processes.all)
        TRY(jit_image_save(tracker, *process));
    return rescue_modules(&tracker->modules, &tracker->saved_modules);
}

struct error *tracker_tend(struct tracker *tracker)
{
    if (!tracker->live)
        return NULL;
    tracker->now = monotonic_ns();
    tracker->round++;
    process_memory_close(&tracker->memory);
    follow_newcomers(tracker);
    if (tracker->now - tracker->saved_at < SAVE_INTERVAL)
        return NULL;
    tracker->saved_at = tracker->now;
    if (tracker->now - tracker->checked_at >= CHECK_INTERVAL) {
        tracker->checked_at = tracker->now;
        check_for_life(tracker);
    }
    TRY(bury_before(tracker, tracker->time - MIN_OF(tracker->time, AFTERLIFE)));
    TRY(save_everything(tracker));
    if (tracker->splicer)
        TRY(splicer_save(tracker->splicer, tracker->config.output, false));
    module_table_sweep(&tracker->modules);
    return NULL;
}

bool tracker_wants_haste(const struct tracker *tracker)
{
    return tracker->now < tracker->hurry_until;
}

struct error *tracker_finish(struct tracker *tracker)
{
    if (!tracker->live)
        return NULL;
    vector_each (process, &tracker->processes.all)
        TRY(jit_image_close(tracker, *process));
    if (tracker->splicer)
        TRY(splicer_save(tracker->splicer, tracker->config.output, true));
    return rescue_modules(&tracker->modules, &tracker->saved_modules);
}

void tracker_start_again(struct tracker *tracker)
{
    const uint8_t *id = tracker->config.run->id;
    vector_each (at, &tracker->processes.all) {
        struct process *process = *at;
        if (process->generated)
            process->generated->traced.info.identity =
                identity_generated(id, process->traced.serial);
        code_pages_free(&process->pages);
        process->pages = (struct code_pages){0};
        jit_image_start_again(process->jit);
    }
    if (tracker->splicer)
        splicer_start_again(tracker->splicer, id);
    rescue_start_again(&tracker->modules, &tracker->saved_modules);
}
