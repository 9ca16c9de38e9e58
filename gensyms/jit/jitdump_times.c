#include "gensyms/jit/jitdump_times.h"

#include "gensyms/jit/readers.h"

/* CLOCK_MONOTONIC_COARSE is behind by up to one tick. */
#define TICK_MAX 10000

uint64_t jitdump_latest(const jitdump_event_vector *events)
{
    uint64_t latest = 0;
    vector_each (event, events)
        latest = MAX_OF(latest, event->time);
    return latest;
}

/* A record cannot be from later than the collector saw it. */
static bool is_ahead(const struct jit_request *request, const jitdump_event_vector *events)
{
    for (size_t i = 0; jit_has_steps(request) && i < events->count; i++)
        if (events->items[i].time >
            jit_steps_find(request->steps, events->items[i].end)->when.before)
            return true;
    return false;
}

static const char *clock_problem(const struct jit_request *request, const struct jitdump_file *file,
                                 const jitdump_event_vector *events, uint64_t began)
{
    uint64_t earliest = UINT64_MAX, latest = jitdump_latest(events);
    vector_each (event, events)
        earliest = MIN_OF(earliest, event->time);
    if (!events->count)
        return NULL;
    if (file->own_clock)
        return "it uses the processor's own counter";
    if (!latest)
        return "it has no times";
    if (!request->monotonic)
        return "the trace was not recorded on CLOCK_MONOTONIC";
    if (request->end_time && earliest > request->end_time)
        return "all its times are after the run";
    if (latest < began)
        return "all its times are before the process";
    return is_ahead(request, events) ? "its times are ahead" : NULL;
}

/* A forked child may write to the file that it inherited, and its records then have its own pid. */
static uint64_t end_of_author(const struct jit_request *request, const struct jitdump_file *file,
                              uint32_t pid, uint64_t writer_until)
{
    vector_each (image, &request->process->images)
        if (image->pid == pid)
            return image->until ? image->until : UINT64_MAX;
    return pid == file->pid || !pid ? writer_until : 0;
}

const char *jitdump_settle_times(const struct jit_request *request, const struct jitdump_file *file,
                                 jitdump_event_vector *events)
{
    const struct jit_facts *process = request->process;
    struct jit_image writer = {0};
    if (process && request->writer < process->images.count)
        writer = process->images.items[request->writer];
    uint64_t until = jit_writer_until(request);
    /* It may have inherited the mapping before the collector came. */
    if (writer.from && !request->writer && file->pid == process->parent_pid &&
        file->pid != writer.pid) {
        until = writer.from;
        writer.from = 0;
    }
    bool forked = process && request->writer + 1 < process->images.count;
    uint64_t began = writer.from - MIN_OF(writer.from, forked ? TICK_MAX : 0u);
    vector_each (event, events)
        event->time -= event->time ? (uint64_t)writer.clock_offset : 0;
    const char *problem = clock_problem(request, file, events, began);

    bool has_pids =
        writer.serial && request->steps && events->count && events->items[0].pid == file->pid;
    size_t kept = 0;
    vector_each (event, events) {
        event->until = has_pids ? end_of_author(request, file, event->pid, until) : until;
        if (event->until && (problem || (began <= event->time && event->time <= event->until)))
            events->items[kept++] = *event;
    }
    events->count = kept;
    return problem;
}
