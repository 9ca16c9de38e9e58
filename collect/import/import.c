#include "collect/import/import.h"

#include <inttypes.h>

#include "collect/import/deferred.h"
#include "collect/import/imported_run.h"
#include "collect/import/locator.h"
#include "collect/import/record_stream.h"
#include "collect/track/order.h"

/* A recording that does not mark its rounds is put in order within this much of itself. */
#define QUEUE_BYTES_MAX (128 << 20)
#define QUEUE_RECORDS_MAX 1000000
#define RECORDS_PER_CHECK 16384

enum {
    KERNEL_RECORD_SWITCH = 14,
    KERNEL_RECORD_SWITCH_CPU_WIDE = 15,
    KERNEL_RECORD_CALLCHAIN_DEFERRED = 22,
};

struct import {
    struct session *session;
    struct recording recording;
    struct perf_input input;
    struct imported_run imported;
    struct locator locator;
    struct perf_decoder decoder;
    struct order_queue queue;
    struct deferred_chains deferred;
    bool begun;
    uint64_t first_sample_time;       /* UINT64_MAX until one has come */
    uint64_t latest_time, round_time; /* the latest now, and at the end of the last round */
    /* When perf ends, it repeats the total of what it lost, in records with no time. */
    uint64_t lost_in_rings;
    uint64_t samples, unreadable;
    bool kernel_is_high; /* it has the upper half of a 64-bit address space */
    bool has_switches, has_hardware_trace, has_counts;
};

static void import_free(struct import *import)
{
    order_free(&import->queue);
    deferred_free(&import->deferred);
    perf_decoder_free(&import->decoder);
    locator_free(&import->locator);
    imported_run_free(&import->imported);
    perf_input_close(&import->input);
    recording_free(&import->recording);
}

/* The index of the event that wrote a record, or MAP_NONE. */
static uint32_t event_of(const struct recording *recording, const struct raw_record *raw)
{
    uint64_t id;
    if (recording->events.count < 2)
        return recording->events.count ? 0 : MAP_NONE;
    if (!perf_peek_id(&recording->events.items[0].layout, raw->bytes, &id) || id == 0)
        return 0;
    uint32_t event = map_get(&recording->event_by_id, id, 0);
    return event == MAP_NONE && raw->type != PERF_RECORD_SAMPLE ? 0 : event;
}

static struct error *begin(struct import *import)
{
    uint64_t start = import->first_sample_time == UINT64_MAX ? 0 : import->first_sample_time;
    TRY(imported_run_describe(&import->imported, import->session, &import->recording, start));
    struct module_locator locator =
        locator_start(&import->locator, import->session, &import->recording, &import->imported.run,
                      import->input.written_at);
    import->begun = true;
    return session_begin(import->session, &import->imported.run, &locator);
}

static bool repeats_losses(struct import *import, uint32_t type, struct record *record)
{
    if (type == PERF_RECORD_LOST)
        import->lost_in_rings += record->loss.count;
    return type == PERF_RECORD_LOST_SAMPLES && record->time == 0 && import->lost_in_rings;
}

/* Skid can leave a user address in a sample that is marked as the kernel's. It belongs to neither.
 */
static void disown_stray_address(struct import *import, struct record *record)
{
    if (record->type == RECORD_MMAP && record->mmap.in_kernel)
        import->kernel_is_high |= record->mmap.start > INT64_MAX;
    if (record->type == RECORD_SAMPLE && record->sample.in_kernel && import->kernel_is_high &&
        record->sample.ip <= INT64_MAX)
        record->sample.in_guest = true;
}

static struct error *replay(struct import *import, struct bytes bytes)
{
    struct cursor in = recording_cursor(&import->recording, bytes);
    struct raw_record raw = {cursor_u32(&in), bytes};
    uint32_t event = event_of(&import->recording, &raw);
    struct record record;
    if (event >= import->imported.columns.count ||
        error_discard(perf_decode(&import->decoder, &import->recording.events.items[event].layout,
                                  bytes, &record))) {
        import->unreadable++;
        record = (struct record){.type = RECORD_LOSS, .cpu = TRC_NO_CPU, .loss.count = 1};
        record.loss.kind = raw.type == PERF_RECORD_SAMPLE ? TRC_LOSS_SAMPLES : TRC_LOSS_RECORDS;
        return session_add(import->session, &record);
    }
    uint32_t column = import->imported.columns.items[event];
    if ((record.type == RECORD_SAMPLE && column == NO_COLUMN) ||
        (record.type == RECORD_LOSS && repeats_losses(import, raw.type, &record)))
        return NULL;
    record.event = column == NO_COLUMN ? 0 : column;
    if (record.type == RECORD_SAMPLE)
        deferred_join(&import->deferred, &record.sample);
    disown_stray_address(import, &record);
    import->samples += record.type == RECORD_SAMPLE;
    return session_add(import->session, &record);
}

static bool is_overfull(const struct order_queue *queue)
{
    return queue->bytes > QUEUE_BYTES_MAX || queue->heap.count > QUEUE_RECORDS_MAX;
}

static struct error *replay_until(struct import *import, uint64_t time)
{
    struct order_item item;
    /* A pipe goes on describing itself until its first sample. */
    if (!import->begun && import->first_sample_time == UINT64_MAX && time != UINT64_MAX &&
        !is_overfull(&import->queue))
        return NULL;
    if (!import->begun)
        TRY(begin(import));
    bool may_go_on = time == UINT64_MAX || !import->deferred.awaited;
    while ((may_go_on || is_overfull(&import->queue)) &&
           order_pop(&import->queue, is_overfull(&import->queue) ? UINT64_MAX : time, &item))
        TRY(replay(import, (struct bytes){item.data, item.size}));
    return NULL;
}

static struct error *add_kernel_record(struct import *import, const struct raw_record *raw)
{
    const struct recording *recording = &import->recording;
    import->has_switches |=
        raw->type == KERNEL_RECORD_SWITCH || raw->type == KERNEL_RECORD_SWITCH_CPU_WIDE;
    if (raw->type == KERNEL_RECORD_CALLCHAIN_DEFERRED) {
        struct cursor in = recording_cursor(recording, raw->bytes);
        cursor_skip(&in, PERF_HEADER_SIZE);
        deferred_add(&import->deferred, &in);
    }
    if (raw->type > PERF_RECORD_LOST_SAMPLES)
        return NULL;
    uint32_t event = event_of(recording, raw);
    const struct perf_layout *layout =
        event == MAP_NONE ? NULL : &recording->events.items[event].layout;
    struct record record;
    if (raw->type == PERF_RECORD_SAMPLE && layout && recording->events.items[event].defers_chains &&
        !error_discard(perf_decode(&import->decoder, layout, raw->bytes, &record)))
        deferred_expect(&import->deferred, &record.sample);
    uint64_t time = 0;
    if (layout && !perf_peek_time(layout, raw->bytes, &time))
        time = 0;
    if (raw->type == PERF_RECORD_SAMPLE && layout)
        import->first_sample_time = MIN_OF(import->first_sample_time, MIN_OF(time, INT64_MAX));
    import->latest_time = MAX_OF(import->latest_time, MIN_OF(time, INT64_MAX));
    /* When only samples have times, sorting them would part them from their mappings. */
    bool sorted = !layout || layout->sample_id_all;
    if (raw->type == PERF_RECORD_LOST_SAMPLES && time == 0)
        time = import->latest_time;
    order_push(&import->queue, sorted ? time : 0, raw->bytes, NULL);
    return !sorted || is_overfull(&import->queue) ? replay_until(import, 0) : NULL;
}

static void add_attributes(struct recording *recording, struct cursor *in)
{
    struct cursor ahead = *in;
    cursor_u32(&ahead);
    uint32_t size = cursor_u32(&ahead);
    /* The first version left the size at zero. */
    struct cursor attributes = cursor_sub(in, size ? size : 64);
    recording_add_event(recording, &attributes, in);
    cursor_join(in, &attributes);
}

static struct error *add_tool_record(struct import *import, const struct raw_record *raw)
{
    struct recording *recording = &import->recording;
    struct cursor in = recording_cursor(recording, raw->bytes);
    if (raw->type != TOOL_RECORD_BUILD_ID)
        cursor_skip(&in, PERF_HEADER_SIZE);
    switch (raw->type) {
    case TOOL_RECORD_FINISHED_ROUND:
        /* Every ring has been read again since the last round, so nothing older is to come. */
        TRY(replay_until(import, import->round_time));
        import->round_time = import->latest_time;
        break;
    case TOOL_RECORD_ATTRIBUTES:
        add_attributes(recording, &in);
        break;
    case TOOL_RECORD_EVENT_TYPE:
        recording_add_event_type(recording, &in);
        break;
    case TOOL_RECORD_BUILD_ID:
        recording_add_build_id(recording, &in);
        break;
    case TOOL_RECORD_EVENT_UPDATE:
        recording_update_event(recording, &in);
        break;
    case TOOL_RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&in);
        if (cursor_left(&in) && !import->begun)
            recording_add_feature(recording, feature, &in);
        break;
    }
    default:
        import->has_hardware_trace |= raw->type == TOOL_RECORD_AUXTRACE;
        import->has_counts |= raw->type == TOOL_RECORD_STAT;
    }
    import->input.facts_damaged |= in.failure != NULL;
    return NULL;
}

/* Damage ends the reading, and is no error: all that came before it is kept. */
static struct error *read_records(struct import *import, struct error **damage)
{
    AUTO(record_stream)
    struct record_stream *stream = record_stream_new(&import->input, import->recording.big_endian);
    for (uint64_t count = 1;; count++) {
        struct raw_record raw;
        *damage = record_stream_next(stream, &raw);
        if (*damage || raw.bytes.size == 0)
            return NULL;
        TRY(raw.type < TOOL_RECORD_FIRST ? add_kernel_record(import, &raw)
                                         : add_tool_record(import, &raw));
        if (count % RECORDS_PER_CHECK != 0 || !import->begun)
            continue;
        TRY(session_wait(import->session, NULL, 0, 0));
        if (!session_is_recording(import->session)) {
            *damage = error_new("the import was stopped");
            return NULL;
        }
    }
}

static void warn_of_gaps(const struct import *import, const char *name, const struct error *damage)
{
    struct session *session = import->session;
    if (damage)
        session_warn(session, "only the start of %s is imported: %s", name, damage->message);
    if (import->input.unfinished)
        session_warn(session, "perf did not finish %s, so it has no build ids or host name", name);
    else if (import->input.facts_damaged)
        session_warn(session,
                     "the header of %s is damaged or cut off: build ids and the names of the host "
                     "and the events may be missing",
                     name);
    if (import->unreadable)
        session_warn(session, "%" PRIu64 " records of %s cannot be read, and count as lost",
                     import->unreadable, name);
    if (import->deferred.missing)
        session_warn(session,
                     "%" PRIu64
                     " samples lack their user frames, which were deferred and never written",
                     import->deferred.missing);
    if (import->has_switches)
        session_warn(session, "not carried over from perf: context switch records");
    if (import->has_hardware_trace)
        session_warn(session, "not carried over from perf: the hardware trace; `perf inject "
                              "--itrace` turns it into samples");
    if (import->has_counts)
        session_warn(session, "not carried over from perf: the counts of `perf stat record`");
    if (import->recording.symbols.left_out)
        session_warn(session,
                     "not carried over from simpleperf: the names of %zu kernel modules "
                     "and symbol maps",
                     import->recording.symbols.left_out);
    if (import->samples == 0)
        session_warn(session, "%s holds no samples", name);
    locator_report(&import->locator);
}

static struct error *convert(struct import *import, const char *path, const char *name)
{
    AUTO(error) struct error *damage = NULL;
    TRY(perf_input_open(path, &import->input, &import->recording));
    TRY(read_records(import, &damage));
    if (damage && import->first_sample_time == UINT64_MAX)
        return TAKE(damage);
    TRY(replay_until(import, UINT64_MAX));
    TRY(TAKE(import->locator.failure));
    warn_of_gaps(import, name, damage);
    session_end(import->session)->time = MAX_OF(import->latest_time / 1000, 1);
    return NULL;
}

struct error *import_run(struct session *session)
{
    const char *path = session_options(session)->perf_data;
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    CLEANUP(import_free)
    struct import import = {.session = session, .input.fd = -1, .first_sample_time = UINT64_MAX};
    return error_wrap(convert(&import, path, name), "cannot import %s", name);
}
