/*
 * Waits without switch records. The kernel's counts say how long a thread has run and stood in the
 * queue, and so how long it was blocked; the looks share that time out.
 */
#pragma once

#include "collect/wait/waiter.h"

/* Counts from `time`. A thread that was born then has used nothing before. */
void polling_begin(struct waits *waits, struct waiter *waiter, uint64_t time, bool is_new);
/* At a tick. Sets *looked if it read anything. */
struct error *polling_look(struct waits *waits, struct waiter *waiter, uint64_t now, bool *looked)
    MUST_CHECK;
/* Writes the time that the thread has been blocked until now. With `last`, its wait is over. */
struct error *polling_settle(struct waits *waits, struct waiter *waiter, uint64_t time, bool last)
    MUST_CHECK;
