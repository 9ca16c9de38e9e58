/*
 * Turns the stacks of a trace's segment into the profile's. Each is translated once, except that
 * one with generated code is translated again whenever that code may have changed.
 */
#pragma once

#include <pthread.h>

#include "formats/trc/reader.h"
#include "postproc/profile/intern.h"

/* The snapshots, shared by the threads that read traces. */
struct shared_syms {
    struct syms_set *set;
    pthread_mutex_t lock;
};

/* The `until` of whatever has no generated code. */
#define TRANSLATED_FOR_GOOD UINT64_MAX

struct translated {
    uint64_t until; /* it holds for earlier times; 0 before the first translation */
    uint32_t id;
    uint32_t hash; /* of a stack */
};
typedef VECTOR(struct translated) translated_vector;

/* Set the first two fields and zero the rest. */
struct translator {
    struct interner *interner;
    struct shared_syms *syms;
    u32_vector modules; /* 0 before the first translation */
    translated_vector locations, stacks;
    u32_vector timed_locations, timed_stacks; /* those that can expire */
    u32_vector path;
    size_t swept_locations, swept_stacks;
    u32_vector sources; /* by the profile's location: the last of a segment's that became it */
    bool joins;         /* the sweeps have made one location of two */
};

void translator_free(struct translator *translator);
/* The trace's tables are empty again. */
void translator_reset(struct translator *translator);
/* Call before translating anything in a batch. */
void translator_grow(struct translator *translator, const struct trc_tables *tables);
/*
 * Translates, in one sweep, the stacks below `stacks` that hold no generated code, and the
 * locations below `locations`. That is much faster than one at a time, and is for when all the
 * samples are wanted.
 */
void translator_sweep(struct translator *translator, const struct trc_tables *tables,
                      size_t locations, size_t stacks);
/* Forgets what depends on time: a page has come, or time has gone back. */
void translator_expire(struct translator *translator);

void translate_stack_slowly(struct translator *translator, const struct trc_tables *tables,
                            uint32_t stack, uint64_t time, uint32_t pid);

/* `time` is at most SYMS_LATEST - 1, and `pid` is the sample's. */
static inline struct translated translate_stack(struct translator *translator,
                                                const struct trc_tables *tables, uint32_t stack,
                                                uint64_t time, uint32_t pid)
{
    if (time >= translator->stacks.items[stack].until)
        translate_stack_slowly(translator, tables, stack, time, pid);
    return translator->stacks.items[stack];
}
