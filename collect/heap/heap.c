#include "collect/heap/heap.h"

#include <inttypes.h>
#include <math.h>

#include "collect/heap/blocks.h"
#include "collect/heap/history.h"
#include "collect/heap/inbox.h"
#include "collect/proc/task.h"
#include "collect/unwind/arch.h"
#include "common/base/report.h"
#include "common/base/text.h"

#define MILLISECOND UINT64_C(1000000)
#define CALM_INTERVAL (10 * MILLISECOND)
#define BUSY_INTERVAL (2 * MILLISECOND)
#define REPORT_INTERVAL (1000 * MILLISECOND)
#define SIZE_BITS 6
/* Between the library's frames there may be those of an operator new. */
#define ALLOCATOR_DEPTH 8

/* In the run's events, after one another. */
enum {
    ALLOCATED,
    PEAK,
    LIVE,
};

struct image {
    uint32_t pid;
    uint64_t serial;
    uint64_t began, ended; /* the latter is 0 while it runs */
    char *unseen;          /* its name, from its exec until the library speaks */
    struct heap_blocks blocks;
    struct held_thread *thread; /* the last to allocate */
};

struct heap {
    struct heap_inbox inbox;
    const struct trc_run *run;
    struct tracker *tracker;
    struct trace_output *output;
    uint32_t first_event;
    uint64_t clock_offset; /* the run's clock less CLOCK_MONOTONIC */
    uint64_t time;         /* up to which all has been handed over */
    uint64_t look_at, report_at;
    VECTOR(struct image) images;
    struct map running; /* by pid */
    struct heap_history history;
    bool has_sampled, has_unseen;
};

struct error *heap_new(const struct options *options, struct python_names *python,
                       struct heap **made)
{
    *made = must_calloc(1, sizeof **made);
    return heap_inbox_open(&(*made)->inbox, options, python);
}

static void image_free(struct image *image)
{
    heap_blocks_free(&image->blocks);
    held_thread_release(image->thread);
    free(image->unseen);
}

void heap_free(struct heap *heap)
{
    if (!heap)
        return;
    vector_each (image, &heap->images)
        image_free(image);
    vector_free(&heap->images);
    map_free(&heap->running);
    heap_inbox_close(&heap->inbox);
    free(heap);
}

char *const *heap_variables(const struct heap *heap)
{
    return heap->inbox.variables;
}

void heap_begin(struct heap *heap, const struct trc_run *run, struct tracker *tracker,
                struct trace_output *output)
{
    heap->run = run;
    heap->tracker = tracker;
    heap->output = output;
    while (run->events[heap->first_event].kind != EVENT_KIND_HEAP)
        heap->first_event++;
    heap->time = run->start_time * 1000;
    heap->clock_offset = run->clock == TRC_CLOCK_MONOTONIC ? 0 : heap->time - monotonic_ns();
    heap_history_start(&heap->history, heap->time);
}

static void change_total(struct heap *heap, uint64_t before, uint64_t after)
{
    heap_history_set(&heap->history, &heap->history.heap, heap->time,
                     heap->history.heap.last - before + after);
}

static void warn_if_unseen(struct heap *heap, const struct image *image)
{
    if (image->unseen)
        trace_output_warn_of_file(heap->output,
                                  "--heap cannot see the allocations of %s, which did not load its "
                                  "library: a static or set-ID program does not, nor one without "
                                  "LD_PRELOAD or in a container",
                                  image->unseen);
    heap->has_unseen |= image->unseen != NULL;
}

static void end_image(struct heap *heap, struct image *image)
{
    image->ended = heap->time;
    map_remove(&heap->running, image->pid, 0);
    change_total(heap, image->blocks.bytes, 0);
    warn_if_unseen(heap, image);
}

static struct image *image_of(struct heap *heap, uint32_t pid)
{
    uint32_t index = map_get(&heap->running, pid, 0);
    uint64_t serial = tracker_serial_of(heap->tracker, pid);
    struct image *image = index == MAP_NONE ? NULL : &heap->images.items[index];
    if (image && (image->serial == serial || !image->serial)) {
        image->serial = serial;
        return image;
    }
    if (image)
        end_image(heap, image);
    *map_at(&heap->running, pid, 0) = (uint32_t)heap->images.count;
    vector_push(&heap->images, (struct image){pid, serial, heap->time});
    return &heap->images.items[heap->images.count - 1];
}

void heap_see(struct heap *heap, const struct record *record)
{
    bool is_exec = record->type == RECORD_COMM && record->comm.cause == COMM_EXEC;
    uint32_t index =
        is_exec || record->type == RECORD_EXIT ? map_get(&heap->running, record->pid, 0) : MAP_NONE;
    if (index != MAP_NONE && (is_exec || !tracker_is_running(heap->tracker, record->pid)))
        end_image(heap, &heap->images.items[index]);
    if (is_exec && !(heap->run->flags & TRC_RUN_WHOLE_MACHINE))
        image_of(heap, record->pid)->unseen = must_strdup(record->comm.name);
}

/* Self goes to the allocator's caller. The innermost frame is always the library's. */
static void drop_allocator(struct held_stack *stack)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < MIN_OF(stack->count, ALLOCATOR_DEPTH); i++)
        if (stack->frames[i].mapping && stack->frames[i].mapping == stack->frames[0].mapping)
            count = i + 1;
    held_stack_drop(stack, count);
}

static struct record record_of(const struct heap_block *block, uint32_t event,
                               struct trc_label *labels, char bytes[24])
{
    unsigned shift = 0;
    while (block->size >> shift >> SIZE_BITS)
        shift++;
    snprintf(bytes, 24, "%" PRIu64, (block->size + (UINT64_C(1) << shift) / 2) >> shift << shift);
    labels[0] = (struct trc_label){TRC_LABEL_BYTES, bytes};
    return (struct record){RECORD_SAMPLE, block->time, .cpu = TRC_NO_CPU, .event = event,
                           .sample = {.period = block->weight, .labels = {labels, 1}}};
}

static struct error *add_allocation(struct heap *heap, const struct heap_message *message)
{
    const struct heap_sample *sample = &message->sample;
    const struct unwind_arch *arch = unwind_arch_named(heap->run->architecture);
    double size = (double)sample->size, weight = size / -expm1(-size / (double)sample->mean);
    struct heap_block block = {sample->notice.address, sample->size,
                               (uint64_t)fmin(weight + 0.5, 0x1p48), heap->time,
                               .sequence = sample->notice.sequence};
    struct trc_label labels[1];
    char bytes[24];
    uint64_t registers[2];
    bool is_32 = sizeof(long) == 4;
    struct record record = record_of(&block, heap->first_event + ALLOCATED, labels, bytes);
    record.pid = sample->notice.pid;
    record.tid = sample->tid;
    record.sample.ip = sample->pc;
    record.sample.python = message->python;
    if (arch)
        record.sample.user =
            (struct user_state){is_32 ? REGISTERS_32 : REGISTERS_64,
                                unwind_perf_pack(arch, is_32, sample->sp, sample->pc, registers),
                                registers, message->stack};
    block.stack = tracker_hold_stack(heap->tracker, &record);
    drop_allocator(block.stack);
    struct error *failure = tracker_add_held(heap->tracker, &record, block.stack);

    struct image *image = image_of(heap, record.pid);
    uint64_t before = image->blocks.bytes;
    block.thread = tracker_hold_thread(heap->tracker, record.pid, record.tid, &image->thread);
    heap_blocks_add(&image->blocks, block);
    change_total(heap, before, image->blocks.bytes);
    heap->has_sampled = true;
    return failure;
}

static struct error *add_message(struct heap *heap, const struct heap_message *message)
{
    const struct heap_notice *notice = &message->sample.notice;
    heap->time = MAX_OF(heap->time, notice->time + heap->clock_offset);
    if (notice->kind == HEAP_ALLOCATED)
        return add_allocation(heap, message);
    struct image *image = image_of(heap, notice->pid);
    uint64_t before = image->blocks.bytes;
    free(TAKE(image->unseen));
    if (notice->kind == HEAP_FREED)
        heap_blocks_remove(&image->blocks, notice->address, notice->sequence);
    change_total(heap, before, image->blocks.bytes);
    return NULL;
}

struct error *heap_advance(struct heap *heap, uint64_t time)
{
    uint64_t until = time == UINT64_MAX ? time : time - heap->clock_offset;
    if (until > heap->inbox.emptied_at)
        heap_inbox_empty(&heap->inbox);
    for (struct heap_message message; heap_inbox_next(&heap->inbox, until, &message);)
        TRY(add_message(heap, &message));
    heap->time = MAX_OF(heap->time, MIN_OF(until, heap->inbox.emptied_at) + heap->clock_offset);
    return NULL;
}

struct past_sample {
    const struct heap_block *block;
    uint32_t event, quarter;
};
typedef VECTOR(struct past_sample) past_vector;

static int compare_times(const void *left, const void *right)
{
    const struct past_sample *a = left, *b = right;
    return COMPARE(a->block->time, b->block->time);
}

static void list_image(const struct heap *heap, const struct image *image, past_vector *samples)
{
    uint64_t life = (image->ended ? image->ended : heap->time) - image->began + 1;
    vector_each (block, &image->blocks.freed_since_peak)
        vector_push(samples, (struct past_sample){block, PEAK});
    vector_each (block, &image->blocks.live) {
        if (heap_block_was_at_peak(&image->blocks, block))
            vector_push(samples, (struct past_sample){block, PEAK});
        vector_push(samples, (struct past_sample){
                                 block, LIVE, (uint32_t)((block->time - image->began) * 4 / life)});
    }
}

/* They have the times of their allocations. */
static struct error *write_past(struct heap *heap, past_vector *samples)
{
    static const char *const quarters[] = {"1", "2", "3", "4"};
    vector_sort(samples, compare_times);
    if (samples->count)
        TRY(trace_output_go_back(heap->output));
    vector_each (sample, samples) {
        struct trc_label labels[2] = {{0}, {TRC_LABEL_QUARTER, quarters[sample->quarter]}};
        char bytes[24];
        struct record record =
            record_of(sample->block, heap->first_event + sample->event, labels, bytes);
        record.time = MAX_OF(record.time, heap->run->start_time * 1000);
        record.sample.labels.count += sample->event == LIVE;
        TRY(tracker_add_past(heap->tracker, &record, sample->block->thread, sample->block->stack));
    }
    return NULL;
}

static struct error *report_images(struct heap *heap, bool running_too)
{
    AUTO_VECTOR past_vector samples = {0};
    vector_each (image, &heap->images)
        if (image->ended || running_too)
            list_image(heap, image, &samples);
    TRY(write_past(heap, &samples));
    size_t kept = 0;
    vector_each (image, &heap->images) {
        if (image->ended) {
            image_free(image);
            continue;
        }
        *map_at(&heap->running, image->pid, 0) = (uint32_t)kept;
        heap->images.items[kept++] = *image;
    }
    heap->images.count = kept;
    return NULL;
}

static void count_losses(struct heap *heap)
{
    struct heap_ring *ring = heap->inbox.ring;
    struct trc_loss loss = {heap->time / 1000, TRC_LOSS_SAMPLES, heap->first_event + ALLOCATED,
                            __atomic_exchange_n(&ring->lost_samples, 0, __ATOMIC_RELAXED)};
    if (loss.count) {
        trace_output_add_loss(heap->output, &loss);
        trace_output_warn(heap->output,
                          "allocations came faster than they could be recorded, so the "
                          "heap's figures are too low; raise --heap=BYTES or -T");
    }
    loss.event = heap->first_event + LIVE;
    if ((loss.count = __atomic_exchange_n(&ring->lost_notices, 0, __ATOMIC_RELAXED))) {
        trace_output_add_loss(heap->output, &loss);
        trace_output_warn(heap->output,
                          "frees came faster than they could be recorded, so peak and "
                          "live are too high; raise --heap=BYTES");
    }
}

static void measure_resident(struct heap *heap, uint64_t now)
{
    uint64_t pages = 0;
    vector_each (image, &heap->images)
        pages += image->ended ? 0 : task_resident_pages(image->pid);
    heap_history_set(&heap->history, &heap->history.resident, now + heap->clock_offset,
                     pages * heap->run->page_size);
    heap->look_at = now + MAX_OF(heap->history.step / 4, 50 * (monotonic_ns() - now));
}

struct error *heap_tend(struct heap *heap, bool is_paused, uint64_t *timeout_ns)
{
    __atomic_store_n(&heap->inbox.ring->is_paused, is_paused, __ATOMIC_RELAXED);
    heap_inbox_empty(&heap->inbox);
    count_losses(heap);
    uint64_t now = heap->inbox.emptied_at;
    *timeout_ns = MIN_OF(*timeout_ns, heap->inbox.is_busy ? BUSY_INTERVAL : CALM_INTERVAL);
    if (now >= heap->look_at)
        measure_resident(heap, now);
    if (now < heap->report_at)
        return NULL;
    heap->report_at = now + REPORT_INTERVAL;
    return report_images(heap, false);
}

struct error *heap_finish(struct heap *heap, uint64_t time, bool is_last)
{
    TRY(heap_advance(heap, is_last ? UINT64_MAX : time));
    count_losses(heap);
    heap_history_state(&heap->history, time, heap->output);
    TRY(report_images(heap, true));
    heap_history_start(&heap->history, time);
    vector_each (image, &heap->images) {
        heap_blocks_mark_peak(&image->blocks);
        if (is_last)
            warn_if_unseen(heap, image);
    }
    if (trace_output_totals(heap->output)->full)
        trace_output_warn(heap->output, "-L left no room for the heap's peak and live");
    else if (is_last && !heap->has_sampled && !heap->has_unseen)
        trace_output_warn(heap->output, "--heap sampled nothing: the program allocated little, is "
                                        "static, or has an allocator of its own");
    return NULL;
}
