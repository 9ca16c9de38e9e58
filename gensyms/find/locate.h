/* Finds the files of one module: its code, its symbol table and its debug information. */
#pragma once

#include "gensyms/find/search.h"
#include "gensyms/plan/plan.h"

struct located {
    /* Any may be NULL, and they may be one file. */
    struct elf_object *code, *symbols, *debug;
    bool unverified;     /* the file was taken on trust */
    bool chosen_by_user; /* through -b, -k, -S or --sysroot */
    u32_vector named;    /* the search's named files that are this module */

    /* Lists for messages, empty when there is nothing to say. */
    struct buffer looked_for_code, looked_for_debug;
    struct buffer differing; /* files of its name that are another build, with both identities */
    bool offer_differs;      /* the user offered one of them */
    string_vector warnings;  /* files that are there and cannot be read */

    VECTOR(struct elf_object *) objects;
    struct arena arena;
};

/* Fills a zeroed `located`, which borrows the module's attachments. */
void locate_module(const struct search *search, const struct wanted_module *module,
                   struct located *located);
void located_free(struct located *located);
