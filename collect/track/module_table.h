/*
 * The mapped files of a run, each opened once and identified only when a sample needs it. The
 * table holds a bounded number of descriptors and forgets modules that nothing maps any more.
 */
#pragma once

#include "collect/track/address_space.h"
#include "collect/track/config.h"
#include "common/base/map.h"
#include "common/target/elf_image.h"

struct module_entry {
    uint64_t name; /* a hash of the path and of the inode or build id */
    struct module *module;
};

struct module_table {
    const struct tracker_config *config;
    VECTOR(struct module_entry) entries;
    struct map index;      /* (name, ELF offset) to entry */
    uint64_t keys, clock;  /* module keys given out; counts uses */
    uint64_t swept_clock;  /* `clock` at the last sweep */
    size_t swept_count;    /* entries left by the last sweep */
    size_t held, held_max; /* descriptors, at most */
};

void module_table_init(struct module_table *table, const struct tracker_config *config);
void module_table_free(struct module_table *table);

static inline bool module_table_is_live(const struct module_table *table)
{
    return !table->config->locator.locate;
}

/* Whether a mapping's path is one of the kernel's names for memory with no file. */
bool module_table_is_anonymous(const char *path);
/* A new reference to the module of a user mapping record, or NULL for anonymous memory. */
struct module *module_table_get(struct module_table *table, const struct record *record);
/* Completes the `traced.info` of a module from this table, or of any module of an import. */
void module_table_describe(struct module_table *table, struct module *module);
/* Lends the module's ELF image until the table is next used. False when it cannot be had. */
bool module_table_lend(struct module_table *table, struct module *module,
                       struct elf_source *source);
/* Lends the file's descriptor likewise, even if it has been written to, or gives -1. */
int module_table_descriptor(struct module_table *table, struct module *module);
/* Copies the module's machine, word size and byte order, where they are known, to `info`. */
void module_table_read_machine(struct module_table *table, struct module *module,
                               struct module_info *info);
/* Forgets the modules that are not mapped, not used since the last sweep, and need no saving. */
void module_table_sweep(struct module_table *table);
