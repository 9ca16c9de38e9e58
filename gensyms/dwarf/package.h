/* A .dwp file: the .dwo files of a program, packed together. Any number of threads may read one. */
#pragma once

#include "common/base/map.h"
#include "gensyms/dwarf/unit.h"

struct debug_package {
    struct debug_sections sections;
    struct map rows; /* by a unit's id */
    uint32_t version, column_count, row_count;
    size_t columns_at; /* in DEBUG_CU_INDEX; the offsets and then the sizes follow */
};

/* `elf` must outlive the package, which starts zeroed and is to be freed even after an error. */
struct error *debug_package_open(const struct elf_object *elf, unsigned workers,
                                 struct debug_package *package) MUST_CHECK;
void debug_package_free(struct debug_package *package);

static inline bool debug_package_has(const struct debug_package *package, uint64_t id)
{
    return map_get(&package->rows, id, 0) != MAP_NONE;
}

/* The .dwo file of a unit that the package has. It borrows from the package. */
struct error *debug_package_extract(const struct debug_package *package, uint64_t id,
                                    struct debug_file **file) MUST_CHECK;
