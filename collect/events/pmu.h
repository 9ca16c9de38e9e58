/* The PMUs that /sys/bus/event_source describes, and the events and terms that they name. */
#pragma once

#include "collect/events/event.h"

struct pmu {
    const char *name, *directory;
    uint32_t type;
    const char *cpus; /* a list, when it belongs to one kind of core; otherwise NULL */
};

typedef VECTOR(struct pmu) pmu_vector;

/* The text is held by `arena`. */
void pmu_list(const struct perf_system *system, struct arena *arena, pmu_vector *pmus);
void pmu_list_events(const struct pmu *pmu, struct arena *arena, string_vector *names);
/* The PMU's spelling of an event that is named in any letter case, or NULL. */
const char *pmu_find_event(const struct pmu *pmu, const char *name, struct arena *arena);

/* An empty code for the PMU, which the caller owns. */
struct event_code pmu_new_code(const struct pmu *pmu);
/* Applies "NAME,TERM=VALUE,FLAG" to the code's configs. A period= term sets *period. */
struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms, struct event_code *code,
                              uint64_t *period) MUST_CHECK;

/* The id of a tracepoint "SYSTEM:NAME". False when there is none, or tracefs cannot be read. */
bool pmu_find_tracepoint(const struct perf_system *system, const char *name, uint64_t *id);
