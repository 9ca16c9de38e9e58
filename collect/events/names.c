#include "collect/events/names.h"

#include <strings.h>

#include "collect/events/perf_abi.h"

/* A cache event's config is the cache, the operation and whether it missed, a byte each. */
#define CACHE(name, id, operation, missed)                                                         \
    {                                                                                              \
        name, PERF_TYPE_HW_CACHE, (id) | (operation) << 8 | (missed) << 16                         \
    }
#define LOADS(cache, id) CACHE(cache "-loads", id, 0, 0), CACHE(cache "-load-misses", id, 0, 1)
#define STORES(cache, id) CACHE(cache "-stores", id, 1, 0), CACHE(cache "-store-misses", id, 1, 1)
#define PREFETCHES(cache, id)                                                                      \
    CACHE(cache "-prefetches", id, 2, 0), CACHE(cache "-prefetch-misses", id, 2, 1)
#define ACCESSES(cache, id) LOADS(cache, id), STORES(cache, id), PREFETCHES(cache, id)

const struct generic_event GENERIC_EVENTS[] = {
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, 2, "faults"},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "cs"},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "migrations"},
    {"minor-faults", PERF_TYPE_SOFTWARE, 5},
    {"major-faults", PERF_TYPE_SOFTWARE, 6},
    {"alignment-faults", PERF_TYPE_SOFTWARE, 7},
    {"emulation-faults", PERF_TYPE_SOFTWARE, 8},
    {"cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES},
    {"cycles", PERF_TYPE_HARDWARE, 0, "cpu-cycles"},
    {"instructions", PERF_TYPE_HARDWARE, 1},
    {"cache-references", PERF_TYPE_HARDWARE, 2},
    {"cache-misses", PERF_TYPE_HARDWARE, 3},
    {"branches", PERF_TYPE_HARDWARE, 4, "branch-instructions"},
    {"branch-misses", PERF_TYPE_HARDWARE, 5},
    {"bus-cycles", PERF_TYPE_HARDWARE, 6},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, 7, "idle-cycles-frontend"},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, 8, "idle-cycles-backend"},
    {"ref-cycles", PERF_TYPE_HARDWARE, 9},
    ACCESSES("L1-dcache", 0),
    LOADS("L1-icache", 1),
    PREFETCHES("L1-icache", 1),
    ACCESSES("LLC", 2),
    ACCESSES("dTLB", 3),
    LOADS("iTLB", 4),
    LOADS("branch", 5),
    ACCESSES("node", 6),
    {NULL},
};

const struct generic_event *event_generic_find(const char *name)
{
    for (const struct generic_event *event = GENERIC_EVENTS; event->name; event++)
        if (!strcasecmp(name, event->name) || (event->alias && !strcasecmp(name, event->alias)))
            return event;
    return NULL;
}

const char *event_generic_name(uint32_t type, uint64_t config)
{
    for (const struct generic_event *event = GENERIC_EVENTS; event->name; event++)
        if (event->type == type && event->config == (config & UINT32_MAX))
            return event->name;
    return NULL;
}
