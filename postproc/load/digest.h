/*
 * What one thread gathers from a segment of a trace, in the segment's own numbers and without a
 * look at the profile. A zeroed digest is empty.
 */
#pragma once

#include "formats/trc/reader.h"
#include "postproc/load/request.h"
#include "postproc/profile/counter.h"

/* How long the segment's tables and the digest's rows were after a batch. */
struct digest_mark {
    size_t locations, stacks, rows;
};

struct digest {
    bool starts_segment, starts_run, resets; /* as in trc_segment, of what comes first */
    struct trc_run run;
    const struct trc_tables *tables; /* NULL until there is a batch */
    uint64_t samples, latest_time;

    /* Samples are counted until their times begin to matter, and listed from then on. */
    struct counter counter;
    struct digest_mark counted;
    sample_vector rows;
    VECTOR(struct digest_mark) marks;

    string_vector notes;
    VECTOR(struct trc_loss) losses;
    VECTOR(struct trc_fact) facts;
    VECTOR(struct trc_file) files;
    struct arena arena;

    size_t modules_seen, untidy_rows;
    bool has_generated;
};

void digest_free(struct digest *digest);
/* Makes it ready to be ingested: no group repeats a stack. */
void digest_finish(struct digest *digest);
/* Forgets what has been gathered, and stays in its segment. */
void digest_clear(struct digest *digest);

void digest_segment(struct digest *digest, const struct trc_segment *segment);
/* `listed` asks for rows even where there is no generated code. */
void digest_batch(struct digest *digest, const struct trc_batch *batch,
                  const struct profile_request *request, bool listed);
