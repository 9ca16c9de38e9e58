/*
 * Any number of traces, joined with their snapshots. Everything is interned across the traces and
 * referred to by index, and the indexes do not depend on how many threads did the reading.
 *
 *   run <- process <- thread <- group of tallies -> stack -> location -> frames -> function
 *                                                                     -> symbol -> module
 *
 * The profile owns all that it points to. Its strings are interned, so within one profile equal
 * names and paths are equal pointers. Tables may hold entries that no sample reaches. Nothing
 * changes a profile once it is loaded: each question makes a selection of it.
 */
#pragma once

#include "common/base/map.h"
#include "common/base/string_pool.h"
#include "formats/syms/reader.h"
#include "formats/trc/trc.h"
#include "postproc/profile/warnings.h"

/* How many items ahead a loop over samples or stacks starts to fetch what it will need. */
#define PREFETCH_DISTANCE ((size_t)16)

#define PROFILE_NONE UINT32_MAX
#define PROFILE_EVENTS_MAX TRC_EVENTS_MAX

/* The weight is the sum of the periods, scaled up where the event was multiplexed. */
struct tally {
    uint64_t samples, weight;
};

static inline void tally_add(struct tally *sum, struct tally more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
}

/* Events of the same name in different runs are one event. */
struct profile_event {
    const char *name;
    enum event_kind kind;
    enum event_unit unit;
    uint32_t flags; /* trc_event_flags that hold in every run that has the event */
    double running; /* the share of its time that it was counting; below 1 when multiplexed */
};

/* Whether its samples are those of other events over again. */
static inline bool profile_event_repeats(const struct profile_event *event)
{
    return event->kind == EVENT_KIND_WALL;
}

struct profile_run {
    struct trc_run facts;
    const char *file;
    const char *origin;     /* the file or folder that the user named; NULL for a temporary trace */
    const uint32_t *events; /* the profile's index for each of facts.events */
    string_vector notes;
    VECTOR(struct trc_loss) losses;    /* summed by kind and by the run's own event index */
    bool finished;                     /* it has an end chunk */
    uint64_t end_time;                 /* or the last sample's, when it is unfinished */
    const uint64_t *enabled, *running; /* as in trc_end; NULL when it is unfinished */
    uint64_t samples;                  /* within the window or not */
    VECTOR(struct trc_fact) stated;    /* the last value of each; see facts.h */
    struct map stated_at;
};

struct profile_process {
    struct trc_process facts;
    uint32_t run;
};

struct profile_thread {
    uint32_t process, tid;
    const char *name; /* its last */
};

/* Module 0 holds the addresses that were in no mapping. */
#define PROFILE_NO_MAPPING 0

struct profile_module {
    struct module_info info; /* as the first trace that names it has it */
    const char *plain_name;  /* the base name */
    const char *name; /* the same, or NAME@BUILD where the profile has several builds of it */
    /* The first module with the same code, under which reports count this one. */
    uint32_t code;
    uint32_t pid;     /* of generated code; otherwise 0 */
    uint32_t run;     /* the first that names it */
    uint16_t machine; /* ELF's e_machine, from the trace or else a snapshot; or 0 */
    struct syms_stack syms;
};

/* Why code has no name. */
enum unnamed_reason {
    REASON_NONE,
    REASON_STRIPPED,
    REASON_NOT_FOUND,
    REASON_IDENTITY_DIFFERS,
    REASON_KALLSYMS_HIDDEN,
    REASON_GENERATED,
    REASON_NO_SNAPSHOT,
    REASON_NO_MAPPING,
};

/* A row of the functions view: clones, cold parts and inlined copies together. */
struct profile_function {
    const char *name;       /* demangled, without a clone suffix; NULL for an unnamed range */
    const char *short_name; /* likewise; see short_names.h */
    const char *label;      /* one of those, as the naming says, or "[MODULE 0xSTART-0xEND]" */
    const char *mangled;    /* or NULL */
    const char *path;       /* its source file, or NULL */
    uint32_t module;
    uint32_t symbol; /* its main out-of-line copy; PROFILE_NONE when it was only seen inlined */
    const string_vector *aliases; /* the other functions with the same code, or NULL */
    bool is_shared;               /* its samples may be theirs */
};

/* One contiguous piece of machine code. Every location is in exactly one. */
struct profile_symbol {
    const char *name; /* demangled, with its clone suffix; NULL for an unnamed range */
    const char *mangled;
    uint64_t start, end;
    uint64_t owner; /* as in syms_function */
    uint64_t time;  /* a moment at which it was there, for questions to the snapshot */
    uint32_t flags; /* syms_function_flags */
    uint32_t module, function;
    bool guessed; /* no bounds are known: it only spans sampled addresses that lie close together */
};

struct profile_frame {
    const char *path; /* or NULL */
    uint32_t line;    /* or 0 */
    uint32_t function;
};

struct profile_location {
    uint64_t offset; /* as in the trace */
    /* Link-time, or run-time for kernels and generated code; the offset unless `has_address`. */
    uint64_t address;
    /* Generated code: when it was first sampled. Other code at the address is another location. */
    uint64_t time;
    uint64_t epoch; /* tells those locations apart; for other code, see shared_code.h */
    uint32_t module, symbol;
    /* At least one; innermost first. The last holds the code, and is the only with --no-inline. */
    uint32_t first_frame, frame_count;
    bool is_return; /* it was resolved at address - 1 */
    bool has_address;
};

/* The parents of outermost frames. No location belongs to these two. */
enum {
    PROFILE_STACK_ROOT,
    PROFILE_STACK_CUT, /* frames are missing above */
    PROFILE_STACK_FIRST,
};

/* A parent has a lower index than its children. Without -g a stack is one frame. */
struct profile_stack {
    uint32_t parent, location;
};
typedef VECTOR(struct profile_stack) stack_vector;

#define PROFILE_NO_LABELS 0

/* All that tells samples apart, but for their stacks and times. */
struct sample_owner {
    uint32_t thread, event;
    uint32_t cpu;    /* in a group, TRC_NO_CPU unless the profile is `by_cpu` */
    uint32_t labels; /* an index into label_sets */
};

static inline bool profile_same_owner(struct sample_owner a, struct sample_owner b)
{
    return !((a.thread ^ b.thread) | (a.event ^ b.event) | (a.cpu ^ b.cpu) | (a.labels ^ b.labels));
}

/* The tallies of one owner. A run's groups are adjacent. Read it with tallies.h. */
struct profile_group {
    struct sample_owner owner;
    struct tally total;
    struct bytes packed;
    uint64_t period;
    double scale;
};
typedef VECTOR(struct profile_group) group_vector;

struct profile_sample {
    uint64_t time; /* on its run's clock */
    struct tally tally;
    struct sample_owner owner;
    uint32_t stack;
};
typedef VECTOR(struct profile_sample) sample_vector;

/* How locations become frames and functions. */
struct naming {
    bool no_inline, no_demangle, short_labels;
};

/* Microseconds from each run's start; `until` is left out. */
struct time_window {
    bool is_set;
    uint64_t from, until;
};

struct profile {
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_run) runs;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct trc_labels) label_sets;
    VECTOR(struct profile_module) modules;
    VECTOR(struct trc_page) pages; /* in the order of the traces */
    VECTOR(struct trc_file) files; /* likewise */
    struct map page_blocks;        /* (identity hash, block) to an index of page_lists */
    VECTOR(u32_vector) page_lists; /* indexes of pages, oldest first */
    struct syms_set *syms;
    string_vector damage;      /* what could not be read */
    struct time_window window; /* only this part of the traces was read */
    bool has_stacks;           /* some run recorded call stacks */
    bool is_named;             /* without names, samples with generated code are in no group */
    bool by_cpu;               /* groups tell CPUs apart */
    bool has_times;            /* `samples` lists every sample */

    /* A variant has the rest of its own, and shares what is above with its original. */
    const struct profile *original;
    struct naming naming;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_symbol) symbols;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_location) locations;
    stack_vector stacks;
    group_vector groups;
    group_vector marks;    /* the ends of waits and the holders of locks; see formats/trc/wait.h */
    sample_vector samples; /* run by run, in the order of time */
    struct string_pool strings;
    struct arena arena;
};

/* Holds only module 0, label set 0 and the two roots. */
struct profile *profile_new(void);
void profile_run_free(struct profile_run *run);
void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* For a profile that is being made: its own copy, with "" for NULL. */
const char *profile_keep_text(struct profile *profile, const char *text);
/* Likewise: puts `samples` in their order. */
void profile_sort_samples(struct profile *profile);
/* Adds what the snapshots have complained of so far. Call it once the lookups are done. */
void profile_collect_warnings(const struct profile *profile, struct warnings *warnings);

/* The newest page of the module's generated code that held `address` at `time`; or NULL. */
const struct trc_page *profile_find_page(const struct profile *profile, uint32_t module,
                                         uint64_t address, uint64_t time);

/* The first event of that kind, or PROFILE_NONE. */
uint32_t profile_event_of_kind(const struct profile *profile, enum event_kind kind);

/* The seconds that the longest run took. */
double profile_elapsed(const struct profile *profile);

static inline const struct profile_process *profile_process_of(const struct profile *profile,
                                                               uint32_t thread)
{
    return &profile->processes.items[profile->threads.items[thread].process];
}

static inline const struct profile_run *profile_run_of(const struct profile *profile,
                                                       uint32_t thread)
{
    return &profile->runs.items[profile_process_of(profile, thread)->run];
}

/* The value that a set of labels has for `key`, or NULL. */
const char *profile_label(const struct profile *profile, uint32_t set, const char *key);

/* Here the mark of cut stacks hangs from the root. */
static inline uint32_t profile_parent(const struct profile *profile, uint32_t stack)
{
    return stack < PROFILE_STACK_FIRST ? PROFILE_STACK_ROOT : profile->stacks.items[stack].parent;
}

static inline bool profile_in_window(struct time_window window, const struct trc_run *run,
                                     uint64_t time)
{
    uint64_t elapsed = time > run->start_time ? time - run->start_time : 0;
    return !window.is_set || (window.from <= elapsed && elapsed < window.until);
}

/* The rank that the process belongs to, or TRC_NO_RANK. */
int32_t profile_rank_of(const struct profile *profile, const struct profile_process *process);

static inline const struct profile_frame *profile_frames(const struct profile *profile,
                                                         const struct profile_location *location)
{
    return profile->frames.items + location->first_frame;
}

/* The address that stands for the location: inside the call, for a return address. */
static inline uint64_t profile_code_address(const struct profile_location *location)
{
    return location->address - (location->is_return && location->address);
}
