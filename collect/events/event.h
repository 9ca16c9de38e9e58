/* The events of -e, from their names to what perf_event_open needs on each CPU. */
#pragma once

#include "collect/events/perf_system.h"
#include "common/base/arena.h"

#define EVENT_CONFIGS 4
#define EVENT_PRECISION_MAX 3

/* An event as one PMU knows it. */
struct event_code {
    uint32_t type;
    uint64_t config[EVENT_CONFIGS];
    u32_vector cpus; /* that have this PMU; empty for all */
    unsigned precision;
    bool proven; /* it has been opened with that precision */
};

struct event {
    const char *name;                /* as typed, without its period */
    VECTOR(struct event_code) codes; /* one for each kind of core */
    uint64_t period;                 /* 0 when the kernel is to adjust it to the frequency */
    uint64_t frequency;              /* 0 when a period was given */
    unsigned least_precision;
    bool exclude_user, exclude_kernel;
    bool is_time, only_in_kernel;
    bool names_pmu; /* it is for one PMU only */
};

struct event_list {
    struct event *items;
    size_t count, capacity;
    struct arena text;
};

/* No names means cpu-clock. Free the list whether or not this succeeds. */
struct error *event_list_parse(struct event_list *list, const struct perf_system *system,
                               const string_vector *names, uint32_t frequency) MUST_CHECK;
void event_list_free(struct event_list *list);

/* NULL when that CPU has no PMU for the event. */
struct event_code *event_code_for_cpu(const struct event *event, uint32_t cpu);

static inline bool event_code_is_generic(const struct event_code *code)
{
    return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE;
}

static inline bool event_code_is_hardware(const struct event_code *code)
{
    return code->type != PERF_TYPE_SOFTWARE && code->type != PERF_TYPE_TRACEPOINT;
}
