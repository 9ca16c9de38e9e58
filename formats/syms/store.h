/* A folder of snapshots, found by module identity. docs/store-format.md has the layout. */
#pragma once

#include "formats/syms/reader.h"

#define STORE_VARIABLE "TPROF_STORE"

/* The store of a tool that is given no --store; or NULL. */
static inline const char *store_of_environment(void)
{
    const char *store = getenv(STORE_VARIABLE);
    return store && *store ? store : NULL;
}

/* Whether the identity means the same code in every run. */
bool store_can_hold(const struct identity *identity);

/* Adds the module's entries to the set. One that cannot be read is a warning in the set. */
void store_read(const char *store, const struct identity *identity, struct syms_set *set);

/* Adds one encoded layer as an entry. Any number of threads and programs may do so at once. */
struct error *store_write(const char *store, const struct syms_header *header, uint64_t digest,
                          struct bytes layer) MUST_CHECK;
