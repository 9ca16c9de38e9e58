/* Interns samples and builds the sections of DATA chunks, for the writer. A zeroed one is empty. */
#pragma once

#include "common/base/map.h"
#include "formats/container/column.h"
#include "formats/trc/layout.h"
#include "formats/trc/pair_table.h"
#include "formats/trc/writer.h"

/* A frame of the last sample, outermost first. Neighbouring samples share most of them. */
struct encoded_frame {
    uint64_t mapping_key, address;
    uint32_t stack, location;
    bool is_return;
};

struct data_encoder {
    /* What the segment has defined. */
    struct map modules, mappings, processes, threads, locations, label_sets;
    struct pair_table stacks;  /* parent and location */
    struct pair_table calls;   /* two locations, one right below the other */
    u32_vector callee_numbers; /* by call */
    u64_vector last_offsets;   /* by mapping index + 1 */
    u32_vector callee_counts;  /* by location */
    VECTOR(struct encoded_frame) last_frames;
    uint32_t last_root;

    /* What the next chunk will hold. */
    struct {
        struct buffer bytes;
        size_t count;
    } records[TRC_SECTION_LIMIT];
    struct column location_columns[2], chain_columns[2], frames, known_frames;
    struct column sample_columns[TRC_SAMPLE_COLUMNS];
    struct column labels; /* empty until a sample of the chunk has some */
    uint64_t base_time, last_time;
};

void data_encoder_free(struct data_encoder *encoder);
/* Both want nothing pending. The second is what an inheriting segment forgets. */
void data_encoder_forget_all(struct data_encoder *encoder);
void data_encoder_forget_threads(struct data_encoder *encoder);

/* The sample's time must not be before the last one's, and its count must be set. */
void data_encoder_add_sample(struct data_encoder *encoder, const struct trc_sample *sample,
                             uint64_t period);
/* Counts one more record of the section, which the caller appends to the returned buffer. */
struct buffer *data_encoder_add_record(struct data_encoder *encoder, enum trc_section section);

bool data_encoder_is_empty(const struct data_encoder *encoder);
bool data_encoder_chunk_is_full(const struct data_encoder *encoder);
/* The most that data_encoder_write() would add to the payload. */
uint64_t data_encoder_bound(const struct data_encoder *encoder);
void data_encoder_write(struct data_encoder *encoder, struct packer *packer);
