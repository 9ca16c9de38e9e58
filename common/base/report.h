/*
 * Diagnostics on standard error, as "PROGRAM: message". Whatever came from a file is made
 * printable, and each message is one write, so threads and ranks do not interleave.
 */
#pragma once

#include "common/base/error.h"

void report_note(const char *format, ...) PRINTF_LIKE(1, 2);
void report_warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* For main(): prints the error and frees it. A usage error also points to --help. */
void report_error(struct error *error);

/* A counter for long work, drawn only on a terminal and only after half a second. Thread-safe. */
struct progress {
    const char *what;
    size_t done, total;
    uint32_t next_draw_ms;
    bool enabled, drawn;
};

void progress_start(struct progress *progress, const char *what, size_t total);
void progress_step(struct progress *progress);
void progress_finish(struct progress *progress);

/* CLOCK_MONOTONIC. */
uint64_t monotonic_ns(void);
