/*
 * Where tprof starts the other two tools: to record a command here or on another machine, and to
 * search for binaries on behalf of a report. Both end in files that tprof reads like any others.
 *
 * Requests borrow their strings. Every path handed back belongs to the `struct drive`, and its
 * temporary files last until drive_free().
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vector.h"

/* A zeroed one is ready for use. */
struct drive {
    struct arena arena;
    struct scratch *scratch; /* made on first use */
};

void drive_free(struct drive *drive);
#define AUTO_DRIVE CLEANUP(drive_free)

struct drive_recording {
    char *const *command; /* what follows "--" or -x, ended by NULL; or NULL, with `attach` */
    const char *attach;   /* --attach PID[,PID] */
    const char *via;      /* --via PREFIX */
    const char *root;     /* -r ROOT; NULL for the command's base name, or "pid" and the pid */
    const char *rotate;   /* --rotate SECONDS */
    const char *folder;   /* with it, -o DIR/, where the traces stay */
    const char *store;    /* for a snapshot that is taken here; or NULL */
    bool whole_machine;   /* -x */
    bool keep;            /* -A: leave ROOT.trc and ROOT.syms behind */
    bool stdout_is_taken; /* a report for programs goes there, so the command's goes to stderr */
    string_vector
        collect; /* words for tcollect, as in "-g", "-F", "99", "-e", "cycles", "-d", "5" */
    string_vector gensyms; /* words for gensyms, as in "--source", "--no-code" */
    /* tprof's own command line, in two parts, for the trace to keep; or NULL. */
    const char *typed_head, *typed_tail;
};

struct drive_recorded {
    const char *root;  /* as given or chosen; the report of -x is ROOT.prof */
    const char *trace; /* its snapshot lies beside it, unless a warning said why not */
};

/*
 * Records and takes the snapshot. A command that fails, Ctrl-C and a dropped connection are not
 * errors as long as there is a trace: they are noted on standard error.
 */
struct error *drive_record(struct drive *drive, const struct drive_recording *recording,
                           struct drive_recorded *recorded) MUST_CHECK;

/* A recording that goes on in the background, with a new snapshot whenever one is asked for. */
struct drive_live;

struct error *drive_live_start(struct drive *drive, const struct drive_recording *recording,
                               struct drive_recorded *recorded, struct drive_live **made)
    MUST_CHECK;
/* Ends the recording as Ctrl-C would, prints the last of its output, and frees it. Accepts NULL. */
void drive_live_stop(struct drive_live *live);
/* Readable when the files have news; -1 once the last has been taken. */
int drive_live_descriptor(const struct drive_live *live);
void drive_live_take_news(struct drive_live *live);
void drive_live_ask_for_more(const struct drive_live *live);
bool drive_live_has_ended(const struct drive_live *live);
/* Appends the end of what the command and the collector have printed, made printable. */
void drive_live_output(const struct drive_live *live, size_t most, struct buffer *text);

struct drive_search {
    string_vector directories; /* each -S value as typed, colons and all */
    const char *sysroot;       /* --sysroot */
    string_vector jit_files;   /* each --jit value as typed */
    const char *store;         /* --store, or NULL */
    bool debuginfod;
    const char *deadline;  /* for it, as typed; or NULL */
    bool save;             /* --save-syms: add the result to the trace's own snapshot */
    string_vector gensyms; /* further words for gensyms, as in "--source" */
};

/* Whether any of -S, --sysroot, --jit, --debuginfod and --save-syms was given. */
bool drive_search_wanted(const struct drive_search *search);

/*
 * Runs gensyms on `input`, a trace or a directory of traces, and appends to `snapshots` what to
 * layer over the snapshots that `input` brings. With `save` those grow instead, so call this before
 * reading them. With a NULL `input` (--lookup without a trace) only the --jit files are read.
 */
struct error *drive_search(struct drive *drive, const struct drive_search *search,
                           const char *input, string_vector *snapshots) MUST_CHECK;
