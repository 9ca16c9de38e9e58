/*
 * What a perf.data file says about itself: its machine, its events and its build ids. A file has
 * these in its header and trailer, and a pipe in records of their own. Zeroed is empty.
 */
#pragma once

#include "collect/import/simpleperf.h"
#include "collect/source/perf_decode.h"
#include "common/base/cursor.h"
#include "common/base/map.h"

#define RECORDING_EVENTS_MAX 4096

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_SIMPLEPERF_FILE = 128,
    FEATURE_SIMPLEPERF_FILE2 = 132,
    FEATURES = 256,
};

struct recorded_event {
    struct perf_layout layout;
    uint32_t type;
    uint64_t config;
    uint64_t frequency; /* or 0 */
    bool no_user, no_kernel, uses_monotonic_clock, defers_chains;
    unsigned precision;
    const char *name; /* NULL when the recording has none */
};

struct recorded_build_id {
    uint8_t bytes[RECORD_BUILD_ID_MAX];
    uint8_t size; /* 0 when the path had more than one */
};

struct recording {
    bool big_endian;
    const char *host, *release, *architecture, *command; /* NULL when unknown */
    uint32_t cpu_count;
    bool whole_machine;
    uint64_t wall_time, clock_time; /* one moment, in nanoseconds since 1970 and on its clock */
    VECTOR(struct recorded_event) events;
    struct map event_by_id;
    VECTOR(struct recorded_build_id) build_ids;
    struct map build_id_by_name;
    struct simpleperf_files symbols;
    struct arena text;
};

void recording_free(struct recording *recording);
struct cursor recording_cursor(const struct recording *recording, struct bytes bytes);

/* Each reads what its name says, and fails the cursor on bad input. */
void recording_add_event(struct recording *recording, struct cursor *attributes,
                         struct cursor *ids);
void recording_add_feature(struct recording *recording, uint64_t feature, struct cursor *in);
void recording_add_build_id(struct recording *recording, struct cursor *record);
/* The bodies of an event type, which names a tracepoint in old versions, and of an event update. */
void recording_add_event_type(struct recording *recording, struct cursor *in);
void recording_update_event(struct recording *recording, struct cursor *in);

/* Whether recording_add_feature() has a use for it. */
bool recording_wants_feature(uint64_t feature);
/* Empty when there is none. Kernel modules go by their name, wherever their file was. */
struct bytes recording_build_id(const struct recording *recording, const char *path,
                                bool in_kernel);
/* Appends a kernel module's name as the kernel spells it, given "[NAME]" or its file's path. */
void recording_module_name(const char *path, struct buffer *name);
