/* tcollect's command line. The options are read once and never change. Strings point into argv. */
#pragma once

#include <stdio.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vector.h"
#include "formats/trc/trc.h"

#define DEFAULT_FREQUENCY 997
#define DEFAULT_SAVE_LIMIT (UINT64_C(256) << 20)
/* The default size of a stack copy, and the most that perf events can deliver. */
#define UNWIND_STACK_DEFAULT 16384
#define UNWIND_STACK_MAX 65528

enum action {
    ACTION_RECORD,
    ACTION_IMPORT,
    ACTION_CONTROL,
    ACTION_LIST_EVENTS,
    ACTION_HELP,
    ACTION_VERSION,
};

enum backend {
    BACKEND_AUTO,
    BACKEND_PERF,
    BACKEND_PTRACE,
};

enum control_request {
    CONTROL_ON,
    CONTROL_OFF,
    CONTROL_STOP,
};

struct options {
    enum action action;

    char **command;    /* NULL-terminated, or NULL. With -a or -p it only sets the duration */
    u32_vector pids;   /* -p */
    size_t named_pids; /* the first of `pids`; the session adds those of --children */
    bool children;
    bool whole_machine;   /* -a */
    bool or_command;      /* where -a is refused, record the command alone */
    uint64_t duration_ns; /* -d, or 0 */
    enum backend backend;

    string_vector events; /* -e, one event each as typed; empty means cpu-clock */
    uint32_t frequency;   /* -F */
    enum trc_stacks stacks;
    bool wall, python;
    uint64_t heap;       /* --heap: the mean of the bytes between samples, or 0 */
    uint32_t stack_size; /* bytes of stack to copy with each sample; a multiple of 8 */
    bool stack_size_given;
    uint64_t buffer_size; /* -T, for each CPU, or 0 */
    bool paused;

    const char *output;  /* -o, or NULL */
    uint64_t size_limit; /* -L, or 0 */
    bool keep_last;
    uint64_t rotate_ns;    /* --rotate, or 0 */
    uint64_t folder_limit; /* with it, -L is here and not in size_limit */
    string_vector tags;    /* KEY=VALUE */
    bool no_code;
    uint64_t save_limit; /* bytes of files and generated code that the trace may hold */
    bool hang_up;        /* send SIGHUP to the command when the trace's reader goes away */
    bool quiet;          /* no closing line */

    const char *perf_data;     /* --from-perf */
    string_vector search_path; /* -S, one directory each */
    const char *sysroot;

    enum control_request control;
    const char *control_file;

    char **words; /* argv */

    struct arena text;
};

/* Free the options whether or not this succeeds. */
struct error *options_parse(int argc, char **argv, struct options *options) MUST_CHECK;
void options_free(struct options *options);
void options_print_help(FILE *out);
