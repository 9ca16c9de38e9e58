#include "common/base/report.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/base/output_file.h"
#include "common/base/text.h"

enum {
    FIRST_DRAW_MS = 500,
    REDRAW_MS = 100
};

static void write_diagnostic(const struct buffer *line)
{
    error_discard(output_write_fd(STDERR_FILENO, line->data, line->size));
}

static void report(const char *label, const char *message)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_printf(&line, "%s: %s", program_invocation_short_name, label);
    text_append_printable(&line, message);
    buffer_put_u8(&line, '\n');
    write_diagnostic(&line);
}

void report_note(const char *format, ...)
{
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    report("", message);
}

void report_warning(const char *format, ...)
{
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    report("warning: ", message);
}

void report_error(struct error *error)
{
    report("", error->message);
    if (error->usage)
        fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    error_free(error);
}

uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Wraps, and 32 bits are atomic on every target. */
static uint32_t now_ms(void)
{
    return (uint32_t)(monotonic_ns() / 1000000);
}

void progress_start(struct progress *progress, const char *what, size_t total)
{
    *progress = (struct progress){
        .what = what,
        .total = total,
        .next_draw_ms = now_ms() + FIRST_DRAW_MS,
        .enabled = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
    };
}

void progress_step(struct progress *progress)
{
    if (!progress->enabled)
        return;
    size_t done = __atomic_add_fetch(&progress->done, 1, __ATOMIC_RELAXED);
    uint32_t now = now_ms(), due = __atomic_load_n(&progress->next_draw_ms, __ATOMIC_RELAXED);
    if ((int32_t)(now - due) < 0 ||
        !__atomic_compare_exchange_n(&progress->next_draw_ms, &due, now + REDRAW_MS, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&progress->drawn, true, __ATOMIC_RELAXED);
    AUTO_BUFFER struct buffer line = {0};
    buffer_printf(&line, "\033[K%s: ", program_invocation_short_name);
    text_append_printable(&line, progress->what);
    buffer_printf(&line, " %zu", done);
    if (progress->total)
        buffer_printf(&line, "/%zu", progress->total);
    /* Ending at the margin lets a warning overwrite the counter. */
    buffer_put_u8(&line, '\r');
    write_diagnostic(&line);
}

void progress_finish(struct progress *progress)
{
    if (progress->drawn)
        fputs("\033[K", stderr);
    progress->drawn = false;
}
