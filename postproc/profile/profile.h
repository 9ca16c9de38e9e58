/*
 * Any number of traces, joined with their snapshots. Everything is interned across the traces and
 * referred to by index, and the indexes do not depend on how many threads did the reading.
 *
 *   run <- process <- thread <- group of tallies -> stack -> location -> frames -> function
 *                                                                     -> symbol -> module
 *
 * The profile owns all that it points to. Its strings are interned, so within one profile equal
 * names and paths are equal pointers. Tables may hold entries that no selected sample reaches.
 */
#pragma once

#include "common/base/map.h"
#include "common/base/string_pool.h"
#include "formats/syms/reader.h"
#include "formats/trc/trc.h"
#include "postproc/options.h"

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
    uint32_t flags;     /* trc_event_flags that hold in every run that has the event */
    struct tally total; /* after -p, -P, --rank and --time: what percentages are of */
    uint64_t lost, throttled;
    double running; /* the share of its time that it was counting; below 1 when multiplexed */
};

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
    uint64_t samples;                  /* before any filter */
    uint32_t first_group, group_count;
};

/* A rank on a host; or, with TRC_NO_RANK, the processes of one run that have none. */
struct profile_rank {
    int32_t number;
    const char *host;
};

struct profile_process {
    struct trc_process facts;
    uint32_t run;
    uint32_t rank; /* an index into ranks; PROFILE_NONE when a filter left the process out */
};

struct profile_thread {
    uint32_t process, tid;
    const char *name; /* its last */
};

/* Module 0 holds the addresses that were in no mapping. */
#define PROFILE_NO_MAPPING 0

struct profile_module {
    struct module_info info; /* as the first trace that names it has it */
    const char *name;        /* the base name */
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
    const char *name;    /* demangled, without a clone suffix; NULL for an unnamed range */
    const char *label;   /* the name, or "[MODULE 0xSTART-0xEND]" */
    const char *mangled; /* or NULL */
    const char *path;    /* its source file, or NULL */
    uint32_t module;
    uint32_t symbol; /* its main out-of-line copy; PROFILE_NONE when it was only seen inlined */
    bool chosen;     /* it passes --function and --module */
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
    uint64_t epoch; /* tells those locations apart */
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

/* The tallies of one thread and event. A run's groups are adjacent. Read it with tallies.h. */
struct profile_group {
    uint32_t thread, event;
    uint32_t cpu;       /* TRC_NO_CPU unless the request was `by_cpu` */
    struct tally total; /* before --function and --module */
    struct bytes packed;
    const uint32_t *renumber; /* from the packed stack numbers to the profile's; NULL if equal */
    uint64_t period;
    double scale;
};

struct profile_sample {
    uint64_t time; /* on its run's clock */
    struct tally tally;
    uint32_t thread, stack, cpu, event;
};

enum profile_times {
    TIMES_NONE,
    TIMES_ALL, /* `samples` lists every selected sample, beside the tallies */
    /*
     * For merging. Samples with generated frames are in `samples` and not in the tallies, weights
     * are not scaled, no snapshot is read, and symbols, functions and frames stay empty.
     */
    TIMES_GENERATED,
};

struct profile_request {
    const string_vector *inputs;    /* traces, snapshots and folders of them */
    const string_vector *snapshots; /* further snapshots, or NULL */
    enum profile_times times;
    size_t samples_limit; /* with more than this, unless it is 0, `samples` stays empty */
    bool by_cpu;
    bool pages;        /* keep the pages of generated code, and tell rewritten code apart */
    bool files;        /* keep the attached files */
    bool temporary;    /* the traces will be gone afterwards, so no fix may name them */
    bool modules_only; /* for --lookup: no trace is needed, and every layer's module is listed */
    unsigned workers;  /* 0 for one on each core */
};

struct profile {
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_run) runs;
    VECTOR(struct profile_rank) ranks; /* by number, and those without one last */
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_symbol) symbols;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_location) locations;
    stack_vector stacks;
    VECTOR(struct profile_group) groups;
    VECTOR(struct profile_sample) samples; /* run by run, in the order of the trace */
    VECTOR(struct trc_page) pages;         /* in the order of the traces */
    VECTOR(struct trc_file) files;         /* likewise */

    uint32_t sort_event;                    /* --sort-event, else 0 */
    size_t numbered_ranks;                  /* how many of `ranks` have a number */
    bool has_stacks;                        /* some run recorded call stacks */
    uint64_t stacks_taken, stacks_complete; /* samples of those runs */
    uint64_t lost_records;
    struct tally unnamed[PROFILE_EVENTS_MAX]; /* samples whose own address has no name */
    bool *stack_chosen; /* by --function and --module; NULL when neither was given */
    bool filtered_out;  /* a filter matched nothing, and a warning says which */

    size_t reading_warnings; /* how many of the first warnings are about damaged input */
    bool samples_dropped;    /* there were more than the request's `samples_limit` */

    struct syms_set *syms;
    struct string_pool warnings; /* `warnings.strings` lists them, without repeats */
    struct string_pool strings;
    struct arena arena;
    struct profile_indexes *indexes;
};

/*
 * Reads, joins and filters. With several traces, one that cannot be read is a warning. The options
 * are borrowed for the call only.
 */
struct error *profile_load(const struct profile_request *request, const struct options *options,
                           struct profile **loaded) MUST_CHECK;
void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* Main prints the warnings, and JSON and HTML carry them. */
void profile_warn(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds what the snapshots have complained of so far. Call it once the lookups are done. */
void profile_collect_warnings(struct profile *profile);

/*
 * For --skid. `addresses` has one for each location: samples of the events in `event_mask` that
 * were taken at a location move to that address of its module. Existing locations and stacks keep
 * their indexes; symbols, functions and frames are numbered afresh.
 */
void profile_move_samples(struct profile *profile, const struct options *options,
                          uint64_t event_mask, const uint64_t *addresses);

/* The newest page of the module's generated code that held `address` at `time`; or NULL. */
const struct trc_page *profile_find_page(const struct profile *profile, uint32_t module,
                                         uint64_t address, uint64_t time);

/* The seconds that the longest run took. */
double profile_elapsed(const struct profile *profile);

static inline const struct profile_process *profile_process_of(const struct profile *profile,
                                                               uint32_t thread)
{
    return &profile->processes.items[profile->threads.items[thread].process];
}

/* The weight as a percentage of the event's total. */
static inline double profile_percent(const struct profile *profile, size_t event, uint64_t weight)
{
    uint64_t total = profile->events.items[event].total.weight;
    return total ? 100.0 * (double)weight / (double)total : 0;
}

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
