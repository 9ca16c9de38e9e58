/*
 * Reads a trace as a stream, one chunk at a time, from a file or a pipe.
 *
 * Damage is no error: it is reported through `warning`, the rest of that segment is passed over,
 * and reading goes on. Every index that reaches a callback has been checked. What a callback
 * receives lasts only until it returns, except that a run's strings and the tables last until the
 * next segment, or the reader's next file.
 */
#pragma once

#include "common/base/vector.h"
#include "formats/trc/trc.h"

struct trc_mapping {
    uint32_t module;
    uint64_t start, size, offset;
};

struct trc_thread {
    uint32_t process, tid;
    const char *name;
};

#define TRC_NO_MAPPING UINT32_MAX

struct trc_location {
    uint64_t offset; /* in the module; the run-time address when there is no mapping */
    uint32_t mapping;
    bool is_return;
};

/* The parents of outermost frames. No location belongs to these two entries. */
enum {
    TRC_STACK_ROOT,
    TRC_STACK_CUT, /* frames are missing above */
    TRC_STACK_FIRST,
};

/* A parent has a lower index than its children. */
struct trc_stack {
    uint32_t parent, location;
};

/* What the chunks so far have defined. The tables only grow, until a `reset`. */
struct trc_tables {
    VECTOR(struct module_info) modules;
    VECTOR(struct trc_mapping) mappings;
    VECTOR(struct trc_process) processes;
    VECTOR(struct trc_thread) threads;
    VECTOR(struct trc_location) locations;
    VECTOR(struct trc_stack) stacks;
    VECTOR(struct trc_labels) label_sets; /* set 0 is empty, and always there */
};

struct trc_segment {
    const struct trc_run *run;
    uint64_t number;         /* from 0 in each run */
    uint64_t samples_before; /* in the run's earlier segments, whether or not they are here */
    /* The tables are empty again. In a merged trace, only processes, threads and label sets may be.
     */
    bool reset;
    /* The first segment read of this copy of the run. A run given twice starts twice. */
    bool starts_run;
};

/* One chunk's samples, in columns. */
struct trc_batch {
    const struct trc_run *run;
    const struct trc_tables *tables;
    size_t count;
    const uint64_t *time, *thread, *cpu, *event, *stack;
    const uint64_t *samples; /* how many the row stands for: 1, except in merged traces */
    const uint64_t *weight;  /* their periods together */
    const uint64_t *labels;  /* indexes of label sets; NULL while the segment has only set 0 */
};

enum trc_extent {
    TRC_READ_ALL,
    TRC_READ_OUTLINE, /* no DATA chunk is unpacked, so there are no samples, losses or notes */
    TRC_READ_HEAD,    /* only the first run's segment and the facts that were known at its start */
};

/* Any callback may be NULL. Attachments that nobody wants are not decompressed. */
struct trc_visitor {
    void *context;
    struct error *(*segment)(void *context, const struct trc_segment *segment);
    struct error *(*batch)(void *context, const struct trc_batch *batch);
    void (*loss)(void *context, const struct trc_loss *loss);
    void (*note)(void *context, const char *text); /* each segment repeats the run's notes */
    struct error *(*page)(void *context, const struct trc_page *page);
    struct error *(*file)(void *context, const struct trc_file *file);
    /* The run whose segment came last finished cleanly. */
    void (*end)(void *context, const struct trc_end *end);
    /* Damage, a cut, an unfinished run, samples that are missing. The text names the file. */
    void (*warning)(void *context, const char *text);
    /* Before each segment but the first, while the last one's run and tables still stand. */
    void (*segment_end)(void *context);
    /* About the run whose segment came last. Segments repeat facts, and the last value holds. */
    void (*fact)(void *context, const struct trc_fact *fact);
    enum trc_extent extent;
};

/* Holds buffers, so that one reader goes through many files quickly. Use one for each thread. */
struct trc_reader *trc_reader_new(void);
void trc_reader_free(struct trc_reader *reader);
DEFINE_AUTO(trc_reader, trc_reader_free)

/*
 * Reads `fd` to its end; `name` is for messages. An empty file, another kind of file, a newer
 * format and a callback's error are errors.
 */
struct error *trc_read(struct trc_reader *reader, int fd, const char *name,
                       const struct trc_visitor *visitor) MUST_CHECK;

/* A stretch of a file, from 0 or a cut. With an `end` of 0 it goes on to the file's. */
struct trc_part {
    uint64_t start, end;
    /*
     * It ended there, and the next part goes on just as one reading of the whole would. Otherwise
     * it has read the rest of the file too, and what later parts read is void.
     */
    bool stopped;
};

/* Appends offsets at which a large file is likely to divide into parts. */
void trc_find_cuts(const char *path, u64_vector *cuts);
struct error *trc_read_part(struct trc_reader *reader, int fd, const char *name,
                            const struct trc_visitor *visitor, struct trc_part *part) MUST_CHECK;
