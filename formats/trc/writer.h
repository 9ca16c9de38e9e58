/*
 * Writes a trace. The caller hands over whole samples; the writer interns what they refer to,
 * defines it again in each segment, and cuts chunks and segments.
 *
 * Nothing that is passed in is kept after the call, except the sink. Modules, mappings and threads
 * carry a key: a number that the caller never uses for another of that type. A changed object, such
 * as a renamed thread, needs a new key. After an error the writer can only be freed.
 */
#pragma once

#include "formats/trc/trc.h"

enum trc_role {
    TRC_ROLE_HEADER,
    TRC_ROLE_SEGMENT, /* starts a segment, which lasts until the next one */
    TRC_ROLE_DATA,
    TRC_ROLE_ATTACHMENT, /* depends on no segment */
    TRC_ROLE_END,
};

/* Receives the file one whole chunk at a time. */
struct trc_sink {
    struct error *(*write)(void *context, enum trc_role role, struct bytes chunk);
    void *context;
};

struct trc_keyed_module {
    uint64_t key;
    struct module_info info;
};

/*
 * Run-time addresses [start, start + size) show the module from `offset` on, which counts from the
 * ELF header. For the kernel, its modules and generated code, offset equals start.
 */
struct trc_keyed_mapping {
    uint64_t key; /* not 0, and below 2^63 */
    const struct trc_keyed_module *module;
    uint64_t start, size, offset;
};

struct trc_keyed_thread {
    uint64_t key;
    const struct trc_process *process;
    uint32_t tid;
    const char *name;
};

struct trc_frame {
    const struct trc_keyed_mapping *mapping; /* NULL when the address is in none */
    uint64_t address;                        /* at run time */
    bool is_return;                          /* a return address: the call is just before it */
};

struct trc_sample {
    uint64_t time; /* an earlier time than the last sample's is raised to it */
    const struct trc_keyed_thread *thread;
    uint32_t cpu, event;
    uint64_t weight;                /* the period; the sum of them when count is above 1 */
    uint64_t count;                 /* 0 means 1 */
    const struct trc_frame *frames; /* innermost first; at least one */
    size_t frame_count;             /* frames past TRC_DEPTH_MAX are cut */
    bool cut;                       /* the stack does not reach the thread's entry */
    struct trc_labels labels;       /* in any order */
};

/* A segment ends at the first flush past either cap. Zero picks the default. */
struct trc_writer_limits {
    uint64_t segment_bytes;
    uint64_t segment_age;
};

struct trc_writer *trc_writer_new(struct trc_sink sink, struct trc_writer_limits limits);
void trc_writer_free(struct trc_writer *writer);
DEFINE_AUTO(trc_writer, trc_writer_free)

/* Writes the run's first segment chunk. Another run may follow trc_writer_end_run(). */
struct error *trc_writer_begin_run(struct trc_writer *writer, const struct trc_run *run) MUST_CHECK;
struct error *trc_writer_end_run(struct trc_writer *writer, const struct trc_end *end) MUST_CHECK;

/* Flushes by itself when a chunk is full. */
struct error *trc_writer_add_sample(struct trc_writer *writer, const struct trc_sample *sample)
    MUST_CHECK;
void trc_writer_add_loss(struct trc_writer *writer, const struct trc_loss *loss);
/* A warning that every report of the run shows. Repeats are dropped. */
void trc_writer_add_note(struct trc_writer *writer, const char *text);
/*
 * It goes out with the next flush, so flush at once for it to be at the head of the run. The writer
 * keeps a process's facts, to repeat them in later segments, until it is told to forget them.
 */
struct error *trc_writer_add_fact(struct trc_writer *writer, const struct trc_fact *fact)
    MUST_CHECK;
void trc_writer_forget_facts(struct trc_writer *writer, uint64_t process);
/* Add a page before the first sample that ran its code. It goes out with the next flush. */
struct error *trc_writer_add_page(struct trc_writer *writer, const struct trc_page *page)
    MUST_CHECK;
/* Written at once, in as many chunks as it takes. */
struct error *trc_writer_add_file(struct trc_writer *writer, const struct trc_file *file)
    MUST_CHECK;
/* Writes whatever is pending. */
struct error *trc_writer_flush(struct trc_writer *writer) MUST_CHECK;
/* Just after a flush: lets the next samples be older than those before. */
void trc_writer_go_back(struct trc_writer *writer);

/* At least as many bytes as ending the run now would write: for staying under a size limit. */
uint64_t trc_writer_pending_bound(const struct trc_writer *writer);
/* What the facts that come with a sample of the process would add to that. */
uint64_t trc_writer_facts_bound(const struct trc_writer *writer, uint64_t process);
