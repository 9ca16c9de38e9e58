/* Which records of a jitdump are about a process, and when they were on the trace's clock. */
#pragma once

#include "gensyms/jit/jit.h"
#include "gensyms/jit/jitdump_file.h"

/* A load or a move. */
struct jitdump_event {
    uint64_t time;  /* in microseconds */
    uint64_t until; /* it counts if it was written by then */
    uint64_t address, old_address;
    size_t offset, end;
    uint32_t size, pid;
    uint32_t code; /* for a move, the code that its index stands for, or MAP_NONE */
    bool is_move;
};

typedef VECTOR(struct jitdump_event) jitdump_event_vector;

/*
 * Drops the events of other process images, and moves the rest to the trace's clock. Returns why
 * their times cannot be compared with the samples', or NULL.
 */
const char *jitdump_settle_times(const struct jit_request *request, const struct jitdump_file *file,
                                 jitdump_event_vector *events);
uint64_t jitdump_latest(const jitdump_event_vector *events);
