/* Puts Python's frames in the place of the native ones that run them. Private to this folder. */
#pragma once

#include "collect/track/config.h"
#include "collect/track/module.h"

struct splicer {
    struct python_names *names;
    struct mapping *mapping;
    uint64_t bottoms[TRC_DEPTH_MAX]; /* for the unwinder to fill in */
    struct trc_frame spliced[TRC_DEPTH_MAX];
    uint64_t samples, unconfirmed;
    struct buffer functions; /* all so far, encoded */
    size_t saved_size;
    bool is_full;
};

struct splicer *splicer_new(const struct tracker_config *config, uint64_t module_key,
                            uint64_t *mapping_keys) NEVER_NULL;
/* Accepts NULL. */
void splicer_free(struct splicer *splicer);

/* `frames` has `*count` of user code, and room for `room`. Failure changes nothing. */
bool splicer_apply(struct splicer *splicer, const struct python_stack *python, bool is_cut,
                   struct trc_frame *frames, size_t *count, size_t room);

/* Writes the functions that are new. The last call also states the counts. */
struct error *splicer_save(struct splicer *splicer, struct trace_output *output, bool last)
    MUST_CHECK;
void splicer_start_again(struct splicer *splicer, const uint8_t run_id[RUN_ID_SIZE]);
