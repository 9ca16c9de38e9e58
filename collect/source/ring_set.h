/*
 * The rings of a recording, sized for the expected rate and for the locked memory that is allowed.
 * Each CPU has one for samples and one for tracking records; where memory is very short, the two
 * are one. Rings belong to idle events on the collector itself, so they outlast any thread that is
 * recorded.
 *
 * A tracking record should wake the collector at once, but each wake-up costs the program an
 * interrupt, and a ring's threshold cannot be changed. So that job goes to a bell: a small ring
 * that gets copies of those records, and falls silent while it is left full.
 */
#pragma once

#include "collect/source/perf_features.h"
#include "collect/source/ring.h"

struct cpu_ring {
    struct ring ring;
    int fd;
    uint32_t cpu;
    bool tracking;   /* it holds no samples */
    bool overflowed; /* it has been seen full, and the kernel may still owe the count */
    bool unreported; /* and no record in it has told of that yet */
};

struct ring_demand {
    size_t cpu_count, page_size;
    uint64_t asked;          /* -T, or 0 */
    uint64_t bytes_a_second; /* for each CPU; 0 when events come in bursts of any rate */
    size_t record_size;      /* of a sample, about */
    uint64_t locked_pages;   /* this collector's share of locked memory, or 0 for no limit */
    bool bells;              /* there are descriptors to spare for them */
};

/* In bytes for each CPU. With no tracking ring, its records go among the samples. */
struct ring_sizes {
    size_t samples, tracking;
};

struct ring_set {
    VECTOR(struct cpu_ring) rings, bells; /* there is a bell for each CPU, or none */
    struct ring_sizes sizes;
    size_t page_size;
};

struct ring_sizes ring_sizes_wanted(const struct ring_demand *demand);
/* One step towards the smallest rings that can work. False when there is none left. */
bool ring_sizes_shrink(struct ring_sizes *sizes, const struct ring_demand *demand);

/* Settles for smaller rings when the kernel refuses the wanted ones. */
struct error *ring_set_open(struct ring_set *set, const struct perf_system *system,
                            const struct perf_plan *plan, const u32_vector *cpus,
                            const struct ring_demand *demand) MUST_CHECK;
void ring_set_close(struct ring_set *set);
/* The ring for the samples or the tracking records of the CPU at `index`. */
struct cpu_ring *ring_set_get(struct ring_set *set, size_t index, bool tracking);
/* Empties the bells, so that the next tracking record wakes the collector. */
void ring_set_arm_bells(struct ring_set *set);
