/*
 * What this machine lets a test do. These ask the kernel and use nothing of the product, so that a
 * fault in the product fails its tests and cannot skip them.
 */
#pragma once

#include <stdbool.h>

bool perf_events_are_permitted(void);
bool ptrace_is_permitted(void);
