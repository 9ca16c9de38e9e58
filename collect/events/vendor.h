/*
 * Vendors' event names, through libpfm4. It is optional, and is loaded and initialised only when a
 * name is not known otherwise. Without it nothing is found.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/vector.h"

struct vendor_event {
    uint32_t type;
    uint64_t config, config1, config2;
    bool exclude_user, exclude_kernel; /* by the library's own modifiers */
};

bool vendor_is_available(void);
bool vendor_find_event(const char *name, struct vendor_event *event);
/* Appends the events of this machine's cores, held by `arena`. */
void vendor_list_events(struct arena *arena, string_vector *names);
