/* Learning about processes from /proc, where records do not tell. */
#pragma once

#include "common/base/error.h"

struct process;
struct tracker;

/*
 * Brings a running process up to date from /proc: its name, threads and mappings. False when it is
 * gone. The tracker does this by itself for a process that it has not heard of, and for a sample
 * in no mapping, but a source that gets no mapping records must call it to see a mapping replaced.
 */
bool tracker_scan_process(struct tracker *tracker, uint32_t pid, uint64_t time);
/* The same for the mappings alone. */
bool tracker_scan_mappings(struct tracker *tracker, uint32_t pid, uint64_t time);

/* Finds the process, or learns what it can about a new one. */
struct process *tracker_get_process(struct tracker *tracker, uint32_t pid) NEVER_NULL;
/* Asks /proc about an address that is in no mapping, as after mremap(). */
void tracker_search_mappings(struct tracker *tracker, struct process *process);
