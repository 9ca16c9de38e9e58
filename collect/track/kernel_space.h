/* The kernel and its modules, whose locations hold run-time addresses. Zeroed is ready. */
#pragma once

#include "collect/track/module_table.h"

struct kernel_space {
    struct address_space kernel; /* one mapping, for every address outside the modules */
    struct address_space modules;
    uint64_t listed_at; /* when /proc/modules was last read, on the run's clock */
};

void kernel_space_free(struct kernel_space *space);
/* For an import's kernel mapping records. */
void kernel_space_add(struct kernel_space *space, struct module_table *table, uint64_t *keys,
                      const struct record_mmap *mapped);
/* Call before resolving the frames of a sample at `address`: it follows modules as they load. */
void kernel_space_update(struct kernel_space *space, struct module_table *table, uint64_t *keys,
                         uint64_t time, uint64_t address);
const struct mapping *kernel_space_resolve(struct kernel_space *space, struct module_table *table,
                                           uint64_t address);
