/* A module's code and functions as they were at one moment. Everything in it is borrowed. */
#pragma once

#include "common/jumps/jumps.h"
#include "postproc/code/disassemble.h"

struct code_source {
    struct module_info module;
    const struct syms_stack *syms;
    struct disassembler *disassembler;
    uint64_t time;
    /* Appends bytes that the snapshot lacks, from a trace's pages, and returns how many. Or NULL.
     */
    size_t (*read_pages)(const struct code_source *source, uint64_t address, size_t size,
                         struct buffer *out);
    const void *context; /* these two are for `read_pages` */
    uint32_t context_index;
};

/* Appends up to `size` bytes, stopping at the first that is missing, and returns how many. */
size_t code_source_read(const struct code_source *source, uint64_t address, size_t size,
                        struct buffer *out);
bool code_source_find(const struct code_source *source, uint64_t address, struct code_part *part);
/* Whether the code from `address` on looks like Thumb; false on other machines. */
bool code_source_guess_thumb(const struct code_source *source, uint64_t address);
/* It borrows the source. */
struct code_image code_source_image(const struct code_source *source);
