/* Function bounds from unwind tables, which `strip` leaves in place. */
#pragma once

#include "gensyms/read/elf_object.h"

struct range {
    uint64_t start, end;
};

typedef VECTOR(struct range) range_vector;

/*
 * Appends the range of each FDE of an .eh_frame that is loaded at `address`. After an error the
 * ranges before the damage are there.
 */
struct error *frames_parse_eh(struct cursor in, uint64_t address, unsigned word,
                              range_vector *ranges) MUST_CHECK;
/* Fills `ranges` from .eh_frame and .ARM.exidx: sorted, apart, and inside the code. Likewise. */
struct error *frames_read(const struct elf_object *object, range_vector *ranges) MUST_CHECK;
