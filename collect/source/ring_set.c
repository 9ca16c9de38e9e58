#include "collect/source/ring_set.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    /* Rings are resident memory, so all CPUs together have a budget, above a floor for each. */
    SAMPLES_MIN = 32 * KIB,
    SAMPLES_FLOOR = 64 * KIB,
    SAMPLES_BUDGET = 2 * MIB,
    COPIES_FROM = 2 * KIB,
    COPIES_FLOOR = 512 * KIB,
    COPIES_BUDGET = 16 * MIB,
    COPIES_MAX = 8 * MIB,
    TRACKING_FLOOR = 32 * KIB,
    TRACKING_BUDGET = 1 * MIB,
    TRACKING_MAX = 256 * KIB,
    WATERMARK_MAX = 2 * MIB,
};

static size_t power_of_two_from(size_t page_size, uint64_t bytes)
{
    size_t size = page_size;
    while (size < bytes)
        size *= 2;
    return size;
}

static uint64_t share_of(uint64_t budget, size_t cpu_count, uint64_t floor)
{
    return MAX_OF(budget / power_of_two_from(1, cpu_count), floor);
}

static size_t smallest_for_samples(const struct ring_demand *demand)
{
    return power_of_two_from(demand->page_size, 2 * demand->record_size);
}

enum ring_kind {
    RING_SAMPLES,
    RING_TRACKING,
    RING_BELL,
};

static bool has_bells(struct ring_sizes sizes, const struct ring_demand *demand)
{
    return demand->bells && sizes.tracking >= TRACKING_FLOOR;
}

static uint64_t pages_of(struct ring_sizes sizes, const struct ring_demand *demand)
{
    uint64_t others = (sizes.tracking ? 2 : 1) + (has_bells(sizes, demand) ? 2 : 0);
    return demand->cpu_count * ((sizes.samples + sizes.tracking) / demand->page_size + others);
}

bool ring_sizes_shrink(struct ring_sizes *sizes, const struct ring_demand *demand)
{
    bool samples_can = sizes->samples > smallest_for_samples(demand);
    bool tracking_can = sizes->tracking > demand->page_size;
    /* Large samples need their room more, but a lost mapping costs more than a lost sample. */
    size_t ratio = demand->record_size >= COPIES_FROM ? 16 : 1;
    if (samples_can && (!tracking_can || sizes->samples >= sizes->tracking * ratio))
        sizes->samples /= 2;
    else if (tracking_can)
        sizes->tracking /= 2;
    else if (sizes->tracking)
        sizes->tracking = 0;
    else
        return false;
    return true;
}

struct ring_sizes ring_sizes_wanted(const struct ring_demand *demand)
{
    size_t count = demand->cpu_count;
    uint64_t samples = demand->record_size >= COPIES_FROM
                           ? MIN_OF(share_of(COPIES_BUDGET, count, COPIES_FLOOR), COPIES_MAX)
                           : share_of(SAMPLES_BUDGET, count, SAMPLES_FLOOR);
    /* Two seconds' worth rides out a slow disk or a busy machine. */
    if (demand->bytes_a_second)
        samples = MIN_OF(samples, MAX_OF(2 * demand->bytes_a_second, SAMPLES_MIN));
    if (demand->asked)
        samples = demand->asked;
    uint64_t tracking = MIN_OF(share_of(TRACKING_BUDGET, count, TRACKING_FLOOR), TRACKING_MAX);
    struct ring_sizes sizes = {power_of_two_from(smallest_for_samples(demand), samples),
                               power_of_two_from(demand->page_size, tracking)};
    while (demand->locked_pages && pages_of(sizes, demand) > demand->locked_pages &&
           ring_sizes_shrink(&sizes, demand))
        continue;
    return sizes;
}

static void close_ring(const struct ring_set *set, const struct cpu_ring *ring)
{
    munmap(ring->ring.page, set->page_size + ring->ring.size);
    close(ring->fd);
}

void ring_set_close(struct ring_set *set)
{
    vector_each (ring, &set->rings)
        close_ring(set, ring);
    vector_each (bell, &set->bells)
        close_ring(set, bell);
    vector_free(&set->rings);
    vector_free(&set->bells);
}

/* Sets *too_large when the event opened and its ring was refused. */
static struct error *add_ring(struct ring_set *set, const struct perf_system *system,
                              const struct perf_plan *plan, uint32_t cpu, enum ring_kind kind,
                              bool *too_large)
{
    size_t size = kind == RING_BELL       ? set->page_size
                  : kind == RING_TRACKING ? set->sizes.tracking
                                          : set->sizes.samples;
    bool wakes_at_once = kind == RING_BELL || (kind == RING_TRACKING && !set->bells.count);
    uint32_t watermark = wakes_at_once ? 1 : (uint32_t)MIN_OF(size / 4, WATERMARK_MAX);
    struct perf_attr attr = perf_plan_ring_attr(plan, watermark);
    AUTO_CLOSE int fd = system->open(system->context, &attr, 0, (int)cpu);
    if (fd < 0)
        return perf_system_explain(system, -fd, PERF_SCOPE_USER);
    uint8_t *memory = mmap(NULL, set->page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *too_large = memory == MAP_FAILED && (errno == EPERM || errno == ENOMEM);
    if (memory == MAP_FAILED)
        return error_errno(errno, "cannot map even the smallest sample buffers; raise ulimit -l or "
                                  "kernel.perf_event_mlock_kb");
    struct ring ring = {(struct perf_ring_page *)memory, memory + set->page_size, size};
    vector_push(kind == RING_BELL ? &set->bells : &set->rings,
                (struct cpu_ring){ring, take_fd(&fd), cpu, kind != RING_SAMPLES});
    return NULL;
}

static struct error *add_rings(struct ring_set *set, const struct perf_system *system,
                               const struct perf_plan *plan, const u32_vector *cpus, bool bells,
                               bool *too_large)
{
    vector_each (cpu, cpus) {
        if (bells)
            TRY(add_ring(set, system, plan, *cpu, RING_BELL, too_large));
        TRY(add_ring(set, system, plan, *cpu, RING_SAMPLES, too_large));
        if (set->sizes.tracking)
            TRY(add_ring(set, system, plan, *cpu, RING_TRACKING, too_large));
    }
    return NULL;
}

struct error *ring_set_open(struct ring_set *set, const struct perf_system *system,
                            const struct perf_plan *plan, const u32_vector *cpus,
                            const struct ring_demand *demand)
{
    set->page_size = demand->page_size;
    set->sizes = ring_sizes_wanted(demand);
    for (;;) {
        bool too_large = false;
        struct error *failure =
            add_rings(set, system, plan, cpus, has_bells(set->sizes, demand), &too_large);
        if (!failure)
            return NULL;
        ring_set_close(set);
        if (!too_large || !ring_sizes_shrink(&set->sizes, demand))
            return failure;
        error_free(failure);
    }
}

struct cpu_ring *ring_set_get(struct ring_set *set, size_t index, bool tracking)
{
    return &set->rings.items[set->sizes.tracking ? 2 * index + tracking : index];
}

void ring_set_arm_bells(struct ring_set *set)
{
    vector_each (bell, &set->bells) {
        struct ring *ring = &bell->ring;
        ring_refresh(ring);
        ring_consume(ring, (struct bytes){.size = (size_t)(ring->head - ring->tail)});
    }
}
