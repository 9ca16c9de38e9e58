/* Questions to a stack of layers: the best layer with an answer gives it. */
#include "formats/syms/layer.h"

static struct syms_function function_in(const struct syms_stack_entry *entry,
                                        const struct range_row *row)
{
    struct syms_function function = layer_function(entry->layer, row);
    function.start -= entry->shift;
    function.end -= entry->shift;
    function.owner -= function.owner ? entry->shift : 0;
    return function;
}

bool syms_find_function(const struct syms_stack *stack, uint64_t address, uint64_t time,
                        struct syms_function *function)
{
    bool found = false;
    vector_each (entry, &stack->layers) {
        struct range_row row;
        if (!layer_find_range(entry->layer, BLOCK_FUNCTIONS, address + entry->shift, time, &row))
            continue;
        struct syms_function candidate = function_in(entry, &row);
        if (!found || candidate.name)
            *function = candidate;
        found = true;
        if (candidate.name)
            break;
    }
    return found;
}

void syms_find_mentions(const struct syms_stack *stack, uint64_t address, enum syms_mention kind,
                        string_vector *names)
{
    vector_each (entry, &stack->layers) {
        struct range_row row;
        uint64_t key = address + entry->shift;
        if (!layer_find_range(entry->layer, BLOCK_FUNCTIONS, key, SYMS_LATEST, &row) ||
            !range_field(&row, FUNCTION_NAME))
            continue;
        const struct block *block = row.block;
        size_t i =
            key ? u64_count_at_most(block->mentions.address, block->mentions.count, key - 1) : 0;
        for (; i < block->mentions.count && block->mentions.address[i] == key; i++) {
            const char *name = layer_string(entry->layer, block->mentions.name[i]);
            if (name && block->mentions.kind[i] == kind)
                vector_push(names, name);
        }
        return;
    }
}

void syms_each_function(const struct syms_stack *stack,
                        void (*visit)(void *context, const struct syms_function *function),
                        void *context)
{
    vector_each (entry, &stack->layers) {
        const struct block_list *list = &entry->layer->blocks[BLOCK_FUNCTIONS];
        for (struct block *block = list->items; block < list->items + list->count; block++) {
            if (!block_load(entry->layer, BLOCK_FUNCTIONS, block))
                continue;
            for (size_t i = 0; i < block->count; i++) {
                struct range_row row = range_row_at(block, i);
                struct syms_function function = function_in(entry, &row);
                visit(context, &function);
            }
        }
    }
}

uint64_t syms_next_change(const struct syms_stack *stack, uint64_t address, uint64_t time)
{
    uint64_t change = UINT64_MAX;
    vector_each (entry, &stack->layers) {
        struct range_row row;
        if (layer_find_range(entry->layer, BLOCK_FUNCTIONS, address + entry->shift, time, &row) &&
            row.when.until > time)
            change = MIN_OF(change, row.when.until);
        change =
            layer_next_start(entry->layer, BLOCK_FUNCTIONS, address + entry->shift, time, change);
    }
    return change;
}

static const struct syms_stack_entry *find_range(const struct syms_stack *stack,
                                                 enum block_kind kind, uint64_t address,
                                                 uint64_t time, struct range_row *row)
{
    vector_each (entry, &stack->layers)
        if (layer_find_range(entry->layer, kind, address + entry->shift, time, row))
            return entry;
    return NULL;
}

bool syms_find_lines(const struct syms_stack *stack, uint64_t address, uint64_t time,
                     struct syms_lines *lines)
{
    struct range_row row;
    const struct syms_stack_entry *entry = find_range(stack, BLOCK_LINES, address, time, &row);
    lines->frames.count = 0;
    if (!entry)
        return false;
    struct syms_layer *layer = entry->layer;
    lines->start = row.start - entry->shift;
    lines->end = row.end - entry->shift;
    lines->from = &layer->header;
    uint32_t path = range_field(&row, LINE_PATH), line = range_field(&row, LINE_NUMBER),
             number = range_field(&row, LINE_SCOPE);
    lines->has_compiler_facts = block_has_compiler_tables(row.block);
    uint32_t discriminator = lines->has_compiler_facts ? range_field(&row, LINE_DISCRIMINATOR) : 0;
    do {
        struct syms_scope_row scope =
            number ? row.block->scopes[number - 1] : (struct syms_scope_row){0};
        struct syms_frame frame = {layer_string(layer, scope.name),
                                   layer_string(layer, scope.path),
                                   NULL,
                                   line,
                                   discriminator,
                                   scope.line};
        frame.path = path == scope.path ? frame.decl_path : layer_string(layer, path);
        vector_push(&lines->frames, frame);
        path = scope.call_path;
        line = scope.call_line;
        discriminator = scope.call_discriminator;
        lines->producer = layer_string(layer, scope.producer);
        number = scope.parent;
    } while (number && lines->frames.count < SYMS_INLINE_DEPTH_MAX);
    return true;
}

bool syms_find_code(const struct syms_stack *stack, uint64_t address, uint64_t time,
                    struct syms_code *code)
{
    struct range_row row;
    const struct syms_stack_entry *entry = find_range(stack, BLOCK_CODE, address, time, &row);
    if (entry)
        *code = (struct syms_code){row.start - entry->shift,
                                   {row.block->code[row.index], (size_t)(row.end - row.start)},
                                   range_field(&row, 0)};
    return entry;
}

size_t syms_read_code(const struct syms_stack *stack, uint64_t address, size_t size, uint64_t time,
                      struct buffer *out)
{
    size_t done = 0;
    for (struct syms_code code;
         done < size && syms_find_code(stack, address + done, time, &code);) {
        size_t skipped = (size_t)(address + done - code.start);
        size_t piece = MIN_OF(size - done, code.bytes.size - skipped);
        buffer_append(out, code.bytes.data + skipped, piece);
        done += piece;
    }
    return done;
}

bool syms_covers(const struct syms_stack *stack, uint64_t address, enum syms_detail detail)
{
    vector_each (entry, &stack->layers) {
        struct syms_layer *layer = entry->layer;
        struct range_row row;
        if (detail == SYMS_DETAIL_CODE && !layer->blocks[BLOCK_CODE].count)
            continue;
        if (layer->header.covers_all & detail ||
            (layer_find_range(layer, BLOCK_COVERS, address + entry->shift, SYMS_LATEST, &row) &&
             range_field(&row, 0) & detail))
            return true;
    }
    return false;
}

bool syms_find_text(const struct syms_stack *stack, const char *path, struct bytes *text,
                    bool *changed)
{
    vector_each (entry, &stack->layers) {
        const struct block_list *list = &entry->layer->blocks[BLOCK_TEXT];
        for (struct block *block = list->items; block < list->items + list->count; block++) {
            const char *own = layer_string(entry->layer, (uint32_t)block->entry.first);
            if (own && !strcmp(own, path) && block_load(entry->layer, BLOCK_TEXT, block)) {
                *text = block->text.text;
                *changed = block->text.changed;
                return true;
            }
        }
    }
    return false;
}

static const uint8_t *checksum_in(struct syms_layer *layer, const char *path)
{
    const struct block_list *list = &layer->blocks[BLOCK_CHECKSUMS];
    for (struct block *block = list->items; block < list->items + list->count; block++) {
        for (size_t i = 0; block_load(layer, BLOCK_CHECKSUMS, block) && i < block->count; i++) {
            const char *own = layer_string(layer, block->checksums[i].path);
            if (own && !strcmp(own, path))
                return block->checksums[i].md5;
        }
    }
    return NULL;
}

bool syms_find_checksum(const struct syms_stack *stack, const char *path,
                        uint8_t md5[SYMS_MD5_SIZE])
{
    vector_each (entry, &stack->layers) {
        const uint8_t *found = checksum_in(entry->layer, path);
        if (found) {
            memcpy(md5, found, SYMS_MD5_SIZE);
            return true;
        }
    }
    return false;
}
