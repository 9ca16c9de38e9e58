#include "formats/trc/data_decoder.h"

#include "formats/container/column.h"
#include "formats/identity/encoding.h"

static const char dangling[] = "a row refers to one that does not exist";

void data_decoder_free(struct data_decoder *decoder)
{
    struct trc_tables *tables = &decoder->tables;
    vector_free(&tables->modules);
    vector_free(&tables->mappings);
    vector_free(&tables->processes);
    vector_free(&tables->threads);
    vector_free(&tables->locations);
    vector_free(&tables->stacks);
    vector_free(&tables->label_sets);
    arena_free(&decoder->module_storage);
    arena_free(&decoder->thread_storage);
    vector_free(&decoder->last_offsets);
    vector_free(&decoder->depths);
    vector_free(&decoder->callees);
    vector_free(&decoder->callee_storage);
    vector_free(&decoder->chain_ends);
    vector_free(&decoder->labels);
    for (size_t i = 0; i < COUNT_OF(decoder->columns); i++)
        vector_free(&decoder->columns[i]);
}

void data_decoder_reset_threads(struct data_decoder *decoder)
{
    decoder->tables.processes.count = decoder->tables.threads.count = 0;
    decoder->tables.label_sets.count = 0;
    vector_resize(&decoder->tables.label_sets, 1);
    arena_free(&decoder->thread_storage);
}

void data_decoder_reset(struct data_decoder *decoder)
{
    struct trc_tables *tables = &decoder->tables;
    data_decoder_reset_threads(decoder);
    arena_free(&decoder->module_storage);
    tables->modules.count = tables->mappings.count = tables->locations.count = 0;
    tables->stacks.count = decoder->depths.count = decoder->last_offsets.count = 0;
    decoder->callees.count = decoder->callee_storage.count = 0;
    vector_resize(&tables->stacks, TRC_STACK_FIRST);
    vector_resize(&decoder->depths, TRC_STACK_FIRST);
    vector_resize(&decoder->last_offsets, 1);
}

static uint32_t read_index(struct cursor *in, size_t count)
{
    uint64_t index = cursor_uvar(in);
    if (index >= count)
        cursor_fail(in, dangling);
    return (uint32_t)index;
}

/* Whether the cursor is sound and a list of `count` rows has room for `more`. */
static bool has_room(struct cursor *in, size_t count, size_t more)
{
    if (count + more > TRC_LIST_MAX)
        cursor_fail(in, "a list is longer than the format's limit");
    return !in->failure;
}

static void read_module(struct data_decoder *decoder, struct cursor *in)
{
    struct module_info module;
    module_decode(in, &decoder->module_storage, &module);
    if (has_room(in, decoder->tables.modules.count, 1))
        vector_push(&decoder->tables.modules, module);
}

static void read_mapping(struct data_decoder *decoder, struct cursor *in)
{
    struct trc_mapping mapping = {.module = read_index(in, decoder->tables.modules.count)};
    mapping.start = cursor_uvar(in);
    mapping.size = cursor_uvar(in);
    mapping.offset = cursor_uvar(in);
    if (!has_room(in, decoder->tables.mappings.count, 1))
        return;
    vector_push(&decoder->tables.mappings, mapping);
    vector_push(&decoder->last_offsets, mapping.offset);
}

static void read_process(struct data_decoder *decoder, struct cursor *in)
{
    struct trc_process process;
    trc_process_decode(in, &decoder->thread_storage, &process);
    if (has_room(in, decoder->tables.processes.count, 1))
        vector_push(&decoder->tables.processes, process);
}

static void read_thread(struct data_decoder *decoder, struct cursor *in)
{
    struct trc_thread thread = {.process = read_index(in, decoder->tables.processes.count)};
    thread.tid = cursor_uvar32(in);
    thread.name = arena_string(&decoder->thread_storage, cursor_string(in));
    if (has_room(in, decoder->tables.threads.count, 1))
        vector_push(&decoder->tables.threads, thread);
}

static void read_label_set(struct data_decoder *decoder, struct cursor *in)
{
    struct trc_labels labels = trc_labels_decode(in, &decoder->thread_storage);
    if (has_room(in, decoder->tables.label_sets.count, 1))
        vector_push(&decoder->tables.label_sets, labels);
}

static void read_loss(struct cursor *in, const struct trc_run *run,
                      const struct trc_visitor *visitor)
{
    struct trc_loss loss = {.time = cursor_uvar(in)};
    loss.kind = (enum trc_loss_kind)cursor_uvar_max(in, TRC_LOSS_KINDS - 1);
    loss.event = read_index(in, run->event_count);
    loss.count = cursor_uvar(in);
    if (!in->failure && visitor->loss)
        visitor->loss(visitor->context, &loss);
}

static void read_note(struct cursor *in, const struct trc_visitor *visitor)
{
    const char *text = cursor_string(in);
    if (!in->failure && visitor->note)
        visitor->note(visitor->context, text);
}

static size_t read_table(struct cursor *in, u64_vector *columns, size_t count)
{
    size_t rows = table_read_rows(in);
    for (size_t i = 0; i < count; i++)
        column_read(in, rows, &columns[i]);
    return in->failure ? 0 : rows;
}

static void read_locations(struct data_decoder *decoder, struct cursor *in)
{
    struct trc_tables *tables = &decoder->tables;
    size_t rows = read_table(in, decoder->columns, 2);
    if (!has_room(in, tables->locations.count, rows))
        return;
    for (size_t i = 0; i < rows; i++) {
        uint64_t coded = decoder->columns[0].items[i], slot = coded >> 1;
        if (slot > tables->mappings.count) {
            cursor_fail(in, dangling);
            return;
        }
        uint64_t offset = decoder->last_offsets.items[slot] +=
            unzigzag(decoder->columns[1].items[i]);
        vector_push(&tables->locations,
                    (struct trc_location){offset, (uint32_t)slot - 1, coded & 1});
        vector_push(&decoder->callees, (struct callee_list){0});
    }
}

/* The columns that the stack section's three tables are read into. */
enum {
    CHAIN_LENGTHS,
    CHAIN_PARENTS,
    FRAMES,
    KNOWN_FRAMES
};

static void add_callee(struct data_decoder *decoder, struct callee_list *list, uint32_t location)
{
    u32_vector *storage = &decoder->callee_storage;
    if (!(list->count & (list->count - 1))) {
        size_t room = MAX_OF(2 * list->count, 1);
        vector_reserve(storage, room);
        memcpy(storage->items + storage->count, storage->items + list->first,
               list->count * sizeof *storage->items);
        list->first = (uint32_t)storage->count;
        storage->count += room;
    }
    storage->items[list->first + list->count++] = location;
}

/* Not yet checked. `callees` are those of the frame's caller, or NULL. */
static uint64_t frame_location(struct data_decoder *decoder, struct callee_list *callees,
                               uint64_t coded)
{
    if (coded >= TRC_FRAME_FIRST_CALLEE) {
        coded -= TRC_FRAME_FIRST_CALLEE;
        return callees && coded < callees->count
                   ? decoder->callee_storage.items[callees->first + coded]
                   : UINT64_MAX;
    }
    const u64_vector *known = &decoder->columns[KNOWN_FRAMES];
    uint64_t location = UINT64_MAX;
    if (coded == TRC_FRAME_NEW)
        location = decoder->next_new_location++;
    else if (decoder->next_known_frame < known->count)
        location = known->items[decoder->next_known_frame++];
    if (callees)
        add_callee(decoder, callees, (uint32_t)location);
    return location;
}

/* The tables have room. Returns the last stack. */
static uint32_t add_chain(struct data_decoder *decoder, struct cursor *in, uint32_t parent,
                          const uint64_t *frames, size_t length)
{
    struct trc_tables *tables = &decoder->tables;
    size_t depth = decoder->depths.items[parent], next = tables->stacks.count;
    struct callee_list *callees =
        parent < TRC_STACK_FIRST ? NULL
                                 : &decoder->callees.items[tables->stacks.items[parent].location];
    for (const uint64_t *end = frames + length; frames < end; frames++) {
        uint64_t location = frame_location(decoder, callees, *frames);
        if (location >= tables->locations.count || depth++ >= TRC_DEPTH_MAX) {
            cursor_fail(in, location >= tables->locations.count
                                ? dangling
                                : "a stack is deeper than the format's limit");
            break;
        }
        decoder->depths.items[next] = (uint16_t)depth;
        tables->stacks.items[next] = (struct trc_stack){parent, (uint32_t)location};
        callees = &decoder->callees.items[location];
        parent = (uint32_t)next++;
    }
    tables->stacks.count = decoder->depths.count = next;
    return parent;
}

static void read_stacks(struct data_decoder *decoder, struct cursor *in)
{
    size_t chains = read_table(in, &decoder->columns[CHAIN_LENGTHS], 2);
    size_t left = read_table(in, &decoder->columns[FRAMES], 1);
    read_table(in, &decoder->columns[KNOWN_FRAMES], 1);
    const uint64_t *frame = decoder->columns[FRAMES].items;
    decoder->next_known_frame = 0;
    if (!has_room(in, decoder->tables.stacks.count, left))
        return;
    vector_reserve(&decoder->tables.stacks, left);
    vector_reserve(&decoder->depths, left);
    for (size_t i = 0; i < chains && !in->failure; i++) {
        uint64_t length = decoder->columns[CHAIN_LENGTHS].items[i];
        uint64_t stack = decoder->columns[CHAIN_PARENTS].items[i];
        if (!length || length > left || stack >= decoder->tables.stacks.count) {
            cursor_fail(in, dangling);
            return;
        }
        vector_push(&decoder->chain_ends,
                    add_chain(decoder, in, (uint32_t)stack, frame, (size_t)length));
        frame += length;
        left -= length;
    }
}

/* Turns the stored columns into plain values, and returns how many samples they stand for. */
static uint64_t expand_samples(struct data_decoder *decoder, struct cursor *in,
                               const struct trc_run *run, uint64_t time)
{
    uint64_t *column[TRC_SAMPLE_COLUMNS];
    for (size_t i = 0; i < TRC_SAMPLE_COLUMNS; i++)
        column[i] = decoder->columns[i].items;
    const size_t rows = decoder->columns[0].count, threads = decoder->tables.threads.count;
    const size_t stacks = decoder->tables.stacks.count - TRC_STACK_FIRST;
    uint64_t total = 0;
    for (size_t i = 0, chain = 0; i < rows; i++) {
        if (!column[TRC_COLUMN_STACK][i] && chain < decoder->chain_ends.count)
            column[TRC_COLUMN_STACK][i] = decoder->chain_ends.items[chain++];
        uint64_t event = column[TRC_COLUMN_EVENT][i];
        if (column[TRC_COLUMN_STACK][i] - TRC_STACK_FIRST >= stacks ||
            column[TRC_COLUMN_THREAD][i] >= threads || event >= run->event_count) {
            cursor_fail(in, dangling);
            return 0;
        }
        if ((column[TRC_COLUMN_CPU][i] | column[TRC_COLUMN_EXTRA][i]) > UINT32_MAX ||
            column[TRC_COLUMN_TIME][i] > UINT64_MAX - time) {
            cursor_fail(in, "a number is above the format's limit");
            return 0;
        }
        uint64_t samples = ++column[TRC_COLUMN_EXTRA][i];
        column[TRC_COLUMN_TIME][i] = time += column[TRC_COLUMN_TIME][i];
        column[TRC_COLUMN_CPU][i] = (uint32_t)(column[TRC_COLUMN_CPU][i] - 1);
        column[TRC_COLUMN_WEIGHT][i] =
            samples * run->events[event].period + unzigzag(column[TRC_COLUMN_WEIGHT][i]);
        total += samples;
    }
    return total;
}

static void read_labels(struct data_decoder *decoder, struct cursor *in)
{
    read_table(in, &decoder->labels, 1);
    vector_each (set, &decoder->labels)
        if (*set >= decoder->tables.label_sets.count)
            cursor_fail(in, dangling);
}

static struct error *read_samples(struct data_decoder *decoder, struct cursor *in,
                                  const struct trc_run *run, const struct trc_visitor *visitor)
{
    uint64_t base_time = cursor_uvar(in);
    size_t rows = read_table(in, decoder->columns, TRC_SAMPLE_COLUMNS);
    if (decoder->labels.count && decoder->labels.count != rows)
        cursor_fail(in, "samples and their labels differ in number");
    if (!in->failure)
        decoder->samples += expand_samples(decoder, in, run, base_time);
    if (in->failure || !rows || !visitor->batch)
        return NULL;
    bool labelled = decoder->tables.label_sets.count > 1;
    if (labelled)
        vector_resize(&decoder->labels, rows);
    struct trc_batch batch = {
        .run = run,
        .tables = &decoder->tables,
        .count = rows,
        .time = decoder->columns[TRC_COLUMN_TIME].items,
        .thread = decoder->columns[TRC_COLUMN_THREAD].items,
        .cpu = decoder->columns[TRC_COLUMN_CPU].items,
        .event = decoder->columns[TRC_COLUMN_EVENT].items,
        .stack = decoder->columns[TRC_COLUMN_STACK].items,
        .samples = decoder->columns[TRC_COLUMN_EXTRA].items,
        .weight = decoder->columns[TRC_COLUMN_WEIGHT].items,
        .labels = labelled ? decoder->labels.items : NULL,
    };
    return visitor->batch(visitor->context, &batch);
}

static void read_records(struct data_decoder *decoder, struct cursor *in, uint64_t section,
                         const struct trc_run *run, const struct trc_visitor *visitor)
{
    for (size_t left = cursor_count(in, TRC_LIST_MAX); left && !in->failure; left--) {
        if (section == TRC_SECTION_MODULES)
            read_module(decoder, in);
        else if (section == TRC_SECTION_MAPPINGS)
            read_mapping(decoder, in);
        else if (section == TRC_SECTION_PROCESSES)
            read_process(decoder, in);
        else if (section == TRC_SECTION_THREADS)
            read_thread(decoder, in);
        else if (section == TRC_SECTION_LABEL_SETS)
            read_label_set(decoder, in);
        else if (section == TRC_SECTION_LOSSES)
            read_loss(in, run, visitor);
        else
            read_note(in, visitor);
    }
}

/* A section that the chunk lacks keeps a zeroed cursor. */
static void find_sections(struct cursor *in, struct cursor bodies[TRC_SECTION_LIMIT])
{
    for (uint64_t previous = 0; cursor_left(in);) {
        uint64_t section = cursor_uvar(in);
        if (section <= previous)
            cursor_fail(in, "sections are out of order");
        previous = section;
        struct cursor body = cursor_sub(in, cursor_u32(in));
        if (section < TRC_SECTION_LIMIT)
            bodies[section] = body;
    }
}

struct error *data_decoder_read(struct data_decoder *decoder, struct cursor *in,
                                const struct trc_run *run, const struct trc_visitor *visitor)
{
    /* Optional columns follow the samples in the file, but a batch needs them first. */
    static const enum trc_section order[] = {
        TRC_SECTION_MODULES,   TRC_SECTION_MAPPINGS, TRC_SECTION_PROCESSES,  TRC_SECTION_THREADS,
        TRC_SECTION_LOCATIONS, TRC_SECTION_STACKS,   TRC_SECTION_LABEL_SETS, TRC_SECTION_LABELS,
        TRC_SECTION_SAMPLES,   TRC_SECTION_LOSSES,   TRC_SECTION_NOTES};
    struct cursor bodies[TRC_SECTION_LIMIT] = {0};
    find_sections(in, bodies);
    decoder->next_new_location = decoder->tables.locations.count;
    decoder->chain_ends.count = decoder->labels.count = 0;
    decoder->samples = 0;
    for (size_t i = 0; i < COUNT_OF(order) && !in->failure; i++) {
        enum trc_section section = order[i];
        struct cursor *body = &bodies[section];
        if (!body->data)
            continue;
        if (section == TRC_SECTION_LOCATIONS)
            read_locations(decoder, body);
        else if (section == TRC_SECTION_STACKS)
            read_stacks(decoder, body);
        else if (section == TRC_SECTION_LABELS)
            read_labels(decoder, body);
        else if (section == TRC_SECTION_SAMPLES)
            TRY(read_samples(decoder, body, run, visitor));
        else
            read_records(decoder, body, section, run, visitor);
        cursor_join(in, body);
    }
    return NULL;
}
