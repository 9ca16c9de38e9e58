/*
 * Replays fork, exec, mmap and exit, ties each sample to the mappings that were live at its moment,
 * and writes it to the trace together with whatever will be gone when gensyms runs.
 */
#pragma once

#include "collect/track/address_space.h"
#include "collect/track/record.h"

struct trace_output;
struct tracker;

/* How an import learns about modules, since the files of this machine may be the wrong ones. */
struct module_locator {
    /*
     * Called once for each module, when a sample first needs it. `mapped` is the record that first
     * named it, and `info` comes with its kind and path. Fills in the identity and whatever else is
     * known, allocating from `storage`. Returns a descriptor of the matching ELF file, which the
     * tracker then owns, or -1. Also called for the vDSO, the kernel and its modules.
     */
    int (*locate)(void *context, const struct record_mmap *mapped, struct module_info *info,
                  struct arena *storage);
    void *context;
};

struct tracker_config {
    const struct trc_run *run; /* outlives the tracker */
    struct trace_output *output;
    /* With no `locate`, the processes are running here, and their files and memory are read. */
    struct module_locator locator;
    /* The rank variable in the collector's own environment, as "NAME=VALUE", or NULL. */
    const char *own_rank;
};

struct tracker *tracker_new(const struct tracker_config *config) NEVER_NULL;
void tracker_free(struct tracker *tracker);

/* Takes the next record. Only writing can fail. */
struct error *tracker_add(struct tracker *tracker, const struct record *record) MUST_CHECK;

/*
 * Opens a mapping's file at once, ahead of the record's turn. The result, which may be NULL, goes
 * into the record's `mmap.module`; tracker_add() then takes the reference over.
 */
struct module *tracker_open_early(struct tracker *tracker, const struct record *record);

/*
 * Brings a running process up to date from /proc: its name, threads and mappings. False when it is
 * gone. The tracker does this by itself for a process that it has not heard of, and for a sample
 * in no mapping, but a source that gets no mapping records must call it to see a mapping replaced.
 */
bool tracker_scan_process(struct tracker *tracker, uint32_t pid, uint64_t time);
/* The same for the mappings alone. */
bool tracker_scan_mappings(struct tracker *tracker, uint32_t pid, uint64_t time);

/* Call after each batch of records: it saves JIT maps and files that are about to vanish. */
struct error *tracker_tend(struct tracker *tracker) MUST_CHECK;
/* Whether samples should be handed over within milliseconds, while their code is still there. */
bool tracker_wants_haste(const struct tracker *tracker);
/* Saves what is left to save. */
struct error *tracker_finish(struct tracker *tracker) MUST_CHECK;
