#include "collect/source/python_watch.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/proc/task.h"
#include "collect/unwind/arch_table.h"
#include "common/base/report.h"

/* In nanoseconds. A reading may be this much later than four times the promptest one. */
#define SLACK 50000
/* The kernel may finish its work before it gives up the CPU. */
#define KERNEL_SLACK 1000000
#define SHORTEST_SLICE 100000
#define COMPARED_SIZE 1024
#define THREAD_STACK_SIZE (256 << 10)

/* Followed by its frames. */
struct reading {
    uint64_t time, tid;
    struct python_stack stack;
};

struct watcher {
    struct python_watch *watch;
    const struct cpu_ring *source;
    pthread_t thread;
    bool started;

    struct ring ring;
    struct perf_decoder decoder;
    struct buffer scratch;
    struct python_reader *reader;
    uint64_t promptest;

    pthread_mutex_t lock;
    struct buffer filling;
    /* The session's side. */
    struct buffer emptying;
    size_t taken;
};

struct python_watch {
    const struct counters *counters;
    const struct perf_layout *tracking;
    const struct unwind_arch *arch;
    int stop_fd, alarm_fd;
    VECTOR(struct watcher) watchers;
};

/* Since Linux 6.12, a thread that asks for short turns gets the CPU as soon as it wakes. */
static void take_place(const struct watcher *watcher)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(watcher->source->cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
#ifdef SYS_sched_setattr
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = nice(0), .runtime = SHORTEST_SLICE};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
#endif
}

/* The sample's copy of the stack is still what the thread has there. */
static bool has_same_stack(const struct unwind_arch *arch, const struct record *record)
{
    const struct user_state *user = &record->sample.user;
    struct unwind_registers registers;
    uint8_t now[COMPARED_SIZE];
    size_t size = MIN_OF(sizeof now, user->stack.size);
    return size && arch &&
           unwind_registers_from_perf(arch, user->abi, user->register_mask, user->registers,
                                      &registers) &&
           task_read_memory(record->tid, registers.values[registers.arch->sp], now, size) == size &&
           !memcmp(now, user->stack.data, size);
}

/* A system call may itself write to the stack, so there a prompt reading is enough. */
static struct python_stack read_in_time(struct watcher *watcher, const struct record *record)
{
    uint64_t now = monotonic_ns(), late = now - MIN_OF(now, record->time);
    watcher->promptest = MIN_OF(watcher->promptest, late);
    uint64_t allowed = 4 * watcher->promptest + SLACK;
    bool in_kernel = record->sample.in_kernel;
    struct python_stack unconfirmed = {PYTHON_UNCONFIRMED};
    if (late > allowed + (in_kernel ? KERNEL_SLACK : 0))
        return python_is_in(watcher->reader, record->pid, record->tid) ? unconfirmed
                                                                       : (struct python_stack){0};
    struct python_stack stack = python_read(watcher->reader, record->pid, record->tid);
    return stack.reading != PYTHON_READ || (in_kernel && monotonic_ns() - record->time < allowed) ||
                   has_same_stack(watcher->watch->arch, record)
               ? stack
               : unconfirmed;
}

static void look_at(struct watcher *watcher, struct bytes bytes)
{
    const struct counters *counters = watcher->watch->counters;
    uint64_t id = 0;
    struct record record;
    perf_peek_id(watcher->watch->tracking, bytes, &id);
    const struct counter *counter = counters_find(counters, id);
    if (!counter || counter->event == COUNTER_TRACKING ||
        error_discard(
            perf_decode(&watcher->decoder, &counters->layouts[counter->event], bytes, &record)) ||
        record.type != RECORD_SAMPLE || !record.sample.user.stack.size)
        return;
    struct reading reading = {record.time, record.tid, read_in_time(watcher, &record)};
    if (reading.stack.reading == PYTHON_NOT_READ)
        return;
    pthread_mutex_lock(&watcher->lock);
    buffer_append(&watcher->filling, &reading, sizeof reading);
    buffer_append(&watcher->filling, reading.stack.frames,
                  reading.stack.count * sizeof *reading.stack.frames);
    pthread_mutex_unlock(&watcher->lock);
}

static void *run(void *argument)
{
    struct watcher *watcher = argument;
    struct ring *ring = &watcher->ring;
    struct pollfd fds[] = {{watcher->source->fd, POLLIN}, {watcher->watch->stop_fd, POLLIN}};
    uint64_t alarmed_at = 0;
    take_place(watcher);
    while ((poll(fds, COUNT_OF(fds), -1) >= 0 || errno == EINTR) && !fds[1].revents) {
        ring_refresh(ring);
        for (struct bytes bytes; (bytes = ring_peek(ring, &watcher->scratch)).size;
             ring_consume(ring, bytes))
            look_at(watcher, bytes);
        if (ring->tail - alarmed_at < ring->size / 4)
            continue;
        alarmed_at = ring->tail;
        eventfd_write(watcher->watch->alarm_fd, 1);
    }
    return NULL;
}

struct error *python_watch_start(const struct counters *counters,
                                 const struct perf_layout *tracking, const struct unwind_arch *arch,
                                 struct python_names *names, struct python_watch **made)
{
    struct python_watch *watch = *made = must_calloc(1, sizeof *watch);
    *watch = (struct python_watch){counters, tracking, arch, eventfd(0, EFD_CLOEXEC),
                                   eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    int errnum = watch->stop_fd < 0 || watch->alarm_fd < 0 ? errno : 0;
    vector_each (source, &counters->rings->rings)
        if (!source->tracking)
            vector_push(&watch->watchers, (struct watcher){watch, source, .ring = source->ring,
                                                           .reader = python_reader_new(names),
                                                           .promptest = UINT32_MAX,
                                                           .lock = PTHREAD_MUTEX_INITIALIZER});
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, THREAD_STACK_SIZE);
    vector_each (watcher, &watch->watchers) {
        watcher->ring.follows = true;
        errnum = errnum ? errnum : pthread_create(&watcher->thread, &small, run, watcher);
        watcher->started = !errnum;
    }
    pthread_attr_destroy(&small);
    return errnum ? error_errno(errnum, "cannot start the threads that read Python's frames")
                  : NULL;
}

void python_watch_free(struct python_watch *watch)
{
    if (!watch)
        return;
    eventfd_write(watch->stop_fd, 1);
    vector_each (watcher, &watch->watchers) {
        if (watcher->started)
            pthread_join(watcher->thread, NULL);
        perf_decoder_free(&watcher->decoder);
        python_reader_free(watcher->reader);
        buffer_free(&watcher->scratch);
        buffer_free(&watcher->filling);
        buffer_free(&watcher->emptying);
    }
    vector_free(&watch->watchers);
    memory_close_at(&watch->stop_fd);
    memory_close_at(&watch->alarm_fd);
    free(watch);
}

int python_watch_alarm(const struct python_watch *watch)
{
    return watch->alarm_fd;
}

void python_watch_reset_alarm(const struct python_watch *watch)
{
    eventfd_read(watch->alarm_fd, &(eventfd_t){0});
}

static bool refill(struct watcher *watcher)
{
    struct buffer empty = {watcher->emptying.data, 0, watcher->emptying.capacity};
    pthread_mutex_lock(&watcher->lock);
    watcher->emptying = watcher->filling;
    watcher->filling = empty;
    pthread_mutex_unlock(&watcher->lock);
    watcher->taken = 0;
    return watcher->emptying.size;
}

struct python_stack python_watch_take(struct python_watch *watch, const struct cpu_ring *ring,
                                      const struct record *sample)
{
    const struct ring_set *set = watch->counters->rings;
    struct watcher *watcher =
        &watch->watchers.items[(ring - set->rings.items) / (set->sizes.tracking ? 2 : 1)];
    while (watcher->taken < watcher->emptying.size || refill(watcher)) {
        struct reading reading;
        memcpy(&reading, watcher->emptying.data + watcher->taken, sizeof reading);
        if (reading.time > sample->time)
            break;
        reading.stack.frames =
            (const void *)(watcher->emptying.data + watcher->taken + sizeof reading);
        watcher->taken += sizeof reading + reading.stack.count * sizeof *reading.stack.frames;
        if (reading.time == sample->time && reading.tid == sample->tid)
            return reading.stack;
    }
    return (struct python_stack){PYTHON_NOT_READ};
}
