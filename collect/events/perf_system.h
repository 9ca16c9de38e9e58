/* The way to the kernel's perf events and to what /proc and /sys say of them. Tests replace it. */
#pragma once

#include <sys/types.h>

#include "collect/events/perf_abi.h"
#include "common/base/error.h"
#include "common/base/vector.h"

struct perf_system {
    /* perf_event_open(): a close-on-exec descriptor, or a negated errno. */
    int (*open)(void *context, const struct perf_attr *attr, pid_t pid, int cpu);
    void *context;
    const char *root; /* put before /proc and /sys */
};

struct perf_system perf_system_real(void);

/* The value of kernel.NAME, or `otherwise`. */
long perf_system_setting(const struct perf_system *system, const char *name, long otherwise);
void perf_system_online_cpus(const struct perf_system *system, u32_vector *cpus);
/* Appends the numbers of a list such as "0-3,8". */
bool perf_system_parse_list(const char *list, u32_vector *numbers);

/* What was asked for, which decides the highest perf_event_paranoid that allows it. */
enum perf_scope {
    PERF_SCOPE_MACHINE = 0,
    PERF_SCOPE_KERNEL = 1,
    PERF_SCOPE_USER = 2,
};

/* Why perf_event_open() gave `errnum`, with the setting that causes it where there is one. */
struct error *perf_system_explain(const struct perf_system *system, int errnum,
                                  enum perf_scope scope) MUST_CHECK NEVER_NULL;
