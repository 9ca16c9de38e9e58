/* How much of a thread's stack the kernel copies into each sample, where no option says. */
#pragma once

#include "collect/events/event.h"

/* The largest copy with which a ring of that size still rides out a short delay. */
uint32_t stack_copy_fitting(const struct event_list *events, size_t ring_size);
