/* A unit's line table: its list of files, and the place in the source of each address. */
#pragma once

#include "gensyms/dwarf/span.h"
#include "gensyms/dwarf/unit.h"

/* The pointers lead into the file's sections. */
struct debug_source {
    const char *directory, *name; /* a null directory is the unit's own */
    const uint8_t *md5;           /* or NULL */
};

/* Indexed by the numbers that entries and rows use. */
struct debug_file_table {
    const char *directory;
    const struct debug_source *sources;
    size_t count;
};

struct debug_place {
    uint32_t file, line, discriminator;
};

/* A zeroed table is empty. */
struct debug_lines {
    struct debug_file_table files;
    VECTOR(struct debug_source) sources; /* what `files` points to */
    VECTOR(struct debug_place) places;
    span_vector spans; /* flat; a rank is an index into `places` */
};

/*
 * Reads the table and keeps the rows that touch the flat set `wanted`. After an error it holds the
 * sequences that came before the damage.
 */
struct error *debug_lines_read(const struct debug_unit *unit, const span_vector *wanted,
                               struct debug_lines *lines) MUST_CHECK;
void debug_lines_free(struct debug_lines *lines);

/* The files of a unit that another refers to, read once. Empty when they cannot be. */
const struct debug_file_table *debug_shared_files(struct debug_unit *unit) NEVER_NULL;
/* Sets `path` to the file's normalised path. NULL when the table has no such file. */
const struct debug_source *debug_source_path(const struct debug_file_table *files, uint64_t number,
                                             struct buffer *path);
