#include "formats/trc/data_encoder.h"

#include "common/base/hash.h"
#include "formats/identity/encoding.h"
#include "formats/trc/reader.h"

enum {
    CHUNK_ROWS = 32768,
    CHUNK_FRAMES = TABLE_ROWS_MAX - TRC_DEPTH_MAX,
    CHUNK_RECORD_BYTES = 256 << 10,
    CHAIN_PLANES = 1 << 1,
    KNOWN_FRAME_PLANES = 1,
    SAMPLE_PLANES = 1 << TRC_COLUMN_STACK,
    SECTION_HEADER_MAX = 5 + UVAR_SIZE_MAX,
};

static void free_columns(struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        column_free(&columns[i]);
}

void data_encoder_free(struct data_encoder *encoder)
{
    struct map *maps[] = {&encoder->modules, &encoder->mappings,  &encoder->processes,
                          &encoder->threads, &encoder->locations, &encoder->label_sets};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    vector_free(&encoder->last_offsets);
    vector_free(&encoder->callee_counts);
    pair_table_free(&encoder->stacks);
    pair_table_free(&encoder->calls);
    vector_free(&encoder->callee_numbers);
    column_free(&encoder->known_frames);
    vector_free(&encoder->last_frames);
    for (size_t i = 0; i < COUNT_OF(encoder->records); i++)
        buffer_free(&encoder->records[i].bytes);
    free_columns(encoder->location_columns, COUNT_OF(encoder->location_columns));
    free_columns(encoder->chain_columns, COUNT_OF(encoder->chain_columns));
    free_columns(encoder->sample_columns, COUNT_OF(encoder->sample_columns));
    column_free(&encoder->frames);
    column_free(&encoder->labels);
}

void data_encoder_forget_threads(struct data_encoder *encoder)
{
    map_clear(&encoder->processes);
    map_clear(&encoder->threads);
    map_clear(&encoder->label_sets);
}

void data_encoder_forget_all(struct data_encoder *encoder)
{
    data_encoder_forget_threads(encoder);
    map_clear(&encoder->modules);
    map_clear(&encoder->mappings);
    map_clear(&encoder->locations);
    pair_table_clear(&encoder->stacks);
    pair_table_clear(&encoder->calls);
    encoder->callee_numbers.count = 0;
    encoder->last_offsets.count = encoder->callee_counts.count = encoder->last_frames.count = 0;
}

struct buffer *data_encoder_add_record(struct data_encoder *encoder, enum trc_section section)
{
    encoder->records[section].count++;
    return &encoder->records[section].bytes;
}

/* Numbers keys in order of arrival, and tells whether this one is new. */
static bool number_key(struct map *map, uint64_t a, uint64_t b, uint32_t *index)
{
    uint32_t next = (uint32_t)map->count;
    *index = map_intern(map, a, b, next);
    return *index == next;
}

static uint32_t intern_mapping(struct data_encoder *encoder,
                               const struct trc_keyed_mapping *mapping)
{
    uint32_t index, module;
    if (!number_key(&encoder->mappings, mapping->key, 0, &index))
        return index;
    if (number_key(&encoder->modules, mapping->module->key, 0, &module))
        module_encode(&mapping->module->info,
                      data_encoder_add_record(encoder, TRC_SECTION_MODULES));
    struct buffer *out = data_encoder_add_record(encoder, TRC_SECTION_MAPPINGS);
    buffer_put_uvar(out, module);
    buffer_put_uvar(out, mapping->start);
    buffer_put_uvar(out, mapping->size);
    buffer_put_uvar(out, mapping->offset);
    vector_push(&encoder->last_offsets, mapping->offset);
    return index;
}

static uint32_t intern_thread(struct data_encoder *encoder, const struct trc_keyed_thread *thread)
{
    uint32_t index, process_index;
    if (!number_key(&encoder->threads, thread->key, 0, &index))
        return index;
    const struct trc_process *process = thread->process;
    const char *command = process->command ? process->command : "";
    uint64_t variant =
        hash_bytes(command, strlen(command), map_pair(process->inner_pid, (uint32_t)process->rank));
    if (number_key(&encoder->processes, process->serial, variant, &process_index))
        trc_process_encode(process, data_encoder_add_record(encoder, TRC_SECTION_PROCESSES));
    struct buffer *out = data_encoder_add_record(encoder, TRC_SECTION_THREADS);
    buffer_put_uvar(out, process_index);
    buffer_put_uvar(out, thread->tid);
    buffer_put_string(out, thread->name);
    return index;
}

/* A set is known by 128 bits of hash of its record, which is taken back unless it is new. */
static uint32_t intern_labels(struct data_encoder *encoder, struct trc_labels labels)
{
    if (!labels.count)
        return 0;
    struct buffer *out = &encoder->records[TRC_SECTION_LABEL_SETS].bytes;
    size_t start = out->size;
    trc_labels_encode(labels, out);
    uint32_t index;
    if (number_key(&encoder->label_sets, hash_bytes(out->data + start, out->size - start, 0),
                   hash_bytes(out->data + start, out->size - start, 1), &index))
        data_encoder_add_record(encoder, TRC_SECTION_LABEL_SETS);
    else
        out->size = start;
    return index + 1;
}

static void define_location(struct data_encoder *encoder, const struct trc_frame *frame)
{
    const struct trc_keyed_mapping *mapping = frame->mapping;
    if (!encoder->last_offsets.count)
        vector_push(&encoder->last_offsets, 0);
    uint32_t slot = mapping ? intern_mapping(encoder, mapping) + 1 : 0;
    uint64_t offset = mapping ? frame->address - mapping->start + mapping->offset : frame->address;
    column_add(&encoder->location_columns[0], (uint64_t)slot << 1 | frame->is_return);
    column_add(&encoder->location_columns[1], zigzag(offset - encoder->last_offsets.items[slot]));
    encoder->last_offsets.items[slot] = offset;
    vector_push(&encoder->callee_counts, 0);
}

static uint64_t mapping_key_of(const struct trc_frame *frame)
{
    return frame->mapping ? frame->mapping->key : 0;
}

/* `caller` is NULL for an outermost frame. */
static void define_stack(struct data_encoder *encoder, const struct encoded_frame *caller,
                         uint32_t location, bool new_location)
{
    uint32_t call;
    if (caller && !pair_table_intern(&encoder->calls, caller->location, location, &call)) {
        column_add(&encoder->frames, TRC_FRAME_FIRST_CALLEE + encoder->callee_numbers.items[call]);
        return;
    }
    if (caller)
        vector_push(&encoder->callee_numbers, encoder->callee_counts.items[caller->location]++);
    column_add(&encoder->frames, new_location ? TRC_FRAME_NEW : TRC_FRAME_KNOWN);
    if (!new_location)
        column_add(&encoder->known_frames, location);
}

static struct encoded_frame intern_frame(struct data_encoder *encoder, uint32_t parent,
                                         const struct encoded_frame *caller,
                                         const struct trc_frame *frame)
{
    struct encoded_frame encoded = {mapping_key_of(frame), frame->address,
                                    .is_return = frame->is_return};
    bool new_location = number_key(&encoder->locations, encoded.mapping_key << 1 | frame->is_return,
                                   frame->address, &encoded.location);
    if (new_location)
        define_location(encoder, frame);
    if (pair_table_intern(&encoder->stacks, parent, encoded.location, &encoded.stack))
        define_stack(encoder, caller, encoded.location, new_location);
    encoded.stack += TRC_STACK_FIRST;
    return encoded;
}

/* What the sample's stack column holds: 0 when the stack ends a new chain. */
static uint32_t intern_stack(struct data_encoder *encoder, const struct trc_sample *sample)
{
    size_t depth = MIN_OF(sample->frame_count, TRC_DEPTH_MAX), known = encoder->stacks.pairs.count;
    uint32_t stack = sample->cut || depth < sample->frame_count ? TRC_STACK_CUT : TRC_STACK_ROOT;
    size_t shared = stack == encoder->last_root ? MIN_OF(depth, encoder->last_frames.count) : 0;
    encoder->last_root = stack;
    vector_resize(&encoder->last_frames, depth);
    for (size_t level = 0; level < depth; level++) {
        const struct trc_frame *frame = &sample->frames[depth - 1 - level];
        struct encoded_frame *last = &encoder->last_frames.items[level];
        if (level >= shared || last->address != frame->address ||
            last->mapping_key != mapping_key_of(frame) || last->is_return != frame->is_return) {
            shared = 0;
            *last = intern_frame(encoder, stack, level ? last - 1 : NULL, frame);
        }
        stack = last->stack;
    }
    if (encoder->stacks.pairs.count == known)
        return stack;
    column_add(&encoder->chain_columns[0], encoder->stacks.pairs.count - known);
    column_add(&encoder->chain_columns[1], encoder->stacks.pairs.items[known] >> 32);
    return 0;
}

void data_encoder_add_sample(struct data_encoder *encoder, const struct trc_sample *sample,
                             uint64_t period)
{
    struct column *columns = encoder->sample_columns;
    if (!columns->count)
        encoder->base_time = encoder->last_time = sample->time;
    if (sample->labels.count || encoder->labels.count) {
        while (encoder->labels.count < columns->count)
            column_add(&encoder->labels, 0);
        column_add(&encoder->labels, intern_labels(encoder, sample->labels));
    }
    column_add(&columns[TRC_COLUMN_STACK], intern_stack(encoder, sample));
    column_add(&columns[TRC_COLUMN_TIME], sample->time - encoder->last_time);
    column_add(&columns[TRC_COLUMN_THREAD], intern_thread(encoder, sample->thread));
    column_add(&columns[TRC_COLUMN_CPU], (uint32_t)(sample->cpu + 1));
    column_add(&columns[TRC_COLUMN_EVENT], sample->event);
    column_add(&columns[TRC_COLUMN_EXTRA], sample->count - 1);
    column_add(&columns[TRC_COLUMN_WEIGHT], zigzag(sample->weight - sample->count * period));
    encoder->last_time = sample->time;
}

static size_t record_bytes(const struct data_encoder *encoder)
{
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(encoder->records); i++)
        size += encoder->records[i].bytes.size;
    return size;
}

bool data_encoder_is_empty(const struct data_encoder *encoder)
{
    return !encoder->sample_columns->count && !record_bytes(encoder);
}

bool data_encoder_chunk_is_full(const struct data_encoder *encoder)
{
    return encoder->sample_columns->count >= CHUNK_ROWS || encoder->frames.count >= CHUNK_FRAMES ||
           record_bytes(encoder) >= CHUNK_RECORD_BYTES;
}

uint64_t data_encoder_bound(const struct data_encoder *encoder)
{
    return record_bytes(encoder) + SECTION_HEADER_MAX * TRC_SECTION_LIMIT +
           table_bound(encoder->location_columns, COUNT_OF(encoder->location_columns), 0) +
           table_bound(encoder->chain_columns, COUNT_OF(encoder->chain_columns), CHAIN_PLANES) +
           table_bound(encoder->sample_columns, TRC_SAMPLE_COLUMNS, SAMPLE_PLANES) +
           table_bound(&encoder->frames, 1, 0) + table_bound(&encoder->labels, 1, 0) +
           table_bound(&encoder->known_frames, 1, KNOWN_FRAME_PLANES);
}

static size_t rows_in(const struct data_encoder *encoder, enum trc_section section)
{
    switch (section) {
    case TRC_SECTION_LOCATIONS:
        return encoder->location_columns->count;
    case TRC_SECTION_STACKS:
        return encoder->chain_columns->count;
    case TRC_SECTION_SAMPLES:
        return encoder->sample_columns->count;
    case TRC_SECTION_LABELS:
        return encoder->labels.count;
    default:
        return encoder->records[section].count;
    }
}

static void write_section(struct data_encoder *encoder, enum trc_section section,
                          struct packer *packer)
{
    switch (section) {
    case TRC_SECTION_LOCATIONS:
        table_write(packer, encoder->location_columns, COUNT_OF(encoder->location_columns), 0);
        break;
    case TRC_SECTION_STACKS:
        table_write(packer, encoder->chain_columns, COUNT_OF(encoder->chain_columns), CHAIN_PLANES);
        table_write(packer, &encoder->frames, 1, 0);
        table_write(packer, &encoder->known_frames, 1, KNOWN_FRAME_PLANES);
        break;
    case TRC_SECTION_SAMPLES:
        buffer_put_uvar(&packer->payload, encoder->base_time);
        table_write(packer, encoder->sample_columns, TRC_SAMPLE_COLUMNS, SAMPLE_PLANES);
        break;
    case TRC_SECTION_LABELS:
        table_write(packer, &encoder->labels, 1, 0);
        break;
    default:
        buffer_put_uvar(&packer->payload, encoder->records[section].count);
        buffer_append(&packer->payload, encoder->records[section].bytes.data,
                      encoder->records[section].bytes.size);
        encoder->records[section].count = encoder->records[section].bytes.size = 0;
    }
}

void data_encoder_write(struct data_encoder *encoder, struct packer *packer)
{
    struct buffer *out = &packer->payload;
    for (enum trc_section section = TRC_SECTION_MODULES; section < TRC_SECTION_LIMIT; section++) {
        if (!rows_in(encoder, section))
            continue;
        buffer_put_uvar(out, section);
        buffer_put_le(out, 0, 4);
        size_t start = out->size;
        write_section(encoder, section, packer);
        store_le(out->data + start - 4, out->size - start, 4);
    }
}
