/* Which code was at which addresses when, replayed from loads and moves. */
#pragma once

#include "common/base/arena.h"
#include "common/base/vector.h"
#include "formats/syms/syms.h"

enum jit_stay_kind {
    JIT_STAY_LOADED,
    JIT_STAY_MOVED,
    JIT_STAY_REMNANT, /* what other code left of it */
};

/* One piece of code, for as long as it was in one place. */
struct jit_stay {
    uint64_t start, end;
    struct syms_interval when;
    uint32_t code; /* the caller's number for it */
    enum jit_stay_kind kind;
    bool fleeting; /* it ended at the moment that it began */
    bool replaced; /* it took the place of other code */
};

/* A zeroed timeline is empty. Times must not go back, and stays then never overlap. */
struct jit_timeline {
    VECTOR(struct jit_stay *) stays;
    struct arena arena;
    void *present; /* a search tree of the stays that have not ended */
};

void jit_timeline_free(struct jit_timeline *timeline);

/* Ends whatever held the addresses, which must not be an empty range. */
void jit_timeline_place(struct jit_timeline *timeline, uint64_t start, uint64_t end, uint64_t time,
                        uint32_t code, enum jit_stay_kind kind);
/* The stay that holds `address` now, or NULL. */
struct jit_stay *jit_timeline_at(struct jit_timeline *timeline, uint64_t address);
void jit_timeline_end(struct jit_timeline *timeline, struct jit_stay *stay, uint64_t time);
