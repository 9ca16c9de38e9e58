/* Learning about processes from /proc, where records do not tell. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct process;
struct tracker;

/*
 * Brings a running process up to date from /proc: its name, threads and mappings. False when it is
 * gone. The tracker does this by itself for a process that it has not heard of, and for a sample
 * in no mapping.
 */
bool tracker_scan_process(struct tracker *tracker, uint32_t pid, uint64_t time);
/* Replaces its mappings with those in `text`, which /proc/PID/maps gave at that time. */
void tracker_set_mappings(struct tracker *tracker, uint32_t pid, uint64_t time, struct bytes text);

/* Finds the process, or learns what it can about a new one. */
struct process *tracker_get_process(struct tracker *tracker, uint32_t pid) NEVER_NULL;
/* Asks /proc about an address that is in no mapping, as after mremap(). */
void tracker_search_mappings(struct tracker *tracker, struct process *process);
