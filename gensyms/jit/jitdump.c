#include "common/base/map.h"
#include "gensyms/dwarf/span.h"
#include "gensyms/jit/jitdump_times.h"
#include "gensyms/jit/readers.h"
#include "gensyms/jit/timeline.h"

struct line_table {
    struct jitdump_lines lines;
    size_t offset;
    uint32_t first_path;
};

struct code {
    uint64_t address; /* where it was loaded */
    uint64_t index;   /* the writer's number for it */
    uint32_t name;
    uint32_t table; /* an index into the tables, or MAP_NONE */
    const uint8_t *bytes;
};

struct dump {
    const struct jit_request *request;
    struct syms_builder *builder;
    struct jitdump_file file;
    bool timed;   /* the records' own times can be used */
    bool stepped; /* otherwise, whether the trace has times for them */
    bool is_cut;
    jitdump_event_vector events;
    VECTOR(struct code) codes;
    struct map by_index; /* of the first `indexed` codes; filled only as moves need it */
    size_t indexed;
    VECTOR(struct line_table) tables;
    struct map waiting_tables; /* by the address of the code that is yet to be loaded */
    struct jit_timeline timeline;
    bool looks_biased, cannot_be_biased;
    u64_vector addresses; /* sorted */
    uint64_t lines_left;  /* each move repeats a table, so the file's size does not bound them */
    size_t damaged, first_damage_at;
    const char *first_damage;
};

static void dump_free(struct dump *dump)
{
    vector_free(&dump->events);
    vector_free(&dump->codes);
    map_free(&dump->by_index);
    vector_free(&dump->tables);
    vector_free(&dump->addresses);
    map_free(&dump->waiting_tables);
    jit_timeline_free(&dump->timeline);
}

static void note_damage(struct dump *dump, size_t offset, const char *why)
{
    if (why && !dump->damaged++) {
        dump->first_damage = why;
        dump->first_damage_at = offset;
    }
}

static uint32_t add_path(struct syms_builder *builder, struct bytes path)
{
    static const char url[] = "file:///";
    size_t skip =
        path.size >= strlen(url) && !memcmp(path.data, url, strlen(url)) ? strlen(url) - 1 : 0;
    if (!path.size)
        return 0;
    return string_pool_add_sized(&builder->strings, (const char *)path.data + skip,
                                 path.size - skip);
}

/* False when the table is empty or damaged. */
static bool survey_table(struct dump *dump, struct line_table *table,
                         const struct jitdump_record *load)
{
    jitdump_lines_attach(&table->lines, load);
    struct jitdump_lines lines = table->lines;
    uint64_t lowest = UINT64_MAX, highest = 0;
    while (jitdump_next_line(&lines)) {
        if (lowest > highest)
            table->first_path = add_path(dump->builder, lines.line.path);
        lowest = MIN_OF(lowest, lines.line.address);
        highest = MAX_OF(highest, lines.line.address);
    }
    note_damage(dump, table->offset, lines.in.failure);
    if (lines.in.failure || lowest > highest)
        return false;
    dump->cannot_be_biased |= lowest < load->address + JITDUMP_LINE_BIAS;
    dump->looks_biased |= dump->file.from_v8 || lowest == load->address + JITDUMP_LINE_BIAS ||
                          highest > load->address + load->size;
    return true;
}

static uint32_t add_code(struct dump *dump, const struct jitdump_record *record)
{
    struct code code = {record->address, record->index,
                        string_pool_add(&dump->builder->strings, record->name),
                        map_get(&dump->waiting_tables, record->address, 0), record->data.data};
    if (code.table != MAP_NONE) {
        map_remove(&dump->waiting_tables, record->address, 0);
        if (!survey_table(dump, &dump->tables.items[code.table], record))
            code.table = MAP_NONE;
    }
    vector_push(&dump->codes, code);
    return dump->codes.count - 1;
}

static uint32_t find_code(struct dump *dump, uint64_t index)
{
    for (; dump->indexed < dump->codes.count; dump->indexed++)
        *map_at(&dump->by_index, dump->codes.items[dump->indexed].index, 0) = dump->indexed;
    return map_get(&dump->by_index, index, 0);
}

static void take_record(struct dump *dump, const struct jitdump_record *record)
{
    if (record->damage) {
        note_damage(dump, record->offset, record->damage);
    } else if (record->kind == JITDUMP_LINES) {
        *map_at(&dump->waiting_tables, record->address, 0) = dump->tables.count;
        vector_push(&dump->tables,
                    (struct line_table){jitdump_lines_open(&dump->file, record), record->offset});
    } else if (record->kind != JITDUMP_OTHER) {
        bool is_move = record->kind == JITDUMP_MOVE;
        uint32_t code = is_move ? find_code(dump, record->index) : add_code(dump, record);
        if (record->size)
            vector_push(&dump->events, (struct jitdump_event){.time = record->time / 1000,
                                                              .address = record->address,
                                                              .old_address = record->old_address,
                                                              .offset = record->offset,
                                                              .end = dump->file.in.at,
                                                              .size = record->size,
                                                              .pid = record->pid,
                                                              .code = code,
                                                              .is_move = is_move});
    }
}

static void read_records(struct dump *dump)
{
    size_t end = dump->file.in.at;
    for (struct jitdump_record record; jitdump_next(&dump->file, &record); end = dump->file.in.at)
        take_record(dump, &record);
    dump->is_cut = dump->file.in.failure;
    if (dump->is_cut && !dump->request->findings)
        syms_builder_warn(dump->builder,
                          "%s: the record at byte %zu is cut or damaged, so code from there on has "
                          "no names",
                          dump->request->path, end);
}

/*
 * The index says what moves, since a collector that compacts may report other code at the old
 * address first. The address serves for writers that keep no indexes.
 */
static uint32_t take_away(struct dump *dump, const struct jitdump_event *move, uint64_t time)
{
    struct jit_stay *old = jit_timeline_at(&dump->timeline, move->old_address);
    const struct code *codes = dump->codes.items;
    if (!old || old->start != move->old_address || old->kind == JIT_STAY_REMNANT ||
        (move->code != MAP_NONE && codes[move->code].index != codes[old->code].index))
        return move->code;
    /* Without times, a sample at the old address is still best named after this code. */
    if (dump->timed)
        jit_timeline_end(&dump->timeline, old, time);
    return old->code;
}

static void place(struct dump *dump, const struct jitdump_event *event, uint32_t code,
                  uint64_t time)
{
    struct jit_stay stay = {event->address, event->address + event->size, .code = code,
                            .kind = event->is_move ? JIT_STAY_MOVED : JIT_STAY_LOADED,
                            .name = dump->codes.items[code].name};
    if (dump->stepped) {
        jit_place_by_step(dump->request, &dump->timeline, stay, event->end, event->until);
        return;
    }
    jit_note_claim(dump->request, stay.start, stay.end, time);
    jit_timeline_place(&dump->timeline, stay.start, stay.end, time, code, stay.kind);
}

/* By time, since threads may write their records out of order. */
static void replay(struct dump *dump)
{
    AUTO_VECTOR span_vector order = {0};
    for (size_t i = 0; i < dump->events.count; i++)
        spans_add(&order, dump->timed ? dump->events.items[i].time : 0, UINT64_MAX, i);
    spans_sort(&order);
    vector_each (turn, &order) {
        const struct jitdump_event *event = &dump->events.items[turn->rank];
        uint32_t code = event->is_move ? take_away(dump, event, turn->start) : event->code;
        if (code == MAP_NONE)
            note_damage(dump, event->offset, "it moves code that was never loaded");
        else
            place(dump, event, code, turn->start);
    }
    vector_free(&dump->events);
    if (dump->damaged)
        syms_builder_warn(dump->builder, "%s: %zu record%s cannot be used; at byte %zu: %s",
                          dump->request->path, dump->damaged, dump->damaged == 1 ? "" : "s",
                          dump->first_damage_at, dump->first_damage);
}

static void add_lines(struct dump *dump, const struct jit_stay *stay,
                      const struct syms_function_row *function)
{
    struct syms_builder *builder = dump->builder;
    const struct code *code = &dump->codes.items[stay->code];
    const struct line_table *table = &dump->tables.items[code->table];
    uint64_t bias = dump->looks_biased && !dump->cannot_be_biased ? JITDUMP_LINE_BIAS : 0;
    AUTO_VECTOR span_vector starts = {0};
    AUTO_VECTOR VECTOR(struct jitdump_line) lines = {0};
    struct jitdump_lines reader = table->lines;
    vector_reserve(&lines, reader.left);
    while (jitdump_next_line(&reader)) {
        spans_add(&starts, reader.line.address - bias - code->address, function->size, lines.count);
        vector_push(&lines, reader.line);
    }
    spans_sort(&starts);

    vector_push(&builder->scopes, (struct syms_scope_row){0, function->name, function->path});
    vector_push(&builder->intervals, stay->when);
    for (size_t i = 0; i < starts.count; i++) {
        uint64_t start = starts.items[i].start;
        uint64_t end = i + 1 < starts.count ? starts.items[i + 1].start : function->size;
        struct jitdump_line line = lines.items[starts.items[i].rank];
        if (start < end)
            vector_push(&builder->lines,
                        (struct syms_line_row){stay->start + start, end - start,
                                               add_path(builder, line.path), line.line,
                                               builder->scopes.count, builder->intervals.count});
    }
}

static bool is_touched(const struct dump *dump, const struct jit_stay *stay)
{
    size_t below_end =
        u64_count_at_most(dump->addresses.items, dump->addresses.count, stay->end - 1);
    return dump->request->full ||
           (below_end && dump->addresses.items[below_end - 1] >= stay->start);
}

static void add_details(struct dump *dump, const struct jit_stay *stay,
                        const struct syms_function_row *function)
{
    const struct code *code = &dump->codes.items[stay->code];
    uint32_t details = SYMS_DETAIL_LINES;
    if (code->table != MAP_NONE) {
        uint64_t count = dump->tables.items[code->table].lines.left;
        if (count <= dump->lines_left)
            add_lines(dump, stay, function);
        else
            syms_builder_warn(dump->builder, "%s: code moves so often that some of it has no lines",
                              dump->request->path);
        dump->lines_left -= MIN_OF(count, dump->lines_left);
    }
    /* A move changes the code's relative jumps, so the bytes are right only where it was loaded. */
    if (code->bytes && stay->kind == JIT_STAY_LOADED && !dump->request->no_code) {
        syms_builder_add_code(dump->builder, stay->start,
                              (struct bytes){code->bytes, function->size}, 0, stay->when);
        details |= SYMS_DETAIL_CODE;
    }
    vector_push(&dump->builder->covers,
                (struct syms_cover_row){stay->start, function->size, details});
}

static void add_stay(struct dump *dump, const struct jit_stay *stay)
{
    const struct code *code = &dump->codes.items[stay->code];
    struct syms_function_row function = {
        .start = stay->start,
        .size = stay->end - stay->start,
        .name = code->name,
        .flags = stay->replaced && !dump->timed ? SYMS_FUNCTION_AMBIGUOUS : 0,
        .when = stay->when,
    };
    if (code->table != MAP_NONE)
        function.path = dump->tables.items[code->table].first_path;
    vector_push(&dump->builder->functions, function);
    if (stay->kind != JIT_STAY_REMNANT && is_touched(dump, stay))
        add_details(dump, stay, &function);
}

struct error *jit_read_jitdump(const struct jit_request *request, struct syms_builder *builder)
{
    CLEANUP(dump_free) struct dump dump = {request, builder, .lines_left = request->contents.size};
    TRY(jitdump_open(request->contents, &dump.file));
    read_records(&dump);
    const char *problem = jitdump_settle_times(request, &dump.file, &dump.events);
    dump.stepped = problem && jit_has_steps(request);
    if (dump.is_cut && !problem)
        jit_note_cut(request, jitdump_latest(&dump.events) + 1);
    else if (dump.is_cut && dump.stepped)
        jit_note_cut(request, vector_last(request->steps)->when.after);
    if (problem && !dump.stepped)
        syms_builder_warn(
            builder,
            "%s: the jitdump's clock cannot be matched with the trace's (%s), so load "
            "order decides: each address is named after the last code there",
            request->path, problem);
    dump.timed = !problem;
    replay(&dump);

    for (size_t i = 0; i < request->address_count; i++)
        vector_push(&dump.addresses, request->addresses[i]);
    u64_vector_sort_unique(&dump.addresses);
    vector_reserve(&builder->functions, dump.timeline.stays.count);
    vector_each (stay, &dump.timeline.stays)
        if (jit_limit_stay(request, *stay))
            add_stay(&dump, *stay);
    if (!dump.tables.count)
        builder->header.lines_problem = "the jitdump has no lines";
    if (!builder->header.module.machine && dump.file.machine <= UINT16_MAX) {
        builder->header.module.machine = dump.file.machine;
        builder->header.module.big_endian = dump.file.in.big_endian;
    }
    return NULL;
}
