#include "collect/heap/inbox.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/shm.h>
#include <unistd.h>

#include "collect/heap/library.h"
#include "collect/python/layout.h"
#include "common/base/report.h"
#include "common/base/text.h"

enum {
    /* Only the pages in use take memory. Old kernels allow segments of 32 MiB. */
    SAMPLES_SIZE = 28 << 20,
    STACK_SIZE = 32 << 10,
    PAIR_SIZE = 2 * sizeof(uint64_t),
    QUEUE_SIZE_MAX = 32 << 20,
};

static void describe_python(struct heap_ring *ring)
{
    for (unsigned minor = PYTHON_MINOR_MIN; minor <= PYTHON_MINOR_MAX; minor++) {
        const struct python_layout *at = python_layout_of(minor);
        ring->python[minor] =
            (struct heap_python_layout){at->lists.frame,
                                        at->lists_in_table.frame,
                                        at->call.innermost,
                                        at->call.outer,
                                        at->call.frame,
                                        at->frame.caller,
                                        at->frame.code,
                                        at->frame.position,
                                        at->frame.owner ? at->frame.owner : at->frame.is_entry,
                                        at->code.name,
                                        at->code.lines};
    }
}

struct error *heap_inbox_open(struct heap_inbox *inbox, const struct options *options,
                              struct python_names *names)
{
    AUTO_FREE char *library = NULL;
    TRY(heap_library_install(&library));
    inbox->python = python_reader_new(names);
    inbox->stack_size = options->stack_size_given ? options->stack_size : STACK_SIZE;
    inbox->sample_size = (uint32_t)sizeof(struct heap_sample) + inbox->stack_size +
                         (names ? HEAP_PYTHON_WORDS * PAIR_SIZE : 0);
    inbox->sample_size += -inbox->sample_size % sizeof(uint64_t);
    uint64_t room = MAX_OF(options->buffer_size, SAMPLES_SIZE) / inbox->sample_size;
    inbox->sample_count = (uint32_t)MIN_OF(room, HEAP_SAMPLES_MAX);
    int id = shmget(IPC_PRIVATE,
                    sizeof *inbox->ring + (size_t)inbox->sample_count * inbox->sample_size, 0600);
    struct heap_ring *ring = id < 0 ? (void *)-1 : shmat(id, NULL, 0);
    int errnum = errno;
    /* Linux still lets others attach it, and frees it with the last of them. */
    shmctl(id, IPC_RMID, NULL);
    if (ring == (void *)-1)
        return error_errno(errnum, "--heap cannot get System V shared memory");
    inbox->ring = ring;
    ring->token = monotonic_ns() ^ (uint64_t)getpid() << 40;
    ring->mean = options->heap;
    ring->sample_count = inbox->sample_count;
    ring->sample_size = inbox->sample_size;
    ring->stack_size = inbox->stack_size;
    ring->is_paused = options->paused;
    ring->wants_python = names && sizeof(long) == sizeof(uint64_t);
    describe_python(ring);
    if (readlink("/proc/self/ns/pid", ring->pid_namespace, sizeof ring->pid_namespace - 1) < 0)
        ring->pid_namespace[0] = '\0';
    const char *own = getenv("LD_PRELOAD");
    inbox->variables[0] = must_format("LD_PRELOAD=%s%s%s", library, own ? ":" : "", own ? own : "");
    inbox->variables[1] = must_format(HEAP_VARIABLE "=%d:%" PRIu64, id, ring->token);
    return NULL;
}

void heap_inbox_close(struct heap_inbox *inbox)
{
    if (inbox->ring) {
        __atomic_store_n(&inbox->ring->is_paused, true, __ATOMIC_RELAXED);
        shmdt(inbox->ring);
    }
    free(inbox->variables[0]);
    free(inbox->variables[1]);
    python_reader_free(inbox->python);
    order_free(&inbox->queue);
    buffer_free(&inbox->scratch);
}

/* A time namespace may put a program's clock ahead. */
static void enqueue(struct heap_inbox *inbox, struct heap_message *message)
{
    struct heap_notice *notice = &message->sample.notice;
    notice->time = MIN_OF(notice->time, monotonic_ns());
    inbox->scratch.size = 0;
    buffer_append(&inbox->scratch, message, sizeof *message);
    buffer_append(&inbox->scratch, message->python.frames,
                  message->python.count * sizeof *message->python.frames);
    buffer_append(&inbox->scratch, message->stack.data, message->stack.size);
    if (notice->pid)
        order_push(&inbox->queue, notice->time,
                   (struct bytes){inbox->scratch.data, inbox->scratch.size}, NULL);
}

static void take_sample(struct heap_inbox *inbox, uint32_t slot)
{
    const uint8_t *start =
        (const uint8_t *)inbox->ring->samples + (size_t)slot * inbox->sample_size;
    struct heap_message message = {0};
    struct heap_sample *sample = memcpy(&message.sample, start, sizeof *sample);
    if (sample->python_count > (inbox->python ? HEAP_PYTHON_WORDS : 0) || !sample->size ||
        !sample->mean || sample->stack_size > inbox->stack_size ||
        inbox->queue.bytes > QUEUE_SIZE_MAX) {
        __atomic_fetch_add(&inbox->ring->lost_samples, 1, __ATOMIC_RELAXED);
        return;
    }
    const uint64_t *pairs = (const void *)(start + sizeof *sample);
    if (sample->python_state)
        message.python = python_read_noted(inbox->python, sample->notice.pid, sample->python_state,
                                           pairs, sample->python_count);
    message.stack = (struct bytes){
        (const uint8_t *)pairs + (size_t)sample->python_count * PAIR_SIZE, sample->stack_size};
    sample->notice.kind = HEAP_ALLOCATED;
    enqueue(inbox, &message);
}

static void take_notice(struct heap_inbox *inbox, uint32_t slot)
{
    struct heap_message message = {.sample.notice = inbox->ring->notices[slot]};
    if (message.sample.notice.kind == HEAP_STARTED || message.sample.notice.kind == HEAP_FREED)
        enqueue(inbox, &message);
}

static uint32_t take_ready(struct heap_inbox *inbox, uint32_t *states, uint32_t count,
                           void (*take)(struct heap_inbox *, uint32_t))
{
    uint32_t taken = 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        if (__atomic_load_n(&states[slot], __ATOMIC_ACQUIRE) != HEAP_READY)
            continue;
        take(inbox, slot);
        __atomic_store_n(&states[slot], HEAP_FREE, __ATOMIC_RELEASE);
        taken++;
    }
    return taken;
}

static uint32_t wind_back(uint32_t *next, uint32_t used, uint32_t count)
{
    uint32_t reached = __atomic_exchange_n(next, 0, __ATOMIC_ACQ_REL);
    return MIN_OF(MAX_OF(used, reached), count);
}

void heap_inbox_empty(struct heap_inbox *inbox)
{
    struct heap_ring *ring = inbox->ring;
    inbox->emptied_at = monotonic_ns();
    inbox->samples_used = wind_back(&ring->next_sample, inbox->samples_used, inbox->sample_count);
    inbox->notices_used = wind_back(&ring->next_notice, inbox->notices_used, HEAP_NOTICES);
    uint32_t samples = take_ready(inbox, ring->sample_states, inbox->samples_used, take_sample);
    uint32_t notices = take_ready(inbox, ring->notice_states, inbox->notices_used, take_notice);
    inbox->is_busy = samples > inbox->sample_count / 16 || notices > HEAP_NOTICES / 16;
}

bool heap_inbox_next(struct heap_inbox *inbox, uint64_t until, struct heap_message *message)
{
    struct order_item item;
    if (!order_pop(&inbox->queue, MIN_OF(until, inbox->emptied_at), &item))
        return false;
    memcpy(message, item.data, sizeof *message);
    message->python.frames = (const void *)(item.data + sizeof *message);
    message->stack.data = (const uint8_t *)(message->python.frames + message->python.count);
    return true;
}
