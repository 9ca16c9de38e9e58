/* Indexes the layers of snapshot files, and picks those that answer for a module. */
#include <inttypes.h>
#include <sys/mman.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "formats/syms/layer.h"

enum {
    WARNINGS_MAX = 100,
    SEARCHED_BLOCKS_MAX = 1024
};

/* One pass over one file. */
struct indexing {
    struct syms_set *set;
    struct scanner scanner;
    struct syms_layer *layer;        /* whose blocks are arriving */
    VECTOR(struct block *) expected; /* its blocks, in the order listed */
    size_t next_expected, arrived;
    bool open; /* a header has come, and its DONE has not */
};

struct syms_set *syms_set_new(void)
{
    return must_calloc(1, sizeof(struct syms_set));
}

void syms_set_free(struct syms_set *set)
{
    if (!set)
        return;
    vector_each (file, &set->mapped)
        munmap((void *)file->data, file->size);
    vector_each (file, &set->allocated)
        free(*file);
    vector_free(&set->mapped);
    vector_free(&set->allocated);
    vector_free(&set->layers);
    vector_free(&set->column);
    map_free(&set->alike);
    arena_free(&set->arena);
    string_pool_free(&set->warnings);
    unpacker_free(&set->unpacker);
    buffer_free(&set->payload);
    free(set);
}

size_t syms_set_layer_count(const struct syms_set *set)
{
    return set->layers.count;
}

struct syms_layer *syms_set_layer(const struct syms_set *set, size_t index)
{
    return set->layers.items[index];
}

const string_vector *syms_set_warnings(const struct syms_set *set)
{
    return &set->warnings.strings;
}

void syms_set_warn(struct syms_set *set, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    string_pool_add(&set->warnings, set->warnings.strings.count < WARNINGS_MAX
                                        ? text
                                        : "the snapshots have more damage than is listed");
}

/* Identities that match share this key. A sliding layer is found by its build id instead. */
static uint64_t alike_key(const struct identity *identity, bool sliding)
{
    if (identity->tag == IDENTITY_KERNEL && !sliding)
        return identity->load_address;
    return hash_bytes(identity->bytes, identity->size, identity->tag);
}

static bool slides(const struct syms_header *header)
{
    const struct identity *identity = &header->module.identity;
    return header->flags & SYMS_LAYER_SLIDES && identity->tag == IDENTITY_KERNEL && identity->size;
}

static void add_layer(struct syms_set *set, struct syms_layer *layer)
{
    bool sliding = slides(&layer->header);
    uint32_t *newest =
        map_at(&set->alike, alike_key(&layer->header.module.identity, sliding), sliding);
    layer->next_alike = *newest;
    *newest = (uint32_t)set->layers.count;
    vector_push(&set->layers, layer);
}

static struct error *list_blocks(struct indexing *indexing, struct syms_layer *layer,
                                 const block_entry_vector *entries)
{
    struct arena *arena = &indexing->set->arena;
    size_t counts[BLOCK_KINDS + 1] = {0};
    vector_each (entry, entries)
        counts[block_kind_of(entry->type)]++;
    for (size_t kind = 0; kind < BLOCK_KINDS; kind++) {
        layer->blocks[kind].items = arena_alloc(arena, counts[kind], sizeof(struct block));
        layer->blocks[kind].first = arena_alloc(arena, counts[kind], sizeof(uint64_t));
    }
    vector_each (entry, entries) {
        enum block_kind kind = block_kind_of(entry->type);
        if (kind == BLOCK_KINDS)
            continue;
        struct block_list *list = &layer->blocks[kind];
        struct block *block = &list->items[list->count];
        if (list->count && entry->first < block[-1].entry.first)
            return error_new("its blocks are out of order");
        block->entry = *entry;
        block->reach = MAX_OF(entry->last, list->count ? block[-1].reach : 0);
        list->first[list->count++] = entry->first;
        vector_push(&indexing->expected, block);
    }
    return NULL;
}

static struct error *open_layer(struct indexing *indexing, const struct chunk *chunk)
{
    struct syms_set *set = indexing->set;
    TRY(chunk_unpack(&set->unpacker, chunk, &set->payload));
    struct syms_layer *layer = arena_alloc(&set->arena, 1, sizeof *layer);
    *layer = (struct syms_layer){.set = set, .file = indexing->scanner.name, .head = *chunk};
    AUTO_VECTOR block_entry_vector entries = {0};
    struct cursor in = cursor_over(buffer_bytes(&set->payload));
    layer->digest = layer_head_decode(&in, &set->arena, &layer->header, &entries);
    TRY(cursor_error(&in));
    TRY(list_blocks(indexing, layer, &entries));
    add_layer(set, layer);
    indexing->layer = layer;
    return NULL;
}

static void close_layer(struct indexing *indexing)
{
    if (indexing->layer && indexing->arrived < indexing->expected.count)
        syms_set_warn(indexing->set,
                      "%s: some names or details of %s are missing; run gensyms again",
                      indexing->scanner.name, indexing->layer->header.module.path);
    indexing->layer = NULL;
    indexing->expected.count = indexing->next_expected = indexing->arrived = 0;
}

/* After damage the chunk may be a later block, or one of a layer whose head was lost. */
static void attach_block(struct indexing *indexing, const struct chunk *chunk)
{
    size_t end = MIN_OF(indexing->expected.count, indexing->next_expected + SEARCHED_BLOCKS_MAX);
    for (size_t i = indexing->next_expected; indexing->layer && i < end; i++) {
        struct block *block = indexing->expected.items[i];
        if (block->entry.type != chunk->type || block->entry.checksum != chunk->checksum)
            continue;
        block->chunk = *chunk;
        block->state = BLOCK_STORED;
        indexing->next_expected = i + 1;
        indexing->arrived++;
        return;
    }
}

static void warn_damage(struct indexing *indexing, const struct chunk *chunk, const char *cause)
{
    syms_set_warn(indexing->set, "%s: damaged chunk at offset %" PRIu64 "%s%s; run gensyms again",
                  indexing->scanner.name, chunk->offset, cause ? ": " : "", cause ? cause : "");
}

static struct error *index_chunk(struct indexing *indexing, const struct chunk *chunk)
{
    if (block_kind_of(chunk->type) != BLOCK_KINDS) {
        attach_block(indexing, chunk);
    } else if (chunk->type == SYMS_CHUNK_LAYER) {
        close_layer(indexing);
        AUTO(error) struct error *damage = open_layer(indexing, chunk);
        if (damage)
            warn_damage(indexing, chunk, damage->message);
    } else if (chunk->type == SYMS_CHUNK_DONE) {
        indexing->open = false;
    } else {
        return scanner_refuse_unknown(&indexing->scanner, chunk);
    }
    return NULL;
}

static struct error *index_file(struct indexing *indexing)
{
    for (enum scan_result result = SCAN_HEADER; result != SCAN_END;) {
        struct chunk chunk;
        TRY(scanner_next(&indexing->scanner, &result, &chunk));
        if (result == SCAN_CHUNK) {
            TRY(index_chunk(indexing, &chunk));
        } else if (result == SCAN_DAMAGE) {
            warn_damage(indexing, &chunk, NULL);
        } else {
            if (indexing->open || result == SCAN_CUT)
                syms_set_warn(indexing->set,
                              "%s: the file is cut short at offset %" PRIu64 "; run gensyms again",
                              indexing->scanner.name, chunk.offset);
            close_layer(indexing);
            indexing->open = result == SCAN_HEADER;
        }
    }
    return NULL;
}

/* Snapshots are replaced by renaming, never rewritten, so a mapped one does not change. */
static struct error *hold_file(struct syms_set *set, int fd, struct bytes *file)
{
    struct stat status;
    if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size > 0 &&
        (uint64_t)status.st_size < SIZE_MAX / 2) {
        void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (data != MAP_FAILED) {
            *file = (struct bytes){data, (size_t)status.st_size};
            vector_push(&set->mapped, *file);
            return NULL;
        }
    }
    AUTO_BUFFER struct buffer contents = {0};
    TRY(input_read_all(fd, SIZE_MAX / 2, &contents));
    *file = buffer_bytes(&contents);
    vector_push(&set->allocated, TAKE(contents.data));
    return NULL;
}

struct error *syms_set_add(struct syms_set *set, int fd, const char *name)
{
    struct bytes file = {0};
    TRY(error_wrap(hold_file(set, fd, &file), "%s", name));
    struct indexing indexing = {
        .set = set,
        .scanner = scanner_over_memory(file, arena_string(&set->arena, name), CONTAINER_SYMS)};
    struct error *error = index_file(&indexing);
    vector_free(&indexing.expected);
    return error;
}

/* The ranking of docs/syms-format.md. */
static int compare_entries(const void *left, const void *right)
{
    const struct syms_stack_entry *first = left, *second = right;
    const struct syms_layer *a = first->layer, *b = second->layer;
    int order =
        COMPARE(a->header.flags & SYMS_LAYER_UNVERIFIED, b->header.flags & SYMS_LAYER_UNVERIFIED);
    if (!order)
        order = COMPARE(b->header.source, a->header.source);
    if (!order)
        order = COMPARE(first->other_symbols, second->other_symbols);
    if (!order)
        order = COMPARE(b->header.created, a->header.created);
    return order ? order : COMPARE(b->digest, a->digest);
}

static void gather(struct syms_set *set, const struct identity *identity, bool sliding,
                   struct syms_stack *stack)
{
    for (uint32_t i = map_get(&set->alike, alike_key(identity, sliding), sliding); i != MAP_NONE;) {
        struct syms_layer *layer = set->layers.items[i];
        const struct identity *own = &layer->header.module.identity;
        bool other_symbols = own->tag == IDENTITY_BUILD_ID && identity->symbols_digest &&
                             own->symbols_digest != identity->symbols_digest;
        if (identity_matches(own, identity))
            vector_push(&stack->layers, (struct syms_stack_entry){layer, 0, other_symbols});
        else if (sliding && identity->load_address && identity_same_code(own, identity))
            vector_push(&stack->layers, (struct syms_stack_entry){
                                            layer, own->load_address - identity->load_address});
        i = layer->next_alike;
    }
}

void syms_stack_open(struct syms_set *set, const struct identity *identity,
                     struct syms_stack *stack)
{
    *stack = (struct syms_stack){0};
    gather(set, identity, false, stack);
    if (identity->tag == IDENTITY_KERNEL)
        gather(set, identity, true, stack);
    vector_sort(&stack->layers, compare_entries);
}

void syms_stack_free(struct syms_stack *stack)
{
    vector_free(&stack->layers);
}
