/*
 * The trace on its way out: the writer, the limits of -L, --keep-last and --save-limit, the
 * warnings that go into it, and the counts for the closing line.
 */
#pragma once

#include "collect/options/options.h"
#include "formats/trc/writer.h"

struct trace_totals {
    uint64_t samples, bytes;
    uint64_t losses[TRC_LOSS_KINDS];
    bool full; /* -L was reached, and samples are dropped */
};

/* It takes warnings at once, and everything else once it is open. `options` outlives it. */
struct trace_output *trace_output_new(const struct options *options) NEVER_NULL;
/* Removes the file unless it was published. */
void trace_output_free(struct trace_output *output);
DEFINE_AUTO(trace_output, trace_output_free)

/* Starts the run in a file beside `path`. What is at `path` stays until the trace is published. */
struct error *trace_output_open(struct trace_output *output, const char *path,
                                const struct trc_run *run) MUST_CHECK;
/* After trace_output_end(): publishes a new trace, with the warnings and facts of the first's head.
 */
struct error *trace_output_reopen(struct trace_output *output, const char *path,
                                  const struct trc_run *run) MUST_CHECK;
struct error *trace_output_publish(struct trace_output *output) MUST_CHECK;
struct error *trace_output_flush(struct trace_output *output) MUST_CHECK;
/* Lets the next samples be older than those before. */
struct error *trace_output_go_back(struct trace_output *output) MUST_CHECK;
struct error *trace_output_end(struct trace_output *output, const struct trc_end *end) MUST_CHECK;

struct error *trace_output_add_sample(struct trace_output *output, const struct trc_sample *sample)
    MUST_CHECK;
void trace_output_add_loss(struct trace_output *output, const struct trc_loss *loss);

/*
 * States a fact about the run (TRC_FACT_OF_RUN, 0), a process (its serial, 0) or a thread, at any
 * time. Those stated before the output is open go at its head. A later value replaces an earlier
 * one. Once -L is reached, only the last facts that fit are written.
 */
void trace_output_fact(struct trace_output *output, uint64_t process, uint32_t tid, const char *key,
                       const char *format, ...) PRINTF_LIKE(5, 6);
/* The process will have no more samples. */
void trace_output_process_gone(struct trace_output *output, uint64_t process);

/* Asks for room for a page or a file. A refusal warns that `what` was not saved. */
bool trace_output_may_attach(struct trace_output *output, uint64_t size, const char *what);
struct error *trace_output_add_page(struct trace_output *output, const struct trc_page *page)
    MUST_CHECK;
struct error *trace_output_add_file(struct trace_output *output, const struct trc_file *file)
    MUST_CHECK;

/* To standard error and into the trace, once for each text. */
void trace_output_warn(struct trace_output *output, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for what may be said of any number of files: after the first few, they are counted. */
void trace_output_warn_of_file(struct trace_output *output, const char *format, ...)
    PRINTF_LIKE(2, 3);

const struct trace_totals *trace_output_totals(const struct trace_output *output);
/* The descriptor when the trace goes to a pipe, socket or device, otherwise -1. */
int trace_output_stream(const struct trace_output *output);
/* Whether a write has failed, after which nothing more is written. */
bool trace_output_is_broken(const struct trace_output *output);
