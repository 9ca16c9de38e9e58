/* Decodes and checks the sections of DATA chunks, for the reader. A zeroed one needs a reset. */
#pragma once

#include "formats/trc/layout.h"
#include "formats/trc/reader.h"

/* The locations that one has called, in `callee_storage`. Its room is the next power of two. */
struct callee_list {
    uint32_t first, count;
};

struct data_decoder {
    struct trc_tables tables;
    struct arena module_storage, thread_storage;
    u64_vector last_offsets; /* by mapping index + 1 */
    VECTOR(uint16_t) depths; /* by stack */
    u64_vector columns[TRC_SAMPLE_COLUMNS], labels;
    VECTOR(struct callee_list) callees; /* by location */
    u32_vector callee_storage;
    /* Of the chunk being decoded. */
    size_t next_new_location, next_known_frame;
    u32_vector chain_ends;
    uint64_t samples; /* handed to the visitor */
};

void data_decoder_free(struct data_decoder *decoder);
void data_decoder_reset(struct data_decoder *decoder);
/* What an inheriting segment forgets. */
void data_decoder_reset_threads(struct data_decoder *decoder);

/* Reads sections to the end of `in`. Bad data fails the cursor; the error is the visitor's. */
struct error *data_decoder_read(struct data_decoder *decoder, struct cursor *in,
                                const struct trc_run *run, const struct trc_visitor *visitor)
    MUST_CHECK;
