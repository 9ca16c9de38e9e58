#include "collect/source/drain.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collect/session/namespaces.h"
#include "collect/track/module_table.h"
#include "common/base/report.h"

/* A record is published this soon after it is stamped. */
#define SETTLING_TIME UINT64_C(500000)
#define FLOOD_WINDOW UINT64_C(10000000)

enum {
    FLOOD_RECORDS = 16,
    SKIPPED_UNREMARKED = 100,
    RECORDS_BETWEEN_LOOKS = 128,
    SAMPLED_BY_MAX = 1 << 16,
    /* A tracking record with a long path. */
    TRACKING_RECORD_SIZE = 512,
};

static bool has(const struct drain *drain, enum perf_feature feature)
{
    return drain->counters->plan->features & feature;
}

void drain_init(struct drain *drain, struct session *session, struct counters *counters)
{
    struct perf_attr attr = perf_plan_tracking_attr(counters->plan);
    *drain = (struct drain){session, counters, perf_layout_of(&attr)};
    drain->tracking_layout.clock_offset = attr.use_clockid ? namespaces_clock_offset() : 0;
    for (size_t i = 0; i < COUNT_OF(counters->layouts); i++)
        counters->layouts[i].clock_offset = drain->tracking_layout.clock_offset;
}

void drain_free(struct drain *drain)
{
    for (struct order_item item; order_pop(&drain->queue, UINT64_MAX, &item);)
        module_release(item.tag);
    order_free(&drain->queue);
    perf_decoder_free(&drain->decoder);
    vector_free(&drain->turns);
    buffer_free(&drain->scratch);
    map_free(&drain->sampled_by);
}

static bool is_nearly_full(const struct ring *ring, size_t record_size)
{
    return ring->head - ring->tail + record_size >= ring->size;
}

static void watch_for_flood(struct drain *drain, const struct record *record)
{
    if (record->type != RECORD_MMAP || !module_table_is_anonymous(record->mmap.path))
        return;
    if (record->time > drain->flood_start + FLOOD_WINDOW) {
        drain->flood_start = record->time;
        drain->flood_count = 0;
    }
    if (++drain->flood_count == FLOOD_RECORDS)
        drain->flooded_until = monotonic_ns() + 2 * FLOOD_WINDOW;
}

bool drain_is_flooded(const struct drain *drain)
{
    return drain->flooded_until != 0;
}

/* A damaged record is queued too, and counted as lost when its turn comes. */
static void queue_record(struct drain *drain, struct bytes bytes, uint64_t *time)
{
    struct record record;
    struct module *module = NULL;
    if (!error_discard(perf_decode(&drain->decoder, &drain->tracking_layout, bytes, &record))) {
        *time = record.time;
        module = tracker_open_early(session_tracker(drain->session), &record);
        watch_for_flood(drain, &record);
    }
    order_push(&drain->queue, *time, bytes, module);
}

static void queue_records(struct drain *drain, struct ring *ring, uint64_t *time)
{
    for (struct bytes bytes; (bytes = ring_peek(ring, &drain->scratch)).size;) {
        queue_record(drain, bytes, time);
        ring_consume(ring, bytes);
    }
}

void drain_tracking(struct drain *drain)
{
    if (drain->flooded_until && monotonic_ns() > drain->flooded_until)
        drain->flooded_until = 0;
    if (!drain->flooded_until)
        ring_set_arm_bells(drain->counters->rings);
    vector_each (source, &drain->counters->rings->rings) {
        if (!source->tracking)
            continue;
        /* The ring may fill while it is being read, if the collector is held up then. */
        uint64_t time = 0, tail = source->ring.tail;
        ring_refresh(&source->ring);
        queue_records(drain, &source->ring, &time);
        ring_refresh(&source->ring);
        bool full = source->ring.head - tail + TRACKING_RECORD_SIZE >= source->ring.size;
        if (full)
            queue_records(drain, &source->ring, &time);
        drain->newest = MAX_OF(drain->newest, time);
        /* The kernel reports a gap when it ends, but the samples inside it need to know. */
        if (full || source->ring.discarded)
            order_push(&drain->queue, time, (struct bytes){(const uint8_t *)"", 0}, NULL);
        source->overflowed |= full;
    }
}

static struct error *add_loss(struct drain *drain, uint64_t time, uint32_t event, uint64_t count)
{
    bool tracking = event == COUNTER_TRACKING;
    struct record record = {.type = RECORD_LOSS,
                            .time = time,
                            .event = tracking ? 0 : event,
                            .loss = {tracking ? TRC_LOSS_RECORDS : TRC_LOSS_SAMPLES, count}};
    return session_add(drain->session, &record);
}

/* A ring's LOST record blames whichever event writes next, so the counters know better. */
static struct error *read_losses(struct drain *drain)
{
    drain->losses_due = false;
    vector_each (counter, &drain->counters->all) {
        struct counter_values values;
        if (!counter->ring->overflowed || !counter_read(counter, &values) ||
            values.lost <= counter->lost)
            continue;
        TRY(add_loss(drain, drain->newest, counter->event, values.lost - counter->lost));
        if (counter->event != COUNTER_TRACKING)
            drain->lost_by_counters += values.lost - counter->lost;
        counter->lost = values.lost;
    }
    return NULL;
}

static struct error *count_discarded(struct drain *drain)
{
    const struct ring_set *set = drain->counters->rings;
    vector_each (source, &set->rings) {
        uint64_t count = source->ring.discarded;
        source->ring.discarded = 0;
        if (count)
            TRY(add_loss(drain, drain->newest, source->tracking ? COUNTER_TRACKING : 0, count));
        if (count && !set->sizes.tracking)
            TRY(add_loss(drain, drain->newest, COUNTER_TRACKING, 0));
    }
    return NULL;
}

static bool is_repeat(struct drain *drain, const struct counter *counter,
                      const struct record *record)
{
    if (drain->sampled_by.count == SAMPLED_BY_MAX)
        map_clear(&drain->sampled_by);
    uint32_t target = (uint32_t)counter->target;
    return map_intern(&drain->sampled_by, record->tid, map_pair(record->cpu, counter->event),
                      target) != target;
}

static uint32_t type_of(struct bytes bytes)
{
    uint32_t type;
    memcpy(&type, bytes.data, sizeof type);
    return type;
}

static struct error *add_lost_record(struct drain *drain, struct cpu_ring *source,
                                     const struct counter *counter, const struct record *record)
{
    if (counter)
        source = counter->ring;
    bool tracking = !source || source->tracking;
    if (!tracking)
        drain->lost_by_rings += record->loss.count;
    if (source) {
        source->overflowed = has(drain, PERF_HAS_LOST_COUNT);
        source->unreported = false;
    }
    if (!tracking && !drain->counters->rings->sizes.tracking)
        TRY(add_loss(drain, record->time, COUNTER_TRACKING, 0));
    if (has(drain, PERF_HAS_LOST_COUNT)) {
        drain->losses_due = true;
        return tracking ? add_loss(drain, record->time, COUNTER_TRACKING, 0) : NULL;
    }
    uint32_t event = counter && counter->event != COUNTER_TRACKING ? counter->event : 0;
    return add_loss(drain, record->time, tracking ? COUNTER_TRACKING : event, record->loss.count);
}

/* `source` is NULL for a record from the queue. */
static struct error *add_record(struct drain *drain, struct cpu_ring *source, struct bytes bytes,
                                struct module *module)
{
    uint64_t id = 0;
    perf_peek_id(&drain->tracking_layout, bytes, &id);
    const struct counter *counter = counters_find(drain->counters, id);
    bool sampling = counter && counter->event != COUNTER_TRACKING;
    struct record record;
    const struct perf_layout *layout =
        sampling ? &drain->counters->layouts[counter->event] : &drain->tracking_layout;
    struct error *damage = perf_decode(&drain->decoder, layout, bytes, &record);
    if (error_discard(damage))
        return add_loss(drain, drain->newest, sampling ? counter->event : COUNTER_TRACKING, 1);
    if (type_of(bytes) == PERF_RECORD_LOST)
        return add_lost_record(drain, source, counter, &record);
    if (!counter) {
        module_release(module);
        /* Only provoke_record() has a reason to write with an unknown id. */
        if (record.type == RECORD_NONE ||
            (record.type == RECORD_COMM && record.pid == (uint32_t)getpid()))
            return NULL;
        return add_loss(drain, drain->newest, record.type == RECORD_SAMPLE ? 0 : COUNTER_TRACKING,
                        1);
    }
    if ((record.type == RECORD_SAMPLE || record.type == RECORD_SWITCH) && drain->may_repeat &&
        is_repeat(drain, counter, &record))
        return NULL;
    drain->samples += record.type == RECORD_SAMPLE;
    record.event = sampling ? counter->event : 0;
    if (record.type == RECORD_SAMPLE && drain->python)
        record.sample.python = python_watch_take(drain->python, counter->ring, &record);
    if (record.type == RECORD_MMAP)
        record.mmap.module = module;
    return session_add(drain->session, &record);
}

static struct error *add_queued(struct drain *drain, uint64_t until)
{
    for (struct order_item item; order_pop(&drain->queue, until, &item);)
        TRY(item.size ? add_record(drain, NULL, (struct bytes){item.data, item.size}, item.tag)
                      : add_loss(drain, item.time, COUNTER_TRACKING, 0));
    return NULL;
}

/* The rings take turns from a heap, with the oldest next record on top. */
static void sift_down(struct drain *drain, size_t at)
{
    struct ring_turn *turns = drain->turns.items, moved = turns[at];
    for (size_t child; (child = 2 * at + 1) < drain->turns.count; at = child) {
        if (child + 1 < drain->turns.count && turns[child + 1].time < turns[child].time)
            child++;
        if (turns[child].time >= moved.time)
            break;
        turns[at] = turns[child];
    }
    turns[at] = moved;
}

static bool peek_turn(struct drain *drain, struct ring_turn *turn)
{
    struct bytes bytes = ring_peek(&turn->ring->ring, &drain->scratch);
    perf_peek_time(&drain->tracking_layout, bytes, &turn->time);
    drain->newest = MAX_OF(drain->newest, turn->time);
    return bytes.size;
}

static void start_turns(struct drain *drain)
{
    const struct perf_plan *plan = drain->counters->plan;
    size_t record_size = TRACKING_RECORD_SIZE * (plan->stacks ? 4 : 1) + plan->stack_size;
    drain->turns.count = 0;
    vector_each (source, &drain->counters->rings->rings) {
        struct ring_turn turn = {.ring = source};
        if (source->tracking)
            continue;
        ring_refresh(&source->ring);
        bool full = is_nearly_full(&source->ring, record_size);
        source->overflowed |= full;
        source->unreported |= full;
        if (peek_turn(drain, &turn))
            vector_push(&drain->turns, turn);
    }
    for (size_t i = drain->turns.count / 2; i-- > 0;)
        sift_down(drain, i);
}

static struct error *drain_until(struct drain *drain, uint64_t until)
{
    start_turns(drain);
    drain_tracking(drain);
    struct ring_turn *next = drain->turns.items;
    for (size_t done = 1; drain->turns.count && next->time <= until; done++) {
        TRY(add_queued(drain, next->time));
        struct bytes bytes = ring_peek(&next->ring->ring, &drain->scratch);
        TRY(add_record(drain, next->ring, bytes, NULL));
        ring_consume(&next->ring->ring, bytes);
        if (!peek_turn(drain, next))
            *next = drain->turns.items[--drain->turns.count];
        sift_down(drain, 0);
        if (done % RECORDS_BETWEEN_LOOKS == 0)
            drain_tracking(drain);
    }
    TRY(add_queued(drain, until));
    TRY(count_discarded(drain));
    TRY(session_advance(drain->session, MIN_OF(until, monotonic_ns())));
    return drain->losses_due ? read_losses(drain) : NULL;
}

/* The kernel's own clock cannot be read, but whatever is older than a record seen before is in. */
static uint64_t latest_time_in_rings(struct drain *drain)
{
    uint64_t latest = drain->newest;
    vector_each (source, &drain->counters->rings->rings) {
        struct ring copy = source->ring;
        copy.follows = true;
        ring_refresh(&copy);
        uint64_t time = 0;
        for (struct bytes bytes; (bytes = ring_peek(&copy, &drain->scratch)).size;) {
            perf_peek_time(&drain->tracking_layout, bytes, &time);
            ring_consume(&copy, bytes);
        }
        latest = MAX_OF(latest, time);
    }
    return latest;
}

struct error *drain_ready(struct drain *drain)
{
    return drain_until(drain, has(drain, PERF_HAS_CLOCK) ? monotonic_ns() - SETTLING_TIME
                                                         : latest_time_in_rings(drain));
}

/* Puts a record into the ring, by renaming ourselves on its CPU. */
static bool provoke_record(const struct drain *drain, const struct cpu_ring *source)
{
    const struct perf_system *system = drain->counters->system;
    struct perf_attr attr = perf_plan_ring_attr(drain->counters->plan, 1);
    attr.comm = 1;
    cpu_set_t before, only;
    CPU_ZERO(&only);
    CPU_SET(source->cpu, &only);
    char name[16] = "";
    AUTO_CLOSE int fd = system->open(system->context, &attr, 0, (int)source->cpu);
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, source->fd) < 0 ||
        sched_getaffinity(0, sizeof before, &before) < 0 ||
        sched_setaffinity(0, sizeof only, &only) < 0)
        return false;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    prctl(PR_GET_NAME, name);
    prctl(PR_SET_NAME, name);
    sched_setaffinity(0, sizeof before, &before);
    return true;
}

/* Recent kernels also count the ticks that came while they were still taking the last sample. */
static void warn_of_skipped_ticks(struct drain *drain)
{
    uint64_t lost = drain->lost_by_counters, skipped = lost - MIN_OF(lost, drain->lost_by_rings);
    if (skipped > SKIPPED_UNREMARKED && skipped * 100 > drain->samples + lost)
        session_warn(drain->session,
                     "the kernel skipped %" PRIu64 " samples, since it could not take them at this "
                     "rate; they count as lost, and a lower -F helps where a larger -T does not",
                     skipped);
}

static struct error *read_last_losses(struct drain *drain)
{
    bool some_unreported = false;
    vector_each (source, &drain->counters->rings->rings) {
        some_unreported |= source->unreported && !source->tracking;
        source->overflowed = true;
    }
    TRY(read_losses(drain));
    if (!some_unreported)
        warn_of_skipped_ticks(drain);
    return NULL;
}

struct error *drain_all(struct drain *drain)
{
    TRY(drain_until(drain, UINT64_MAX));
    if (has(drain, PERF_HAS_LOST_COUNT))
        return read_last_losses(drain);
    /* Before Linux 6.0 a loss is reported only in front of the ring's next record. */
    vector_each (source, &drain->counters->rings->rings)
        if (source->overflowed && !provoke_record(drain, source))
            session_warn(drain->session, "a buffer was full at the end, and what it lost then "
                                         "could not be counted");
    return drain_until(drain, UINT64_MAX);
}

bool drain_read_clock(struct drain *drain, uint64_t *time)
{
    vector_each (source, &drain->counters->rings->rings) {
        if (!provoke_record(drain, source))
            continue;
        ring_refresh(&source->ring);
        struct bytes bytes = ring_peek(&source->ring, &drain->scratch);
        bool known = perf_peek_time(&drain->tracking_layout, bytes, time);
        ring_consume(&source->ring, bytes);
        return known;
    }
    return false;
}

bool drain_has_tracking_backlog(const struct drain *drain)
{
    return drain->queue.heap.count;
}
