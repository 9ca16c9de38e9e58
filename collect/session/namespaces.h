/* What a collector must allow for when it runs inside namespaces. */
#pragma once

#include "common/base/error.h"

/*
 * Where /proc is that of another pid namespace, mounts the right one for this process alone, or
 * fails. Call it after forking the command and before starting a thread.
 */
struct error *namespaces_own_proc(void) MUST_CHECK;
/* What this time namespace adds to the kernel's CLOCK_MONOTONIC, modulo 2^64. */
uint64_t namespaces_clock_offset(void);
