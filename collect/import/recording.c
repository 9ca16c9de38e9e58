#include "collect/import/recording.h"

#include "common/base/hash.h"
#include "common/base/text.h"

#define ATTRIBUTES_SIZE_MIN 64
#define BUILD_ID_FIELD_SIZE 24
#define MISC_BUILD_ID_SIZE 0x8000
#define EVENT_TYPE_NAME_SIZE 64
#define EVENT_UPDATE_NAME 2
#define CLOCK_ID_MONOTONIC 1

/* Bit fields of perf_event_attr, by their place in it. */
enum {
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_PRECISE = 15,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_COMM_EXEC = 24,
    FLAG_USE_CLOCKID = 25,
    FLAG_DEFER_CALLCHAIN = 38,
};

void recording_free(struct recording *recording)
{
    vector_free(&recording->events);
    vector_free(&recording->build_ids);
    map_free(&recording->event_by_id);
    map_free(&recording->build_id_by_name);
    simpleperf_files_free(&recording->symbols);
    arena_free(&recording->text);
}

struct cursor recording_cursor(const struct recording *recording, struct bytes bytes)
{
    struct cursor in = cursor_over(bytes);
    in.big_endian = recording->big_endian;
    return in;
}

/* Big-endian compilers fill bit fields from the most significant bit down. */
static unsigned bit_field(const struct cursor *in, uint64_t flags, unsigned place, unsigned width)
{
    return (unsigned)(flags >> (in->big_endian ? 64 - place - width : place)) & ((1U << width) - 1);
}

static struct recorded_event decode_attributes(struct cursor *attributes)
{
    /* Older versions are shorter, and what they lack is zero. */
    uint8_t padded[sizeof(struct perf_attr)] = {0};
    cursor_copy(attributes, padded,
                MAX_OF(ATTRIBUTES_SIZE_MIN, MIN_OF(cursor_left(attributes), sizeof padded)));
    struct cursor in = {
        .data = padded, .size = sizeof padded, .big_endian = attributes->big_endian};
    struct recorded_event event = {.type = cursor_u32(&in), .layout.big_endian = in.big_endian};
    cursor_seek(&in, offsetof(struct perf_attr, config));
    event.config = cursor_u64(&in);
    uint64_t rate = cursor_u64(&in);
    event.layout.sample_type = cursor_u64(&in);
    event.layout.read_format = cursor_u64(&in);
    uint64_t flags = cursor_u64(&in);
    cursor_seek(&in, offsetof(struct perf_attr, branch_sample_type));
    event.layout.branch_sample_type = cursor_u64(&in);
    event.layout.sample_regs_user = cursor_u64(&in);
    cursor_seek(&in, offsetof(struct perf_attr, clockid));
    event.uses_monotonic_clock =
        cursor_u32(&in) == CLOCK_ID_MONOTONIC && bit_field(&in, flags, FLAG_USE_CLOCKID, 1);
    event.frequency = bit_field(&in, flags, FLAG_FREQUENCY, 1) ? rate : 0;
    event.layout.period = event.frequency ? 1 : rate;
    event.layout.sample_id_all = bit_field(&in, flags, FLAG_SAMPLE_ID_ALL, 1);
    event.layout.marks_exec = bit_field(&in, flags, FLAG_COMM_EXEC, 1);
    event.no_user = bit_field(&in, flags, FLAG_EXCLUDE_USER, 1);
    event.no_kernel = bit_field(&in, flags, FLAG_EXCLUDE_KERNEL, 1);
    event.defers_chains = bit_field(&in, flags, FLAG_DEFER_CALLCHAIN, 1);
    event.precision = bit_field(&in, flags, FLAG_PRECISE, 2);
    return event;
}

void recording_add_event(struct recording *recording, struct cursor *attributes, struct cursor *ids)
{
    struct recorded_event event = decode_attributes(attributes);
    if (recording->events.count == RECORDING_EVENTS_MAX)
        cursor_fail(attributes, "there are more than 4096 events");
    if (attributes->failure)
        return;
    while (cursor_left(ids) >= sizeof(uint64_t))
        *map_at(&recording->event_by_id, cursor_u64(ids), 0) = (uint32_t)recording->events.count;
    vector_push(&recording->events, event);
}

/* Text that fills `size` bytes, or ends early with a NUL. NULL when it is empty. */
static const char *read_padded(struct recording *recording, struct cursor *in, size_t size)
{
    struct bytes text = cursor_bytes(in, size);
    size = text.size ? strnlen((const char *)text.data, MIN_OF(text.size, STRING_MAX)) : 0;
    return size ? arena_copy(&recording->text, text.data, size) : NULL;
}

static const char *read_string(struct recording *recording, struct cursor *in)
{
    return read_padded(recording, in, cursor_u32(in));
}

/* Keeps the workload's command, or perf's own where the two cannot be told apart. */
static void read_command_line(struct recording *recording, struct cursor *in)
{
    AUTO_BUFFER struct buffer command = {0};
    bool in_workload = false;
    for (uint32_t left = cursor_u32(in); left > 0 && !in->failure; left--) {
        const char *word = read_string(recording, in);
        if (!in_workload && (text_equal(word, "-a") || text_equal(word, "--all-cpus")))
            recording->whole_machine = true;
        if (!in_workload && text_equal(word, "--") && left > 1) {
            in_workload = true;
            command.size = 0;
            continue;
        }
        buffer_append_text(&command, command.size ? " " : "");
        text_append_shell_word(&command, word ? word : "");
    }
    recording->command = arena_string(&recording->text, buffer_text(&command));
}

static void name_event(struct recording *recording, size_t index, const char *name)
{
    if (name && index < recording->events.count)
        recording->events.items[index].name = name;
}

static void read_event_names(struct recording *recording, struct cursor *in)
{
    uint32_t count = cursor_u32(in), attributes_size = cursor_u32(in);
    for (uint32_t i = 0; i < count && !in->failure; i++) {
        cursor_skip(in, attributes_size);
        uint64_t id_count = cursor_u32(in);
        const char *name = read_string(recording, in);
        struct cursor ids = cursor_sub(in, id_count * sizeof(uint64_t));
        name_event(recording, id_count ? map_get(&recording->event_by_id, cursor_u64(&ids), 0) : i,
                   name);
    }
}

void recording_module_name(const char *path, struct buffer *name)
{
    const char *start = path[0] == '[' ? path + 1 : text_base_name(path);
    for (const char *at = start; *at && *at != ']' && !text_starts_with(at, ".ko"); at++)
        buffer_put_u8(name, *at == '-' ? '_' : (uint8_t)*at);
}

static uint64_t key_of(const char *path, bool in_kernel)
{
    AUTO_BUFFER struct buffer name = {0};
    if (!in_kernel)
        return hash_bytes(path, strlen(path), 0);
    /* perf lists the kernel under the path of a vmlinux, if it found one. */
    bool is_module = path[0] == '[' ? !text_starts_with(path, "[kernel") : !!strstr(path, ".ko");
    if (is_module)
        recording_module_name(path, &name);
    return hash_bytes(buffer_text(&name), name.size, 1);
}

void recording_add_build_id(struct recording *recording, struct cursor *record)
{
    cursor_skip(record, sizeof(uint32_t));
    uint16_t misc = cursor_u16(record), size = cursor_u16(record);
    struct cursor in = cursor_sub(record, (uint64_t)size - PERF_HEADER_SIZE);
    uint8_t field[BUILD_ID_FIELD_SIZE];
    cursor_skip(&in, sizeof(uint32_t)); /* a virtual machine's pid */
    cursor_copy(&in, field, sizeof field);
    const char *path = read_padded(recording, &in, cursor_left(&in));
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    cursor_join(record, &in);
    if (!path || mode > PERF_RECORD_MISC_USER)
        return;
    struct recorded_build_id id = {.size = RECORD_BUILD_ID_MAX};
    if (misc & MISC_BUILD_ID_SIZE)
        id.size = MIN_OF(field[RECORD_BUILD_ID_MAX], RECORD_BUILD_ID_MAX);
    else /* Before Linux 5.10, a shorter id is only padded with zeros. */
        while (id.size && !memcmp(field + id.size - 4, "\0\0\0", 4))
            id.size -= 4;
    memcpy(id.bytes, field, id.size);
    uint32_t next = (uint32_t)recording->build_ids.count;
    uint32_t known = map_intern(&recording->build_id_by_name,
                                key_of(path, mode == PERF_RECORD_MISC_KERNEL), 0, next);
    if (known == next)
        vector_push(&recording->build_ids, id);
    else if (memcmp(&recording->build_ids.items[known], &id, sizeof id) != 0)
        recording->build_ids.items[known].size = 0;
}

struct bytes recording_build_id(const struct recording *recording, const char *path, bool in_kernel)
{
    uint32_t index = map_get(&recording->build_id_by_name, key_of(path, in_kernel), 0);
    if (index == MAP_NONE)
        return (struct bytes){0};
    const struct recorded_build_id *id = &recording->build_ids.items[index];
    return (struct bytes){id->bytes, id->size};
}

bool recording_wants_feature(uint64_t feature)
{
    uint32_t wanted = 1 << FEATURE_BUILD_ID | 1 << FEATURE_HOSTNAME | 1 << FEATURE_OS_RELEASE |
                      1 << FEATURE_ARCHITECTURE | 1 << FEATURE_CPU_COUNT |
                      1 << FEATURE_COMMAND_LINE | 1 << FEATURE_EVENT_NAMES |
                      1 << FEATURE_CLOCK_DATA;
    return (feature < 32 && (wanted >> feature & 1)) || feature == FEATURE_SIMPLEPERF_FILE ||
           feature == FEATURE_SIMPLEPERF_FILE2;
}

void recording_add_feature(struct recording *recording, uint64_t feature, struct cursor *in)
{
    switch (feature) {
    case FEATURE_BUILD_ID:
        while (cursor_left(in))
            recording_add_build_id(recording, in);
        break;
    case FEATURE_HOSTNAME:
        recording->host = read_string(recording, in);
        break;
    case FEATURE_OS_RELEASE:
        recording->release = read_string(recording, in);
        break;
    case FEATURE_ARCHITECTURE:
        recording->architecture = read_string(recording, in);
        break;
    case FEATURE_CPU_COUNT:
        recording->cpu_count = cursor_u32(in);
        break;
    case FEATURE_COMMAND_LINE:
        read_command_line(recording, in);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(recording, in);
        break;
    case FEATURE_SIMPLEPERF_FILE:
    case FEATURE_SIMPLEPERF_FILE2:
        simpleperf_read(&recording->symbols, in, feature == FEATURE_SIMPLEPERF_FILE2);
        break;
    case FEATURE_CLOCK_DATA:
        cursor_skip(in, 2 * sizeof(uint32_t)); /* version and clock */
        recording->wall_time = cursor_u64(in);
        recording->clock_time = cursor_u64(in);
        break;
    default:
        break;
    }
}

void recording_add_event_type(struct recording *recording, struct cursor *in)
{
    uint64_t config = cursor_u64(in);
    const char *name = read_padded(recording, in, MIN_OF(cursor_left(in), EVENT_TYPE_NAME_SIZE));
    vector_each (event, &recording->events)
        if (event->type == PERF_TYPE_TRACEPOINT && event->config == config && !event->name)
            event->name = name;
}

void recording_update_event(struct recording *recording, struct cursor *in)
{
    uint64_t what = cursor_u64(in), id = cursor_u64(in);
    if (what == EVENT_UPDATE_NAME)
        name_event(recording, map_get(&recording->event_by_id, id, 0),
                   read_padded(recording, in, cursor_left(in)));
}
