/*
 * Waits from switch records, which give every one its exact length. A tick sees only some of the
 * short ones, so each that it sees also stands for the thread's unseen ones of about that length.
 */
#pragma once

#include "collect/wait/waiter.h"

struct error *switches_add(struct waits *waits, struct waiter *waiter, const struct record *record)
    MUST_CHECK;
/* The thread was sampled, and so is running. */
struct error *switches_saw_running(struct waits *waits, struct waiter *waiter, uint64_t time)
    MUST_CHECK;
/* No record from before `time` is still to come. */
void switches_advance(struct waits *waits, struct waiter *waiter, uint64_t time);
/* At a tick. Returns whether it read anything. */
bool switches_look(struct waits *waits, struct waiter *waiter, uint64_t now);
/* Whether no look is needed until the thread's next record. */
bool switches_is_at_rest(const struct waiter *waiter, uint64_t now);
/* Writes the time that the thread has been blocked until now. With `last`, its wait is over. */
struct error *switches_settle(struct waits *waits, struct waiter *waiter, uint64_t time, bool last)
    MUST_CHECK;
