/*
 * Keeps the names of one process image's generated code in step with its samples. Its files, and
 * those of the images that it was forked from, are copied before any sample that may need them, so
 * a trace that ends anywhere has them. Facts tell gensyms which names hold for which span.
 */
#pragma once

#include "collect/track/jit_files.h"

struct process;
struct tracker;

/* Counted, since a child needs it after the process has gone. Times are microseconds. */
struct jit_image {
    struct jit_files files;
    struct jit_image *parent; /* the nearest ancestor that has files, or NULL */
    unsigned references, generation;
    uint64_t serial;
    uint32_t inner_pid;
    uint64_t began, forked_at, replaced_at; /* 0 when unknown, or when it has not happened */
    int64_t clock_offset;                   /* of its time namespace */
    uint64_t saved_at;                      /* everything written until then is in the trace */
    uint32_t saved_round;
    bool needed;           /* a sample has a frame in its generated code */
    bool has_unsaved_file; /* its record came after the last save */
    bool stopped;          /* so `saved_at` moves no more */
};

/* Accepts NULL. */
void jit_image_release(struct jit_image *image);
/* The process's, made when it is first asked for. */
struct jit_image *jit_image_of(struct tracker *tracker, struct process *process) NEVER_NULL;

void jit_image_add_dump(struct tracker *tracker, struct process *process, const char *path, int fd);
/* Call it before writing a sample that has a frame in generated code. */
struct error *jit_image_sampled(struct tracker *tracker, struct process *process) MUST_CHECK;
/* Opens a perf map that has appeared, and copies what is new if a sample needs it. */
struct error *jit_image_save(struct tracker *tracker, struct process *process) MUST_CHECK;
/* The last save. */
struct error *jit_image_close(struct tracker *tracker, struct process *process) MUST_CHECK;

/* A forked child runs the code that its parent had generated so far. */
struct error *jit_image_fork(struct tracker *tracker, struct process *parent, struct process *child)
    MUST_CHECK;
/*
 * Another image is about to have the pid, and with it the name of the perf map. Sets *leftover for
 * jit_image_succeed().
 */
struct error *jit_image_replace(struct tracker *tracker, struct process *process,
                                struct jit_mark *leftover) MUST_CHECK;
void jit_image_succeed(struct tracker *tracker, struct process *process, struct jit_mark leftover);
/* A new trace has nothing of it or its ancestors. Accepts NULL. */
void jit_image_start_again(struct jit_image *image);
