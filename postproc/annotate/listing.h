/*
 * The machine code behind a profile's samples: each sampled function decoded, with its flow graph
 * and loops, and each location tied to its instruction.
 */
#pragma once

#include "postproc/code/loops.h"
#include "postproc/select/aggregate.h"

/* One machine function. Generated code that was rewritten has a listing for each version. */
struct listing {
    uint32_t function; /* the profile's function that holds the code */
    uint32_t module;
    struct code_source source;
    struct routine routine; /* it has at least one instruction */
    struct flow_graph graph;
    struct loop_nest nest;
    struct map verified; /* versions of generated code that were compared with this one */
};

/* Both are PROFILE_NONE for a location that is in no listing. */
struct listing_place {
    uint32_t listing, instruction;
};

/* It borrows the selection, whose profile must have been loaded with `pages`. */
struct listings {
    const struct selection *selection;
    u32_vector holders;            /* the functions that hold the code asked for, in that order */
    VECTOR(struct listing *) all;  /* in the order of `holders` */
    struct listing_place *places;  /* for each location */
    struct aggregate *by_location; /* counted; its rows are the locations */
    u32_vector without_code;       /* sampled locations of the holders that are in no listing */
    struct names names;
    VECTOR(struct disassembler *) disassemblers; /* for each module */
};

/*
 * Decodes the sampled code of these indexes into profile->functions; for an inlined function, the
 * code that it was inlined into. Code that cannot be shown adds a warning that says why.
 */
void listings_build(const struct selection *selection, struct warnings *warnings,
                    const u32_vector *functions, struct listings *listings);
void listings_free(struct listings *listings);
#define AUTO_LISTINGS CLEANUP(listings_free)

/* Appends an instruction's text, with its target named. Ask for a listing's in rising order. */
void listing_append_text(struct listings *listings, const struct listing *listing,
                         uint32_t instruction, struct buffer *text);

/* For each listing, each instruction's own samples of the event. The caller frees both levels. */
struct tally **listings_weigh(const struct listings *listings, uint32_t event) NEVER_NULL;
/* The innermost loop around an instruction, or LOOP_NONE. */
static inline uint32_t listing_loop_of(const struct listing *listing, uint32_t instruction)
{
    return listing->nest.innermost.items[listing->graph.block_of.items[instruction]];
}

/* The strings are the profile's, so equal ones are equal pointers. */
struct listing_frame {
    const char *function, *path; /* or NULL */
    uint32_t line;               /* or 0 */
};

/* Start with it zeroed, reuse it for the instructions of one listing, and free it at the end. */
struct listing_frames {
    VECTOR(struct listing_frame) chain; /* innermost first; empty where there are no lines */
    struct syms_lines lines;
};

void listing_find_frames(struct listings *listings, const struct listing *listing,
                         uint32_t instruction, struct listing_frames *frames);
void listing_frames_free(struct listing_frames *frames);
#define AUTO_LISTING_FRAMES CLEANUP(listing_frames_free)

static inline uint32_t location_holder(const struct profile *profile, uint32_t index)
{
    const struct profile_location *location = &profile->locations.items[index];
    return profile_frames(profile, location)[location->frame_count - 1].function;
}

/* A counted aggregate whose rows are the locations. The caller frees it. */
struct aggregate *location_aggregate(const struct selection *selection);
