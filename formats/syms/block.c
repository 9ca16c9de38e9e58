/* Decompresses and checks one block of a layer. */
#include <inttypes.h>

#include "formats/container/column.h"
#include "formats/syms/layer.h"

struct loading {
    struct syms_set *set;
    struct block *block;
    struct cursor in;
    uint64_t strings; /* how many the layer has */
};

static void *allocate(struct loading *loading, size_t count, size_t size)
{
    return arena_alloc(&loading->set->arena, count, size);
}

/* Valid until the next column is read. */
static uint64_t *next_column(struct loading *loading, size_t rows)
{
    column_read(&loading->in, rows, &loading->set->column);
    return loading->set->column.items;
}

/* Reads a column into every `stride`th word from `out` on. A value above `max` is a failure. */
static void read_words(struct loading *loading, size_t rows, bool deltas, uint64_t max,
                       uint32_t *out, size_t stride)
{
    const uint64_t *values = next_column(loading, rows);
    uint64_t value = 0, highest = 0;
    for (size_t i = 0; i < rows; i++) {
        value = deltas ? value + unzigzag(values[i]) : values[i];
        highest = MAX_OF(highest, value);
        out[i * stride] = (uint32_t)value;
    }
    if (highest > MIN_OF(max, UINT32_MAX))
        cursor_fail(&loading->in, "a value is out of range");
}

static void read_starts(struct loading *loading)
{
    struct block *block = loading->block;
    struct ranges *ranges = &block->ranges;
    const uint64_t *gaps = next_column(loading, block->count);
    uint64_t end = block->entry.first, previous = end;
    bool overlap = false;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t start = ranges->start[i] = end + unzigzag(gaps[i]);
        overlap |= start < end;
        end = start + ranges->size[i];
        if (start < previous || end <= start || end - 1 > block->entry.last)
            cursor_fail(&loading->in, "a range is out of order or out of its block");
        previous = start;
    }
    if (!overlap)
        return;
    ranges->reach = allocate(loading, block->count, sizeof *ranges->reach);
    for (size_t i = 0; i < block->count; i++)
        ranges->reach[i] = MAX_OF(i ? ranges->reach[i - 1] : 0, ranges->start[i] + ranges->size[i]);
}

static void read_times(struct loading *loading, bool until)
{
    struct block *block = loading->block;
    const uint64_t *times = next_column(loading, block->count);
    for (size_t i = 0; i < block->count; i++) {
        if (!times[i])
            continue;
        if (!block->ranges.when)
            block->ranges.when = allocate(loading, block->count, sizeof *block->ranges.when);
        *(until ? &block->ranges.when[i].until : &block->ranges.when[i].from) = times[i];
    }
}

static bool field_is_string(enum block_kind kind, unsigned field)
{
    return kind == BLOCK_FUNCTIONS ? field <= FUNCTION_PATH
                                   : kind == BLOCK_LINES && field == LINE_PATH;
}

static void read_ranges(struct loading *loading, enum block_kind kind)
{
    struct ranges *ranges = &loading->block->ranges;
    size_t rows = loading->block->count = table_read_rows(&loading->in);
    ranges->size = allocate(loading, rows, sizeof *ranges->size);
    ranges->start = allocate(loading, rows, sizeof *ranges->start);
    read_words(loading, rows, false, UINT32_MAX, ranges->size, 1);
    read_starts(loading);
    read_times(loading, false);
    read_times(loading, true);
    struct range_shape shape = range_shape_of(kind);
    for (unsigned i = 0; i < shape.fields; i++) {
        ranges->field[i] = allocate(loading, rows, sizeof(uint32_t));
        read_words(loading, rows, shape.deltas >> i & 1,
                   field_is_string(kind, i) ? loading->strings : UINT32_MAX, ranges->field[i], 1);
    }
}

static void read_mentions(struct loading *loading)
{
    struct block *block = loading->block;
    size_t rows = block->mentions.count = table_read_rows(&loading->in);
    uint64_t *addresses = block->mentions.address = allocate(loading, rows, sizeof *addresses);
    const uint64_t *offsets = next_column(loading, rows);
    for (size_t i = 0; i < rows; i++) {
        addresses[i] = block->entry.first + offsets[i];
        if (offsets[i] > block->entry.last - block->entry.first ||
            (i && offsets[i] < offsets[i - 1]))
            cursor_fail(&loading->in, "a mention is out of order or out of its block");
    }
    block->mentions.kind = allocate(loading, rows, sizeof(uint32_t));
    block->mentions.name = allocate(loading, rows, sizeof(uint32_t));
    read_words(loading, rows, false, UINT32_MAX, block->mentions.kind, 1);
    read_words(loading, rows, false, loading->strings, block->mentions.name, 1);
}

static void read_scope_columns(struct loading *loading, unsigned first, unsigned end)
{
    _Static_assert(sizeof(struct syms_scope_row) == SCOPE_COLUMNS * sizeof(uint32_t),
                   "a scope is its columns");
    static const unsigned strings =
        1 << SCOPE_NAME | 1 << SCOPE_PATH | 1 << SCOPE_CALL_PATH | 1 << SCOPE_PRODUCER;
    struct block *block = loading->block;
    for (unsigned i = first; i < end; i++)
        read_words(loading, block->scope_count, false,
                   strings >> i & 1 ? loading->strings : UINT32_MAX, (uint32_t *)block->scopes + i,
                   SCOPE_COLUMNS);
}

static void expect_rows(struct loading *loading, size_t rows)
{
    if (table_read_rows(&loading->in) != rows)
        cursor_fail(&loading->in, "two tables differ in length");
}

static void read_compiler_tables(struct loading *loading)
{
    struct block *block = loading->block;
    uint32_t **discriminators = &block->ranges.field[LINE_DISCRIMINATOR];
    *discriminators = allocate(loading, block->count + 1, sizeof(uint32_t));
    expect_rows(loading, block->count);
    read_words(loading, block->count, false, UINT32_MAX, *discriminators, 1);
    expect_rows(loading, block->scope_count);
    read_scope_columns(loading, SCOPE_LINE, SCOPE_COLUMNS);
}

static void read_scopes(struct loading *loading)
{
    struct block *block = loading->block;
    size_t rows = block->scope_count = table_read_rows(&loading->in);
    block->scopes = allocate(loading, rows + 1, sizeof *block->scopes);
    read_scope_columns(loading, SCOPE_PARENT, SCOPE_LINE);
    if (cursor_left(&loading->in))
        read_compiler_tables(loading);
    bool dangling = false;
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t *parent = &block->scopes[i].parent;
        dangling |= *parent > i;
        *parent = *parent ? i + 1 - *parent : 0;
    }
    for (size_t i = 0; i < block->count; i++)
        dangling |= block->ranges.field[LINE_SCOPE][i] > rows;
    if (dangling)
        cursor_fail(&loading->in, "a row refers to a scope that does not exist");
}

/* Moves the cursor onto a copy of its bytes that lasts as long as the set. */
static void keep_payload(struct loading *loading)
{
    loading->in.data = arena_copy(&loading->set->arena, loading->in.data, loading->in.size);
}

static void read_code(struct loading *loading)
{
    struct block *block = loading->block;
    keep_payload(loading);
    block->code = allocate(loading, block->count, sizeof *block->code);
    for (size_t i = 0; i < block->count; i++)
        block->code[i] = cursor_bytes(&loading->in, block->ranges.size[i]).data;
}

static void read_strings(struct loading *loading)
{
    struct block *block = loading->block;
    uint64_t extent = block->entry.last - block->entry.first;
    if (extent >= loading->in.size) {
        cursor_fail(&loading->in, "strings are missing");
        return;
    }
    keep_payload(loading);
    block->count = (size_t)extent + 1;
    block->strings = allocate(loading, block->count, sizeof *block->strings);
    for (size_t i = 0; i < block->count; i++)
        block->strings[i] = cursor_string(&loading->in);
}

static void read_checksums(struct loading *loading)
{
    struct block *block = loading->block;
    block->count = cursor_count(&loading->in, loading->in.size / SYMS_MD5_SIZE);
    block->checksums = allocate(loading, block->count, sizeof *block->checksums);
    for (size_t i = 0; i < block->count; i++) {
        block->checksums[i].path = (uint32_t)cursor_uvar_max(&loading->in, loading->strings);
        cursor_copy(&loading->in, block->checksums[i].md5, SYMS_MD5_SIZE);
    }
}

static void read_text(struct loading *loading)
{
    struct block *block = loading->block;
    keep_payload(loading);
    block->text.path = (uint32_t)block->entry.first;
    block->text.changed = cursor_uvar_max(&loading->in, 1);
    block->text.text = cursor_blob(&loading->in);
}

static struct error *decode(struct syms_layer *layer, enum block_kind kind, struct block *block)
{
    struct syms_set *set = layer->set;
    TRY(chunk_unpack(&set->unpacker, &block->chunk, &set->payload));
    const struct block_list *strings = &layer->blocks[BLOCK_STRINGS];
    struct loading loading = {set, block, cursor_over(buffer_bytes(&set->payload)),
                              strings->count ? strings->items[strings->count - 1].reach : 0};
    if (kind <= BLOCK_COVERS)
        read_ranges(&loading, kind);
    if (kind == BLOCK_FUNCTIONS && cursor_left(&loading.in))
        read_mentions(&loading);
    else if (kind == BLOCK_LINES)
        read_scopes(&loading);
    else if (kind == BLOCK_CODE)
        read_code(&loading);
    else if (kind == BLOCK_STRINGS)
        read_strings(&loading);
    else if (kind == BLOCK_CHECKSUMS)
        read_checksums(&loading);
    else if (kind == BLOCK_TEXT)
        read_text(&loading);
    return cursor_error(&loading.in);
}

bool block_load(struct syms_layer *layer, enum block_kind kind, struct block *block)
{
    if (block->state == BLOCK_STORED) {
        AUTO(error) struct error *damage = decode(layer, kind, block);
        block->state = damage ? BLOCK_DAMAGED : BLOCK_LOADED;
        if (damage)
            syms_set_warn(
                layer->set, "%s: damaged chunk at offset %" PRIu64 ", of %s: %s; run gensyms again",
                layer->file, block->chunk.offset, layer->header.module.path, damage->message);
    }
    return block->state == BLOCK_LOADED;
}

bool syms_set_read_ahead(struct syms_set *set, struct syms_read_ahead *at)
{
    static const enum block_kind kinds[] = {BLOCK_LINES, BLOCK_FUNCTIONS, BLOCK_STRINGS};
    for (; at->layer < set->layers.count; at->layer++, at->kind = 0) {
        struct syms_layer *layer = set->layers.items[at->layer];
        if (layer->header.covers_all || !layer->blocks[BLOCK_COVERS].count)
            continue;
        for (; at->kind < COUNT_OF(kinds); at->kind++, at->block = 0) {
            const struct block_list *list = &layer->blocks[kinds[at->kind]];
            if (at->block == list->count)
                continue;
            struct block *block = &list->items[at->block++];
            if (block->state == BLOCK_STORED &&
                !error_discard(decode(layer, kinds[at->kind], block)))
                block->state = BLOCK_LOADED;
            return true;
        }
    }
    return false;
}
