/*
 * What a trace holds, for its writer and its reader alike. docs/trc-format.md has the bytes.
 * Times are microseconds on the run's clock. Strings are borrowed; a reader never gives NULL.
 */
#pragma once

#include "common/module/identity.h"

#define TRC_EVENTS_MAX 64
#define TRC_DEPTH_MAX 4096
#define TRC_LABELS_MAX 16
#define TRC_NO_RANK (-1)
#define TRC_NO_CPU UINT32_MAX

/* What an event's weights measure. Traces store the numbers of kinds and units. */
enum event_kind {
    EVENT_KIND_COUNT, /* occurrences, such as cycles or page faults */
    EVENT_KIND_CPU,   /* time on a CPU */
    EVENT_KIND_WAIT,  /* time off a CPU */
    EVENT_KIND_WALL,  /* both */
    EVENT_KIND_HEAP,
    EVENT_KINDS,
};

enum event_unit {
    EVENT_UNIT_COUNT,
    EVENT_UNIT_NANOSECONDS,
    EVENT_UNIT_BYTES,
    EVENT_UNITS,
};

const char *event_kind_name(enum event_kind kind);
const char *event_unit_name(enum event_unit unit);

enum trc_event_flags {
    TRC_EVENT_TIME = 1,    /* the unit is nanoseconds; the writer sets it */
    TRC_EVENT_PRECISE = 2, /* the hardware corrects skid */
    TRC_EVENT_NO_KERNEL = 4,
    TRC_EVENT_NO_USER = 8,
};

struct trc_event {
    const char *name;
    uint32_t flags;
    uint64_t period;    /* the usual weight of a sample, or 0 when it varies */
    uint64_t frequency; /* in Hz, or 0 when a period was asked for */
    enum event_kind kind;
    enum event_unit unit;
};

/* A fact about one sample, such as the reason for a wait. */
struct trc_label {
    const char *key, *value;
};

/* At most TRC_LABELS_MAX, with distinct keys. A reader gives them in strcmp() order of keys. */
struct trc_labels {
    const struct trc_label *items;
    size_t count;
};

/* The value for `key`, or NULL. */
const char *trc_label_of(struct trc_labels labels, const char *key);

enum trc_clock {
    TRC_CLOCK_UNKNOWN,
    TRC_CLOCK_MONOTONIC,
    TRC_CLOCK_PERF, /* the kernel's own, which a program cannot read */
};

enum trc_stacks {
    TRC_STACKS_NONE,
    TRC_STACKS_FP,
    TRC_STACKS_CFI,
};

enum trc_run_flags {
    TRC_RUN_WHOLE_MACHINE = 1,
    TRC_RUN_NO_CODE = 2, /* --no-code: the snapshot should hold none either */
    TRC_RUN_MERGED = 4,  /* only samples with generated code keep their times */
};

struct trc_run {
    uint8_t id[RUN_ID_SIZE];
    uint32_t flags;
    const char *host, *kernel, *boot_id, *architecture; /* as uname spells them */
    const char *command;                                /* quoted for a shell */
    const char *source;                                 /* "perf", "ptrace" or "perf.data" */
    const char *job; /* the launcher's name for the job, where it has one */
    uint32_t page_size, cpu_count;
    int32_t rank;        /* or TRC_NO_RANK */
    uint32_t rank_count; /* the size of the job, or 0 */
    enum trc_clock clock;
    enum trc_stacks stacks;
    uint64_t start_time;
    uint64_t start_unix_time; /* the same moment, in microseconds since 1970 */
    const struct trc_event *events;
    size_t event_count;
};

struct trc_run trc_run_copy(const struct trc_run *run, struct arena *arena);

/* One program image: fork and exec each make a new one, with a serial that the run never reuses. */
struct trc_process {
    uint64_t serial;
    uint32_t pid;
    uint32_t inner_pid; /* in its own pid namespace; equal to pid outside containers */
    uint32_t parent_pid;
    int32_t rank; /* its own, under `tcollect -- mpiexec`; otherwise TRC_NO_RANK */
    const char *command;
};

#define TRC_FACT_OF_RUN 0
/* `--tag KEY=VALUE` is the run's fact "tag.KEY". */
#define TRC_FACT_TAG_PREFIX "tag."
/* Facts about a process's generated code. */
#define TRC_FACT_JIT_IMAGES "jit.images"
#define TRC_FACT_JIT_UNTIL "jit.until"
#define TRC_FACT_JIT_MAP "jit.map"
#define TRC_JIT_IMAGES_MAX 32

/* A later fact with the same process, tid and key replaces it. Numbers are decimal text. */
struct trc_fact {
    uint64_t process; /* a serial, or TRC_FACT_OF_RUN */
    uint32_t tid;     /* 0 unless it is about one thread */
    const char *key, *value;
};

enum trc_loss_kind {
    TRC_LOSS_SAMPLES,   /* the ring was full, or a sample could not be taken or kept */
    TRC_LOSS_THROTTLED, /* times that the kernel paused the event */
    TRC_LOSS_RECORDS,   /* mapping, fork, exec or exit records */
    TRC_LOSS_KINDS,
};

struct trc_loss {
    uint64_t time;
    enum trc_loss_kind kind;
    uint32_t event;
    uint64_t count;
};

/* Generated code as it was from `time` on. */
struct trc_page {
    struct identity module;
    uint64_t time, address;
    struct bytes bytes;
    uint64_t doubt_until; /* until then the previous version may still have been there; or 0 */
};

enum trc_file_kind {
    TRC_FILE_MODULE, /* an ELF image: the vDSO, or a file that its path no longer reaches */
    TRC_FILE_PERF_MAP,
    TRC_FILE_JITDUMP,
    TRC_FILE_FUNCTIONS, /* of interpreted code */
    TRC_FILE_KINDS,
};

/* When a piece of a perf map or jitdump was written. All zeros when that is unknown. */
struct trc_growth {
    uint64_t after, before;
    bool afresh; /* the file was written over, and the piece is of the new contents */
};

/*
 * A piece of an attached file. Pieces with one module, kind and path follow each other by offset,
 * and a piece at offset 0 starts a new file.
 */
struct trc_file {
    struct identity module;
    enum trc_file_kind kind;
    const char *path;
    uint64_t offset;
    struct bytes bytes;
    struct trc_growth growth;
};

struct trc_end {
    uint64_t time;
    bool more; /* another run of the same merged trace follows */
    /* Nanoseconds, for each event. It was multiplexed when it ran for less than it was enabled. */
    uint64_t enabled[TRC_EVENTS_MAX], running[TRC_EVENTS_MAX];
};
