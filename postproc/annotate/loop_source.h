/* Which source loop each machine loop of a listing came from. */
#pragma once

#include "postproc/annotate/listing.h"

struct loop_source {
    const char *function; /* whose text has the loop, inlined or not; NULL when it has no name */
    const char *path;     /* or NULL */
    uint32_t line;        /* of the statement that steers it; these three are 0 when unknown */
    uint32_t first_line, last_line;
    bool inlined;
    uint64_t site;            /* tells the places where its function was inlined apart */
    struct code_range extent; /* from its lowest address to its highest, cold parts left out */
    uint32_t instructions;    /* with those of its inner loops */
};

/* One for each loop of the listing's nest. The caller frees them. */
struct loop_source *loop_sources_find(struct listings *listings, const struct listing *listing)
    NEVER_NULL;
/* Why loops may be missing from the listing, for the caller to free; NULL when none can be. */
char *loop_sources_caveat(const struct listing *listing);
