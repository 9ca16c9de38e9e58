#include "collect/ptrace/handover.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "common/base/report.h"
#include "common/base/text.h"

enum {
    ROOM = 16 << 20,
    WAKE_AT = 256 << 10,
    ALIGNMENT = 8,
    PATIENCE_NS = 20000000,
    NS_PER_SECOND = 1000000000,
};

enum parcel_kind {
    PARCEL_RECORD,
    PARCEL_MAPPINGS,
    PARCEL_WARNING,
    PARCEL_PROCESS_ENDED,
};

/* Followed by a sample's registers, chain and Python frames, and then by `size` bytes: its stack,
 * or a text. */
struct __attribute__((aligned(ALIGNMENT))) parcel {
    enum parcel_kind kind;
    uint64_t number; /* of copies, or a wait status */
    size_t size;
    struct record record;
};

struct error *handover_init(struct handover *handover)
{
    *handover = (struct handover){.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&handover->delivered, &attributes);
    pthread_condattr_destroy(&attributes);
    return handover->wake_fd < 0 ? error_errno(errno, "cannot start the tracing thread") : NULL;
}

void handover_free(struct handover *handover)
{
    buffer_free(&handover->filling);
    buffer_free(&handover->emptying);
    pthread_cond_destroy(&handover->delivered);
    memory_close_at(&handover->wake_fd);
}

bool handover_has_room(struct handover *handover)
{
    pthread_mutex_lock(&handover->lock);
    bool has_room = handover->filling.size < ROOM;
    pthread_mutex_unlock(&handover->lock);
    return has_room;
}

static bool is_sample(const struct parcel *parcel)
{
    return parcel->kind == PARCEL_RECORD && parcel->record.type == RECORD_SAMPLE;
}

static size_t registers_size(const struct parcel *parcel)
{
    uint64_t mask = is_sample(parcel) ? parcel->record.sample.user.register_mask : 0;
    return (size_t)__builtin_popcountll(mask) * sizeof(uint64_t);
}

static size_t chain_size(const struct parcel *parcel)
{
    return is_sample(parcel) ? parcel->record.sample.chain_count * sizeof(uint64_t) : 0;
}

static size_t python_size(const struct parcel *parcel)
{
    return is_sample(parcel) ? parcel->record.sample.python.count * sizeof(struct python_frame) : 0;
}

static size_t arrays_size(const struct parcel *parcel)
{
    return registers_size(parcel) + chain_size(parcel) + python_size(parcel);
}

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void post(struct handover *handover, struct parcel parcel, struct bytes contents)
{
    static const uint8_t padding[ALIGNMENT];
    struct buffer *filling = &handover->filling;
    parcel.size = contents.size;
    pthread_mutex_lock(&handover->lock);
    buffer_append(filling, &parcel, sizeof parcel);
    if (is_sample(&parcel)) {
        buffer_append(filling, parcel.record.sample.user.registers, registers_size(&parcel));
        buffer_append(filling, parcel.record.sample.chain, chain_size(&parcel));
        buffer_append(filling, parcel.record.sample.python.frames, python_size(&parcel));
    }
    buffer_append(filling, contents.data, contents.size);
    buffer_append(filling, padding, padded(filling->size) - filling->size);
    /* Files must be opened, and generated code copied, while they are still there. */
    bool wakes =
        !handover->woken && (!is_sample(&parcel) || handover->eager || filling->size >= WAKE_AT);
    handover->woken |= wakes;
    pthread_mutex_unlock(&handover->lock);
    if (wakes)
        eventfd_write(handover->wake_fd, 1);
}

static struct bytes with_terminator(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text) + 1};
}

void handover_record(struct handover *handover, const struct record *record)
{
    post(handover, (struct parcel){PARCEL_RECORD, 1, .record = *record},
         record->type == RECORD_COMM ? with_terminator(record->comm.name) : (struct bytes){0});
}

void handover_sample(struct handover *handover, const struct record *record, uint64_t copies)
{
    post(handover, (struct parcel){PARCEL_RECORD, copies, .record = *record},
         record->sample.user.stack);
}

void handover_loss(struct handover *handover, uint64_t samples)
{
    pthread_mutex_lock(&handover->lock);
    handover->lost += samples;
    pthread_mutex_unlock(&handover->lock);
}

void handover_mappings(struct handover *handover, const struct record *about, struct bytes text)
{
    post(handover, (struct parcel){PARCEL_MAPPINGS, .record = *about}, text);
}

void handover_warning(struct handover *handover, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    post(handover, (struct parcel){PARCEL_WARNING}, with_terminator(text));
}

void handover_process_ended(struct handover *handover, pid_t pid, int wait_status)
{
    post(handover,
         (struct parcel){PARCEL_PROCESS_ENDED, (uint64_t)wait_status, .record.pid = (uint32_t)pid},
         (struct bytes){0});
}

void handover_await(struct handover *handover)
{
    uint64_t until = monotonic_ns() + PATIENCE_NS;
    struct timespec deadline = {(time_t)(until / NS_PER_SECOND), (long)(until % NS_PER_SECOND)};
    pthread_mutex_lock(&handover->lock);
    if (handover->deliveries >= handover->awaited) {
        handover->awaited = handover->swaps + (handover->filling.size > 0);
        while (handover->deliveries < handover->awaited &&
               pthread_cond_timedwait(&handover->delivered, &handover->lock, &deadline) == 0)
            continue;
    }
    pthread_mutex_unlock(&handover->lock);
}

static struct error *deliver(struct session *session, struct parcel *parcel, const uint8_t *tail)
{
    struct record *record = &parcel->record;
    struct bytes contents = {tail + arrays_size(parcel), parcel->size};
    if (parcel->kind == PARCEL_MAPPINGS) {
        tracker_set_mappings(session_tracker(session), record->pid, record->time, contents);
    } else if (parcel->kind == PARCEL_WARNING) {
        session_warn(session, "%s", (const char *)tail);
    } else if (record->type == RECORD_COMM) {
        record->comm.name = (const char *)tail;
    } else if (record->type == RECORD_SAMPLE) {
        record->sample.user.registers = (const void *)tail;
        record->sample.chain = (const void *)(tail + registers_size(parcel));
        record->sample.python.frames = (const void *)(contents.data - python_size(parcel));
        record->sample.user.stack = contents;
    }
    for (uint64_t i = 0; parcel->kind == PARCEL_RECORD && i < parcel->number; i++)
        TRY(session_add(session, record));
    return NULL;
}

/* Returns the samples that were lost meanwhile. */
static uint64_t swap(struct handover *handover, bool eager, uint64_t *time)
{
    eventfd_t wakes;
    eventfd_read(handover->wake_fd, &wakes);
    pthread_mutex_lock(&handover->lock);
    struct buffer empty = {handover->emptying.data, 0, handover->emptying.capacity};
    uint64_t lost = handover->lost;
    handover->emptying = handover->filling;
    handover->filling = empty;
    handover->lost = 0;
    handover->swaps++;
    handover->woken = false;
    handover->eager = eager;
    *time = monotonic_ns();
    pthread_mutex_unlock(&handover->lock);
    return lost;
}

struct error *handover_deliver(struct handover *handover, struct session *session)
{
    struct tracker *tracker = session_tracker(session);
    struct record loss = {.type = RECORD_LOSS, .loss.kind = TRC_LOSS_SAMPLES};
    loss.loss.count = swap(handover, tracker && tracker_wants_haste(tracker), &loss.time);
    struct error *error = NULL;
    /* How the command ended matters even after a failure. */
    for (size_t at = 0; at < handover->emptying.size;) {
        struct parcel parcel;
        memcpy(&parcel, handover->emptying.data + at, sizeof parcel);
        at += sizeof parcel;
        if (parcel.kind == PARCEL_PROCESS_ENDED)
            session_process_ended(session, (pid_t)parcel.record.pid, (int)parcel.number);
        else if (tracker && !error)
            error = deliver(session, &parcel, handover->emptying.data + at);
        at = padded(at + arrays_size(&parcel) + parcel.size);
    }
    pthread_mutex_lock(&handover->lock);
    handover->deliveries++;
    pthread_cond_signal(&handover->delivered);
    pthread_mutex_unlock(&handover->lock);
    return error || !tracker || !loss.loss.count ? error : session_add(session, &loss);
}
