/* What the tracker works with: the run, its output, and where modules are found. */
#pragma once

#include "collect/track/record.h"

struct trace_output;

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
    struct python_names *python; /* NULL without --python */
};
