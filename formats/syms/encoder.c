/* The half of builder.h that turns a builder into chunks. */
#include "formats/syms/builder.h"

#include "formats/container/column.h"
#include "formats/syms/layout.h"

/* Small enough that a view decompresses little that it does not need. */
enum {
    BLOCK_ROWS = 4096,
    BLOCK_SCOPES = 16384,
    BLOCK_CODE_BYTES = 128 << 10,
    BLOCK_STRING_BYTES = 64 << 10,
};

struct encoder {
    const struct syms_builder *builder;
    struct packer packer;
    struct buffer blocks;
    block_entry_vector entries;

    /* Strings are numbered as they are first used, which keeps a block's strings together. */
    uint32_t *string_numbers;
    string_vector strings;

    /* The range block being filled. */
    enum block_kind kind;
    struct block_entry entry;
    struct column columns[RANGE_COLUMNS + RANGE_FIELDS_MAX], scope_columns[SCOPE_COLUMNS];
    struct column mention_columns[MENTION_COLUMNS];
    uint64_t previous_end;
    uint32_t previous_fields[RANGE_FIELDS_MAX];
    uint32_t *scope_numbers; /* by builder's scope: its number in this block, or 0 */
    u32_vector numbered_scopes, chain;
    struct buffer code;
};

static void encoder_free(struct encoder *encoder)
{
    packer_free(&encoder->packer);
    buffer_free(&encoder->blocks);
    vector_free(&encoder->entries);
    free(encoder->string_numbers);
    vector_free(&encoder->strings);
    for (size_t i = 0; i < COUNT_OF(encoder->columns); i++)
        column_free(&encoder->columns[i]);
    for (size_t i = 0; i < COUNT_OF(encoder->scope_columns); i++)
        column_free(&encoder->scope_columns[i]);
    for (size_t i = 0; i < COUNT_OF(encoder->mention_columns); i++)
        column_free(&encoder->mention_columns[i]);
    free(encoder->scope_numbers);
    vector_free(&encoder->numbered_scopes);
    vector_free(&encoder->chain);
    buffer_free(&encoder->code);
}

static uint32_t use_string(struct encoder *encoder, uint32_t pooled)
{
    if (pooled && !encoder->string_numbers[pooled]) {
        vector_push(&encoder->strings, string_pool_get(&encoder->builder->strings, pooled));
        encoder->string_numbers[pooled] = (uint32_t)encoder->strings.count;
    }
    return encoder->string_numbers[pooled];
}

static void pack_block(struct encoder *encoder, enum block_kind kind, struct block_entry entry)
{
    entry.type = block_type_of(kind);
    entry.checksum = packer_pack(&encoder->packer, entry.type, &encoder->blocks);
    vector_push(&encoder->entries, entry);
}

static void close_range_block(struct encoder *encoder)
{
    if (!encoder->columns->count)
        return;
    table_write(&encoder->packer, encoder->columns,
                RANGE_COLUMNS + range_shape_of(encoder->kind).fields, 0);
    if (encoder->mention_columns->count)
        table_write(&encoder->packer, encoder->mention_columns, MENTION_COLUMNS, 0);
    if (encoder->kind == BLOCK_LINES) {
        struct column *scopes = encoder->scope_columns;
        table_write(&encoder->packer, scopes, SCOPE_LINE, 0);
        table_write(&encoder->packer, encoder->columns + RANGE_COLUMNS + LINE_DISCRIMINATOR, 1, 0);
        table_write(&encoder->packer, scopes + SCOPE_LINE, SCOPE_COLUMNS - SCOPE_LINE, 0);
    }
    buffer_append(&encoder->packer.payload, encoder->code.data, encoder->code.size);
    pack_block(encoder, encoder->kind, encoder->entry);
    vector_each (scope, &encoder->numbered_scopes)
        encoder->scope_numbers[*scope] = 0;
    encoder->numbered_scopes.count = encoder->code.size = 0;
}

/* Starts a row, whose fields come next. False for one that holds no address. */
static bool begin_range(struct encoder *encoder, enum block_kind kind, uint64_t start,
                        uint32_t size, struct syms_interval when)
{
    if (!size || size > UINT64_MAX - start)
        return false;
    if (kind != encoder->kind || encoder->columns->count >= BLOCK_ROWS ||
        encoder->numbered_scopes.count >= BLOCK_SCOPES || encoder->code.size >= BLOCK_CODE_BYTES)
        close_range_block(encoder);
    struct block_entry *entry = &encoder->entry;
    if (!encoder->columns->count) {
        encoder->kind = kind;
        *entry = (struct block_entry){.first = start, .when = when};
        encoder->previous_end = start;
        memset(encoder->previous_fields, 0, sizeof encoder->previous_fields);
    }
    entry->last = MAX_OF(entry->last, start + size - 1);
    entry->when.from = MIN_OF(entry->when.from, when.from);
    entry->when.until = entry->when.until && when.until ? MAX_OF(entry->when.until, when.until) : 0;
    column_add(&encoder->columns[RANGE_SIZE], size);
    column_add(&encoder->columns[RANGE_START], zigzag(start - encoder->previous_end));
    column_add(&encoder->columns[RANGE_FROM], when.from);
    column_add(&encoder->columns[RANGE_UNTIL], when.until);
    encoder->previous_end = start + size;
    return true;
}

static void add_field(struct encoder *encoder, unsigned field, uint32_t value)
{
    uint64_t stored = value;
    if (range_shape_of(encoder->kind).deltas >> field & 1)
        stored = zigzag(stored - encoder->previous_fields[field]);
    encoder->previous_fields[field] = value;
    column_add(&encoder->columns[RANGE_COLUMNS + field], stored);
}

/* Returns the first that lies beyond the function. */
static size_t add_mentions(struct encoder *encoder, const struct syms_function_row *row,
                           size_t next)
{
    const struct syms_builder *builder = encoder->builder;
    for (; next < builder->mentions.count; next++) {
        const struct syms_mention_row *mention = &builder->mentions.items[next];
        if (mention->address >= row->start + row->size)
            break;
        if (mention->address < row->start)
            continue;
        column_add(&encoder->mention_columns[MENTION_ADDRESS],
                   mention->address - encoder->entry.first);
        column_add(&encoder->mention_columns[MENTION_KIND], mention->kind);
        column_add(&encoder->mention_columns[MENTION_NAME], use_string(encoder, mention->name));
    }
    return next;
}

static void encode_functions(struct encoder *encoder)
{
    size_t mention = 0;
    vector_each (row, &encoder->builder->functions) {
        if (!begin_range(encoder, BLOCK_FUNCTIONS, row->start, row->size, row->when))
            continue;
        uint64_t distance = zigzag(row->owner - row->start);
        add_field(encoder, FUNCTION_NAME, use_string(encoder, row->name));
        add_field(encoder, FUNCTION_PATH, use_string(encoder, row->path));
        add_field(encoder, FUNCTION_FLAGS, row->flags);
        add_field(encoder, FUNCTION_OWNER,
                  row->owner && distance < UINT32_MAX ? (uint32_t)distance + 1 : 0);
        mention = add_mentions(encoder, row, mention);
    }
}

/* The scope's number in this block, which first gets those of its parents that it lacks. */
static uint32_t use_scope(struct encoder *encoder, uint32_t scope)
{
    const struct syms_scope_row *rows = encoder->builder->scopes.items;
    uint32_t known = scope;
    for (; known && !encoder->scope_numbers[known] && encoder->chain.count < SYMS_INLINE_DEPTH_MAX;
         known = rows[known - 1].parent)
        vector_push(&encoder->chain, known);
    uint32_t parent = encoder->scope_numbers[known];
    while (encoder->chain.count) {
        uint32_t next = encoder->chain.items[--encoder->chain.count];
        const struct syms_scope_row *row = &rows[next - 1];
        vector_push(&encoder->numbered_scopes, next);
        uint32_t number = encoder->scope_numbers[next] = (uint32_t)encoder->numbered_scopes.count;
        column_add(&encoder->scope_columns[SCOPE_PARENT], parent ? number - parent : 0);
        column_add(&encoder->scope_columns[SCOPE_NAME], use_string(encoder, row->name));
        column_add(&encoder->scope_columns[SCOPE_PATH], use_string(encoder, row->path));
        column_add(&encoder->scope_columns[SCOPE_CALL_PATH], use_string(encoder, row->call_path));
        column_add(&encoder->scope_columns[SCOPE_CALL_LINE], row->call_line);
        column_add(&encoder->scope_columns[SCOPE_LINE], row->line);
        column_add(&encoder->scope_columns[SCOPE_CALL_DISCRIMINATOR], row->call_discriminator);
        column_add(&encoder->scope_columns[SCOPE_PRODUCER], use_string(encoder, row->producer));
        parent = number;
    }
    return parent;
}

static void encode_lines(struct encoder *encoder)
{
    const struct syms_builder *builder = encoder->builder;
    vector_each (row, &builder->lines) {
        struct syms_interval when =
            row->when ? builder->intervals.items[row->when - 1] : (struct syms_interval){0};
        if (!begin_range(encoder, BLOCK_LINES, row->start, row->size, when))
            continue;
        add_field(encoder, LINE_PATH, use_string(encoder, row->path));
        add_field(encoder, LINE_NUMBER, row->line);
        add_field(encoder, LINE_SCOPE, use_scope(encoder, row->scope));
        add_field(encoder, LINE_DISCRIMINATOR, row->discriminator);
    }
}

static void encode_code(struct encoder *encoder)
{
    const struct syms_builder *builder = encoder->builder;
    vector_each (row, &builder->code) {
        if (!begin_range(encoder, BLOCK_CODE, row->start, row->size, row->when))
            continue;
        add_field(encoder, 0, row->flags);
        buffer_append(&encoder->code, builder->code_bytes.data + row->at, row->size);
    }
}

/* A lookup sees one row at an address, so overlapping covers are united, detail by detail. */
static void encode_covers(struct encoder *encoder)
{
    const struct syms_builder *builder = encoder->builder;
    uint64_t at = 0, reach[2] = {0};
    for (size_t i = 0; i <= builder->covers.count; i++) {
        const struct syms_cover_row *row =
            i < builder->covers.count ? &builder->covers.items[i] : NULL;
        uint64_t limit = row ? row->start : UINT64_MAX;
        while (at < limit && at < MAX_OF(reach[0], reach[1])) {
            uint32_t details =
                (at < reach[0] ? SYMS_DETAIL_LINES : 0) | (at < reach[1] ? SYMS_DETAIL_CODE : 0);
            uint64_t end = at < MIN_OF(reach[0], reach[1]) ? MIN_OF(reach[0], reach[1])
                                                           : MAX_OF(reach[0], reach[1]);
            end = MIN_OF(end, limit);
            if (begin_range(encoder, BLOCK_COVERS, at, (uint32_t)(end - at),
                            (struct syms_interval){0}))
                add_field(encoder, 0, details);
            at = end;
        }
        at = limit;
        for (unsigned bit = 0; row && bit < COUNT_OF(reach); bit++)
            if (row->details >> bit & 1)
                reach[bit] = MAX_OF(reach[bit], row->start + row->size);
    }
}

/* Both row types start with their path. */
static int compare_paths(const void *a, const void *b)
{
    return compare_u32(a, b);
}

static void encode_checksums(struct encoder *encoder)
{
    AUTO_VECTOR VECTOR(struct syms_checksum_row) rows = {0};
    vector_each (row, &encoder->builder->checksums) {
        vector_push(&rows, *row);
        vector_last(&rows)->path = use_string(encoder, row->path);
    }
    vector_sort(&rows, compare_paths);
    for (size_t first = 0; first < rows.count; first += BLOCK_ROWS) {
        size_t end = MIN_OF(first + BLOCK_ROWS, rows.count);
        buffer_put_uvar(&encoder->packer.payload, end - first);
        for (size_t i = first; i < end; i++) {
            buffer_put_uvar(&encoder->packer.payload, rows.items[i].path);
            buffer_append(&encoder->packer.payload, rows.items[i].md5, SYMS_MD5_SIZE);
        }
        pack_block(encoder, BLOCK_CHECKSUMS,
                   (struct block_entry){.first = rows.items[first].path,
                                        .last = rows.items[end - 1].path});
    }
}

static void encode_texts(struct encoder *encoder)
{
    AUTO_VECTOR VECTOR(struct syms_text_row) rows = {0};
    vector_each (row, &encoder->builder->texts) {
        vector_push(&rows, *row);
        vector_last(&rows)->path = use_string(encoder, row->path);
    }
    vector_sort(&rows, compare_paths);
    vector_each (row, &rows) {
        buffer_put_uvar(&encoder->packer.payload, row->changed);
        buffer_put_blob(&encoder->packer.payload, row->text.data, row->text.size);
        pack_block(encoder, BLOCK_TEXT,
                   (struct block_entry){.first = row->path, .last = row->path});
    }
}

static void encode_strings(struct encoder *encoder)
{
    for (size_t first = 1, number = 1; number <= encoder->strings.count; number++) {
        buffer_put_string(&encoder->packer.payload, encoder->strings.items[number - 1]);
        if (number < encoder->strings.count && encoder->packer.payload.size < BLOCK_STRING_BYTES)
            continue;
        pack_block(encoder, BLOCK_STRINGS, (struct block_entry){.first = first, .last = number});
        first = number + 1;
    }
}

/* Rows at one address go in order of time, and then from wide to narrow: the last one counts. */
static int compare_functions(const void *left, const void *right)
{
    const struct syms_function_row *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->when.from != b->when.from ? COMPARE(a->when.from, b->when.from)
                                        : COMPARE(b->size, a->size);
}

static int compare_mentions(const void *left, const void *right)
{
    const struct syms_mention_row *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->name, b->name);
}

static int compare_lines(const void *left, const void *right)
{
    const struct syms_line_row *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->when, b->when);
}

static int compare_code(const void *left, const void *right)
{
    const struct syms_code_row *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->when.from, b->when.from);
}

/* Most tables arrive in order, and the largest have millions of rows. */
static void sort_unless_sorted(void *rows, size_t count, size_t size,
                               int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)rows + (i - 1) * size, (char *)rows + i * size) > 0) {
            qsort(rows, count, size, compare);
            return;
        }
    }
}

#define SORT_TABLE(table, compare)                                                                 \
    sort_unless_sorted((table).items, (table).count, sizeof *(table).items, compare)

uint64_t syms_encode_layer(struct syms_builder *builder, struct buffer *out)
{
    SORT_TABLE(builder->functions, compare_functions);
    SORT_TABLE(builder->mentions, compare_mentions);
    SORT_TABLE(builder->lines, compare_lines);
    SORT_TABLE(builder->code, compare_code);
    SORT_TABLE(builder->covers, compare_u64);

    CLEANUP(encoder_free)
    struct encoder encoder = {
        .builder = builder,
        .string_numbers = must_calloc(builder->strings.strings.count + 1, sizeof(uint32_t)),
        .scope_numbers = must_calloc(builder->scopes.count + 1, sizeof(uint32_t)),
    };
    encode_functions(&encoder);
    encode_lines(&encoder);
    encode_code(&encoder);
    encode_covers(&encoder);
    close_range_block(&encoder);
    encode_checksums(&encoder);
    encode_texts(&encoder);
    encode_strings(&encoder);

    struct syms_header header = builder->header;
    header.warnings = builder->warnings.items;
    header.warning_count = builder->warnings.count;
    header.loads = builder->loads.items;
    header.load_count = builder->loads.count;
    uint64_t digest = layer_head_encode(&header, &encoder.entries, &encoder.packer.payload);
    packer_pack(&encoder.packer, SYMS_CHUNK_LAYER, out);
    buffer_append(out, encoder.blocks.data, encoder.blocks.size);
    return digest;
}

void syms_encode_start(struct buffer *out)
{
    container_put_header(CONTAINER_SYMS, out);
}

void syms_encode_end(struct buffer *out)
{
    CLEANUP(packer_free) struct packer packer = {0};
    packer_pack(&packer, SYMS_CHUNK_DONE, out);
}
