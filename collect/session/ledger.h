/*
 * Keeps the kernel's own count of the CPU time of a recording, so that reports can set it against
 * the samples, and states it with whatever explains a gap. It also states each sampled process's
 * arguments and status. It learns of processes from the records, whatever their source.
 */
#pragma once

#include "collect/options/options.h"
#include "collect/track/record.h"

struct ledger;
struct trace_output;

/*
 * Counts from now, for -p or else for `command`. A source that `stops_exits` reports a thread's end
 * before it happens.
 */
struct ledger *ledger_new(const struct options *options, struct trace_output *output,
                          uint32_t command, bool stops_exits) NEVER_NULL;
void ledger_free(struct ledger *ledger);

/* Whether a sample is of a thread that ledger_add_sampled() has yet to be told of. */
bool ledger_is_news(const struct ledger *ledger, const struct record *sample);
void ledger_add_sampled(struct ledger *ledger, const struct record *sample, uint64_t serial);
/* Takes every record that is no sample, before the tracker does. */
void ledger_add(struct ledger *ledger, const struct record *record);
/* Call before waiting for a child, since its counts go with it. */
void ledger_look_at(struct ledger *ledger, uint32_t pid);
void ledger_add_status(struct ledger *ledger, uint32_t pid, int wait_status);

/* Call often. */
void ledger_tend(struct ledger *ledger, uint64_t now);
/* Time is counted only while this is on. */
void ledger_set_counting(struct ledger *ledger, bool on);
/* How many of the sampled processes are still running. Appends the first names, if asked to. */
size_t ledger_count_running(struct ledger *ledger, struct buffer *names);
/* `followed` is the time for which the source knows that it had threads running, or 0. */
void ledger_finish(struct ledger *ledger, uint64_t followed);
/* The same, and then it counts from now. */
void ledger_end_interval(struct ledger *ledger, uint64_t followed);
