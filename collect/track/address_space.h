/*
 * The executable mappings of one process image, or of the kernel, sorted and disjoint. Mappings
 * never change, and a forked child shares its parent's. A zeroed space is empty.
 */
#pragma once

#include "collect/track/module.h"
#include "common/base/vector.h"

struct mapping {
    struct trc_keyed_mapping traced; /* `traced.key` is never reused */
    struct module *module;
    unsigned references;
    /* Anonymous memory has replaced this part of the file, and may or may not hold a copy. */
    bool overlaid;
};

struct address_space {
    VECTOR(struct mapping *) mappings;
};

void mapping_release(struct mapping *mapping);

void address_space_free(struct address_space *space);
/* `space` must be empty. */
void address_space_copy(struct address_space *space, const struct address_space *from);

/* The index of the first mapping that ends above `address`, or the count. */
size_t address_space_search(const struct address_space *space, uint64_t address);
struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/*
 * Maps `module` over whatever was there, and takes a reference to it. `keys` counts the mapping
 * keys given out so far. An empty range gives NULL.
 */
struct mapping *address_space_map(struct address_space *space, uint64_t *keys,
                                  struct module *module, uint64_t start, uint64_t size,
                                  uint64_t offset);
void address_space_unmap(struct address_space *space, uint64_t *keys, uint64_t start, uint64_t end);
