/* The addresses to look up, as people type and save them. A zeroed list is empty. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/string_pool.h"

struct address_query {
    uint64_t address;
    uint32_t module; /* a number in `modules`, or 0 when none was typed */
};

struct queries {
    VECTOR(struct address_query) list;
    struct string_pool modules;
};

void queries_free(struct queries *queries);
#define AUTO_QUERIES CLEANUP(queries_free)

/*
 * Adds each [MODULE:]ADDRESS or MODULE+ADDRESS. Addresses are hexadecimal, with or without 0x.
 * Line ends, commas, semicolons and blanks part them, quotes are ignored, and # starts a comment.
 * `source` names a file for errors, and is NULL for the command line.
 */
struct error *queries_parse(struct queries *queries, struct bytes text, const char *source)
    MUST_CHECK;
