/* Which code was at which addresses when, replayed from loads and moves. */
#pragma once

#include "common/base/arena.h"
#include "common/base/vector.h"
#include "formats/syms/syms.h"

/* As the start of a stay: it holds its addresses, and never names them. */
#define JIT_NEVER UINT64_MAX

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
    /* For jit_timeline_place_within(). */
    uint32_t name;
    const void *step;
};

/* Code was announced at some moment from `after` until `before`. */
struct jit_window {
    uint64_t after, before;
    const void *step;     /* equal for code that was announced in the same window */
    bool guessed;         /* the new name is taken for the whole window, and marked `replaced` */
    bool contested;       /* another file has had a name for the addresses */
    bool may_be_foreign;  /* it may be meant for another image, so it only ends other names */
    bool needs_certainty; /* even where there are none */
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
/*
 * The first name of an address holds from the beginning. Another name ends it when the window
 * opens and starts when the window closes. True when that leaves a time without a name.
 */
bool jit_timeline_place_within(struct jit_timeline *timeline, struct jit_stay stay,
                               const struct jit_window *window);
/* The stay that holds `address` now, or NULL. */
struct jit_stay *jit_timeline_at(struct jit_timeline *timeline, uint64_t address);
void jit_timeline_end(struct jit_timeline *timeline, struct jit_stay *stay, uint64_t time);
