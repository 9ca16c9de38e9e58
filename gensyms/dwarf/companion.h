/* Finds and verifies the files that hold a part of a module's DWARF: dwz's, .dwo and .dwp. */
#pragma once

#include "gensyms/dwarf/dwarf.h"
#include "gensyms/dwarf/package.h"

/* An open file. A zeroed one is closed. */
struct debug_part {
    struct elf_object *elf;
    struct debug_file *file;
};

void debug_part_close(struct debug_part *part);
#define AUTO_DEBUG_PART CLEANUP(debug_part_close)

/* Appends the finder's paths for the file, or its recorded path when there is no finder. */
void debug_finder_list(const struct debug_finder *finder, const struct debug_companion *wanted,
                       struct arena *arena, string_vector *paths);

/* Leaves `alt` closed, with no error, when the request's file needs none. */
struct error *debug_open_alt(const struct debug_request *request, unsigned workers,
                             struct debug_part *alt) MUST_CHECK;

struct debug_package_file {
    struct elf_object *elf;
    struct debug_package package;
};

/* A zeroed set is empty. */
struct debug_packages {
    VECTOR(struct debug_package_file) files;
    struct error *problem; /* with the first that is there and of no use */
};

/* Opens the .dwp files that are named after the request's file or the module, and hold an id. */
void debug_open_packages(const struct debug_request *request, const char *module_path,
                         const u64_vector *ids, unsigned workers, struct debug_packages *packages);
void debug_packages_free(struct debug_packages *packages);

/* Sets *split to the unit in `dwo` that completes `skeleton`. Safe on several threads at once. */
struct error *debug_open_dwo(const struct debug_request *request,
                             const struct debug_packages *packages, struct debug_unit *skeleton,
                             struct debug_part *dwo, struct debug_unit **split) MUST_CHECK;
