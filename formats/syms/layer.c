/* Questions to one layer. */
#include "formats/syms/layer.h"

#include "formats/container/packer.h"

const struct syms_header *syms_layer_header(const struct syms_layer *layer)
{
    return &layer->header;
}

uint64_t syms_layer_digest(const struct syms_layer *layer)
{
    return layer->digest;
}

static struct error *copy_chunk(const struct chunk *chunk, struct buffer *out)
{
    TRY(chunk_verify(chunk));
    buffer_append(out, chunk->stored.data - CHUNK_HEADER_SIZE,
                  CHUNK_HEADER_SIZE + chunk->stored.size);
    return NULL;
}

/* Copies every block but those of kind `omit`, and lists them. */
static struct error *copy_blocks(struct syms_layer *layer, enum block_kind omit, struct buffer *out,
                                 block_entry_vector *entries)
{
    for (enum block_kind kind = BLOCK_FUNCTIONS; kind < BLOCK_KINDS; kind++) {
        for (size_t i = 0; kind != omit && i < layer->blocks[kind].count; i++) {
            const struct block *block = &layer->blocks[kind].items[i];
            if (block->state == BLOCK_MISSING || error_discard(copy_chunk(&block->chunk, out)))
                return error_new("%s: the layer for %s is damaged", layer->file,
                                 layer->header.module.path);
            vector_push(entries, block->entry);
        }
    }
    return NULL;
}

bool syms_layer_is_whole(const struct syms_layer *layer)
{
    for (enum block_kind kind = BLOCK_FUNCTIONS; kind < BLOCK_KINDS; kind++) {
        for (size_t i = 0; i < layer->blocks[kind].count; i++) {
            const struct block *block = &layer->blocks[kind].items[i];
            if (block->state == BLOCK_MISSING || error_discard(chunk_verify(&block->chunk)))
                return false;
        }
    }
    return true;
}

struct error *syms_layer_copy(struct syms_layer *layer, struct buffer *out)
{
    AUTO_BUFFER struct buffer blocks = {0};
    AUTO_VECTOR block_entry_vector entries = {0};
    TRY(copy_blocks(layer, BLOCK_KINDS, &blocks, &entries));
    TRY(copy_chunk(&layer->head, out));
    buffer_append(out, blocks.data, blocks.size);
    return NULL;
}

struct error *syms_layer_copy_without_code(struct syms_layer *layer, struct buffer *out)
{
    AUTO_BUFFER struct buffer blocks = {0};
    AUTO_VECTOR block_entry_vector entries = {0};
    TRY(copy_blocks(layer, BLOCK_CODE, &blocks, &entries));
    CLEANUP(packer_free) struct packer packer = {0};
    struct syms_header header = layer->header;
    header.covers_all &= ~(uint32_t)SYMS_DETAIL_CODE;
    layer_head_encode(&header, &entries, &packer.payload);
    packer_pack(&packer, SYMS_CHUNK_LAYER, out);
    buffer_append(out, blocks.data, blocks.size);
    return NULL;
}

const char *layer_string(struct syms_layer *layer, uint32_t number)
{
    const struct block_list *list = &layer->blocks[BLOCK_STRINGS];
    size_t after = number ? u64_count_at_most(list->first, list->count, number) : 0;
    if (!after)
        return NULL;
    struct block *block = &list->items[after - 1];
    if (number > block->entry.last || !block_load(layer, BLOCK_STRINGS, block))
        return NULL;
    const char *text = block->strings[number - block->entry.first];
    return *text ? text : NULL;
}

struct range_row range_row_at(const struct block *block, size_t index)
{
    const struct ranges *ranges = &block->ranges;
    struct range_row row = {block, index, ranges->start[index],
                            ranges->start[index] + ranges->size[index]};
    if (ranges->when)
        row.when = ranges->when[index];
    return row;
}

/* Goes through the rows that hold an address, from the last to the first. */
struct walk {
    struct syms_layer *layer;
    enum block_kind kind;
    uint64_t address;
    uint64_t earliest, latest; /* blocks with no row live in between are passed over */
    size_t blocks_left, rows_left;
    const struct block *block;
};

static struct walk walk_start(struct syms_layer *layer, enum block_kind kind, uint64_t address,
                              uint64_t earliest, uint64_t latest)
{
    const struct block_list *list = &layer->blocks[kind];
    return (struct walk){layer,    kind,   address,
                         earliest, latest, u64_count_at_most(list->first, list->count, address)};
}

static bool overlaps(struct syms_interval when, uint64_t earliest, uint64_t latest)
{
    return when.from <= latest && (!when.until || earliest < when.until);
}

static bool walk_next_block(struct walk *walk)
{
    while (walk->blocks_left) {
        struct block *block = &walk->layer->blocks[walk->kind].items[--walk->blocks_left];
        if (block->reach < walk->address)
            break;
        if (block->entry.last < walk->address ||
            !overlaps(block->entry.when, walk->earliest, walk->latest) ||
            !block_load(walk->layer, walk->kind, block))
            continue;
        walk->block = block;
        walk->rows_left = u64_count_at_most(block->ranges.start, block->count, walk->address);
        return true;
    }
    return false;
}

static bool walk_next(struct walk *walk, struct range_row *row)
{
    do {
        while (walk->rows_left) {
            *row = range_row_at(walk->block, --walk->rows_left);
            const uint64_t *reach = walk->block->ranges.reach;
            if (!reach || reach[row->index] <= walk->address)
                walk->rows_left = 0;
            if (row->end > walk->address)
                return true;
        }
    } while (walk_next_block(walk));
    return false;
}

bool layer_find_range(struct syms_layer *layer, enum block_kind kind, uint64_t address,
                      uint64_t time, struct range_row *row)
{
    bool found = false;
    struct walk walk = walk_start(layer, kind, address, time == SYMS_LATEST ? 0 : time, time);
    for (struct range_row next; walk_next(&walk, &next);) {
        if (overlaps(next.when, time, time)) {
            *row = next;
            return true;
        }
        /* Code that was there last may be gone by the end. */
        if (time == SYMS_LATEST && (!found || next.when.until > row->when.until)) {
            *row = next;
            walk.earliest = next.when.until;
            found = true;
        }
    }
    return found;
}

uint64_t layer_next_start(struct syms_layer *layer, enum block_kind kind, uint64_t address,
                          uint64_t time, uint64_t limit)
{
    struct walk walk = walk_start(layer, kind, address, time, limit);
    for (struct range_row row; walk_next(&walk, &row);)
        if (row.when.from > time && row.when.from < walk.latest)
            walk.latest = row.when.from;
    return walk.latest;
}

struct syms_function layer_function(struct syms_layer *layer, const struct range_row *row)
{
    uint32_t owner = range_field(row, FUNCTION_OWNER);
    return (struct syms_function){
        .start = row->start,
        .end = row->end,
        .name = layer_string(layer, range_field(row, FUNCTION_NAME)),
        .path = layer_string(layer, range_field(row, FUNCTION_PATH)),
        .flags = range_field(row, FUNCTION_FLAGS),
        .owner = owner ? row->start + unzigzag(owner - 1) : 0,
        .when = row->when,
        .from = &layer->header,
    };
}
