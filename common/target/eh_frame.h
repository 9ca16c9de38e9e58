/* The entries of .eh_frame and their index, .eh_frame_hdr. It needs libdw, which tprof lacks. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/vector.h"

#define EH_INDEX_HEADER_SIZE 12

struct range {
    uint64_t start, end;
};

typedef VECTOR(struct range) range_vector;

/*
 * Appends the range of each FDE of an .eh_frame that is loaded at `address`. After an error the
 * ranges before the damage are there.
 */
struct error *eh_frame_ranges(struct cursor in, uint64_t address, unsigned word,
                              range_vector *ranges) MUST_CHECK;

struct eh_index {
    uint64_t address, entries; /* of itself and of .eh_frame */
    uint32_t count;            /* of its rows; 0 unless they have the usual encoding */
    unsigned word;
};

/* `in` holds at least the header of an index that is loaded at `address`. */
struct error *eh_index_read(struct cursor in, uint64_t address, unsigned word,
                            struct eh_index *index) MUST_CHECK;
/* The address of the only FDE that may cover `address`. `in` holds the whole index. */
uint64_t eh_index_find(const struct eh_index *index, struct cursor in, uint64_t address);
