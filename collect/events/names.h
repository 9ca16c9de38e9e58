/* The events that have the same names on every machine: software, hardware and cache events. */
#pragma once

#include "common/base/memory.h"

struct generic_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    const char *alias; /* or NULL */
};

/* Ends with a null name. */
extern const struct generic_event GENERIC_EVENTS[];

/* By name or alias, in any letter case. NULL when there is none. */
const struct generic_event *event_generic_find(const char *name);
/* NULL when there is none. A hybrid CPU's PMU in `config` is disregarded. */
const char *event_generic_name(uint32_t type, uint64_t config);
