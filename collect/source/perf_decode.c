#include "collect/source/perf_decode.h"

#define WORD sizeof(uint64_t)
/* The fields that other records carry at their end, in the order of a sample's. */
#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
/* Types from here on are made up by the perf tool, and have no trailer. */
#define FIRST_TOOL_RECORD 64

void perf_decoder_free(struct perf_decoder *decoder)
{
    vector_free(&decoder->chain);
}

struct perf_layout perf_layout_of(const struct perf_attr *attr)
{
    return (struct perf_layout){
        .sample_type = attr->sample_type,
        .read_format = attr->read_format,
        .branch_sample_type = attr->branch_sample_type,
        .sample_regs_user = attr->sample_regs_user,
        .period = attr->freq ? 1 : attr->sample_period,
        .sample_id_all = attr->sample_id_all,
        .marks_exec = attr->comm_exec,
        .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
    };
}

static struct cursor cursor_for(const struct perf_layout *layout, struct bytes bytes)
{
    struct cursor in = cursor_over(bytes);
    in.big_endian = layout->big_endian;
    return in;
}

static size_t size_of_fields(uint64_t fields)
{
    size_t size = 0;
    for (; fields; fields &= fields - 1)
        size += WORD;
    return size;
}

/* Reads a field that follows `before` in a sample, and precedes `after` in any other record. */
static bool peek(const struct perf_layout *layout, struct bytes bytes, uint64_t before,
                 uint64_t after, uint64_t *value)
{
    struct cursor in = cursor_for(layout, bytes);
    uint32_t type = cursor_u32(&in);
    size_t from_end = size_of_fields(layout->sample_type & after) + WORD;
    if (type == PERF_RECORD_SAMPLE)
        cursor_seek(&in, PERF_HEADER_SIZE + size_of_fields(layout->sample_type & before));
    else if (layout->sample_id_all && type < FIRST_TOOL_RECORD &&
             bytes.size >= PERF_HEADER_SIZE + from_end)
        cursor_seek(&in, bytes.size - from_end);
    else
        return false;
    *value = cursor_u64(&in);
    return !in.failure;
}

bool perf_peek_id(const struct perf_layout *layout, struct bytes bytes, uint64_t *id)
{
    if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
        return peek(layout, bytes, 0, 0, id);
    return (layout->sample_type & PERF_SAMPLE_ID) &&
           peek(layout, bytes, FIELDS_BEFORE_ID, FIELDS_AFTER_ID, id);
}

bool perf_peek_time(const struct perf_layout *layout, struct bytes bytes, uint64_t *time)
{
    bool found = (layout->sample_type & PERF_SAMPLE_TIME) &&
                 peek(layout, bytes, FIELDS_BEFORE_TIME, FIELDS_AFTER_ID | PERF_SAMPLE_ID, time);
    if (found)
        *time += layout->clock_offset;
    return found;
}

static void skip_words(struct cursor *in, uint64_t count, size_t words_each)
{
    if (count > cursor_left(in))
        cursor_fail(in, "a count is too large");
    cursor_skip(in, count * words_each * WORD);
}

/* The fields that samples and trailers share, and the two that a sample has among them. */
static void read_identity(struct cursor *in, uint64_t fields, struct record *record)
{
    if (fields & PERF_SAMPLE_TID) {
        record->pid = cursor_u32(in);
        record->tid = cursor_u32(in);
    }
    if (fields & PERF_SAMPLE_TIME)
        record->time = cursor_u64(in);
    cursor_skip(
        in, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU) {
        record->cpu = cursor_u32(in);
        cursor_skip(in, sizeof(uint32_t));
    }
}

static void skip_counter_values(struct cursor *in, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;
    cursor_skip(in, size_of_fields(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                             PERF_FORMAT_TOTAL_TIME_RUNNING)));
    skip_words(in, count, 1 + size_of_fields(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)) / WORD);
}

static void read_chain(struct cursor *in, struct perf_decoder *decoder,
                       struct record_sample *sample)
{
    uint64_t count = cursor_u64(in);
    if (count > cursor_left(in) / WORD) {
        cursor_fail(in, "a call chain is longer than its sample");
        return;
    }
    decoder->chain.count = 0;
    vector_reserve(&decoder->chain, count);
    for (size_t i = 0; i < count; i++)
        decoder->chain.items[i] = cursor_u64(in);
    sample->chain = decoder->chain.items;
    sample->chain_count = (size_t)count;
}

static void skip_branches(struct cursor *in, uint64_t branch_type)
{
    uint64_t count = cursor_u64(in);
    if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
        cursor_skip(in, WORD);
    skip_words(in, count, branch_type & PERF_SAMPLE_BRANCH_COUNTERS ? 4 : 3);
}

static void read_registers(struct cursor *in, uint64_t mask, struct perf_decoder *decoder,
                           struct user_state *user)
{
    uint64_t abi = cursor_u64(in);
    if (!abi)
        return;
    size_t count = size_of_fields(mask) / WORD;
    for (size_t i = 0; i < count; i++)
        decoder->registers[i] = cursor_u64(in);
    user->abi = abi == REGISTERS_32 ? REGISTERS_32 : REGISTERS_64;
    user->register_mask = mask;
    user->registers = decoder->registers;
}

static struct bytes read_stack(struct cursor *in)
{
    struct bytes stack = cursor_bytes(in, cursor_u64(in));
    uint64_t filled = stack.size ? cursor_u64(in) : 0;
    stack.size = (size_t)MIN_OF(filled, stack.size);
    return stack;
}

static void read_sample(struct cursor *in, struct perf_decoder *decoder,
                        const struct perf_layout *layout, unsigned mode, struct record *record)
{
    uint64_t fields = layout->sample_type;
    struct record_sample *sample = &record->sample;
    record->type = RECORD_SAMPLE;
    sample->in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    sample->in_guest = mode >= PERF_RECORD_MISC_HYPERVISOR;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        cursor_skip(in, WORD);
    if (fields & PERF_SAMPLE_IP)
        sample->ip = cursor_u64(in);
    read_identity(in, fields, record);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(in) : layout->period;
    if (fields & PERF_SAMPLE_READ)
        skip_counter_values(in, layout->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        read_chain(in, decoder, sample);
    if (fields & PERF_SAMPLE_RAW)
        cursor_skip(in, cursor_u32(in));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(in, layout->branch_sample_type);
    if (fields & PERF_SAMPLE_REGS_USER)
        read_registers(in, layout->sample_regs_user, decoder, &sample->user);
    if (fields & PERF_SAMPLE_STACK_USER)
        sample->user.stack = read_stack(in);
}

static void read_file_identity(struct cursor *in, uint16_t misc, struct record_mmap *mapped)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(in);
        mapped->build_id_size = MIN_OF(size, RECORD_BUILD_ID_MAX);
        cursor_skip(in, 3);
        cursor_copy(in, mapped->build_id, RECORD_BUILD_ID_MAX);
    } else {
        mapped->major = cursor_u32(in);
        mapped->minor = cursor_u32(in);
        mapped->inode = cursor_u64(in);
        cursor_skip(in, WORD);
    }
    cursor_skip(in, 2 * sizeof(uint32_t));
}

static void read_mmap(struct cursor *in, uint32_t type, uint16_t misc, struct record *record)
{
    struct record_mmap *mapped = &record->mmap;
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    record->type = mode >= PERF_RECORD_MISC_HYPERVISOR ? RECORD_NONE : RECORD_MMAP;
    record->pid = cursor_u32(in);
    record->tid = cursor_u32(in);
    mapped->start = cursor_u64(in);
    mapped->size = cursor_u64(in);
    mapped->offset = cursor_u64(in);
    if (type == PERF_RECORD_MMAP2)
        read_file_identity(in, misc, mapped);
    mapped->path = cursor_string(in);
    mapped->in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    mapped->is_data = misc & PERF_RECORD_MISC_MMAP_DATA;
}

static void read_comm(struct cursor *in, const struct perf_layout *layout, uint16_t misc,
                      struct record *record)
{
    record->type = RECORD_COMM;
    record->pid = cursor_u32(in);
    record->tid = cursor_u32(in);
    record->comm.name = cursor_string(in);
    record->comm.cause = misc & PERF_RECORD_MISC_COMM_EXEC ? COMM_EXEC
                         : layout->marks_exec              ? COMM_RENAME
                                                           : COMM_EITHER;
}

static void read_task(struct cursor *in, uint32_t type, uint16_t misc, struct record *record)
{
    record->type = type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
    record->pid = cursor_u32(in);
    record->fork.parent_pid = cursor_u32(in);
    record->tid = cursor_u32(in);
    record->fork.parent_tid = cursor_u32(in);
    record->fork.preexisting = misc & PERF_RECORD_MISC_FORK_EXEC;
    uint64_t time = cursor_u64(in);
    if (!record->time)
        record->time = time;
}

static void read_loss(struct cursor *in, uint32_t type, struct record *record)
{
    record->type = RECORD_LOSS;
    if (type == PERF_RECORD_LOST)
        cursor_skip(in, WORD);
    uint64_t value = cursor_u64(in);
    record->loss = type == PERF_RECORD_THROTTLE ? (struct record_loss){TRC_LOSS_THROTTLED, 1}
                                                : (struct record_loss){TRC_LOSS_SAMPLES, value};
    if (type == PERF_RECORD_THROTTLE && !record->time)
        record->time = value;
}

static void read_trailer(const struct perf_layout *layout, struct bytes bytes,
                         struct record *record)
{
    uint64_t fields = layout->sample_id_all ? layout->sample_type & TRAILER_FIELDS : 0;
    size_t size = size_of_fields(fields);
    if (bytes.size < PERF_HEADER_SIZE + size)
        return;
    struct cursor in = cursor_for(layout, bytes);
    cursor_seek(&in, bytes.size - size);
    read_identity(&in, fields, record);
}

struct error *perf_decode(struct perf_decoder *decoder, const struct perf_layout *layout,
                          struct bytes bytes, struct record *record)
{
    struct cursor in = cursor_for(layout, bytes);
    uint32_t type = cursor_u32(&in);
    uint16_t misc = cursor_u16(&in);
    cursor_skip(&in, sizeof(uint16_t));
    memset(record, 0, sizeof *record);
    record->cpu = TRC_NO_CPU;
    if (type != PERF_RECORD_SAMPLE && type < FIRST_TOOL_RECORD)
        read_trailer(layout, bytes, record);

    switch (type) {
    case PERF_RECORD_SAMPLE:
        read_sample(&in, decoder, layout, misc & PERF_RECORD_MISC_CPUMODE_MASK, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mmap(&in, type, misc, record);
        break;
    case PERF_RECORD_COMM:
        read_comm(&in, layout, misc, record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_task(&in, type, misc, record);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->type = RECORD_SWITCH;
        record->switched = (struct record_switch){misc & PERF_RECORD_MISC_SWITCH_OUT,
                                                  misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT};
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
    case PERF_RECORD_THROTTLE:
        read_loss(&in, type, record);
        break;
    default:
        break;
    }
    if (record->time)
        record->time += layout->clock_offset;
    return cursor_error(&in);
}
