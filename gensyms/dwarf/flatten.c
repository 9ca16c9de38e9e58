#include "gensyms/dwarf/flatten.h"

#include "common/base/text.h"
#include "gensyms/dwarf/names.h"

struct flattening {
    struct debug_lines lines;
    struct debug_tree tree;
    struct debug_names names;
    u32_vector node_scopes; /* 0 until a row needs it */
    u32_vector file_paths;  /* the path plus one; likewise */
    struct map scopes, call_places;
    const char *producer; /* or NULL */
    bool keeps_discriminators;
    struct syms_builder *out;
};

static void flattening_free(struct flattening *work)
{
    debug_lines_free(&work->lines);
    debug_tree_free(&work->tree);
    debug_names_free(&work->names);
    vector_free(&work->node_scopes);
    vector_free(&work->file_paths);
    map_free(&work->scopes);
    map_free(&work->call_places);
}

static uint32_t path_of(struct flattening *work, uint32_t file)
{
    if (file >= work->file_paths.count)
        return 0;
    uint32_t *known = &work->file_paths.items[file];
    if (!*known)
        *known = debug_names_path(&work->names, work->names.unit, file) + 1;
    return *known - 1;
}

static uint32_t scope_of(struct flattening *work, uint32_t index)
{
    if (work->node_scopes.items[index])
        return work->node_scopes.items[index];
    const struct debug_node *node = &work->tree.nodes.items[index];
    struct syms_scope_row row = {0};
    if (node->parent != DEBUG_NO_PARENT) {
        row.parent = scope_of(work, node->parent);
        row.call_path = path_of(work, node->call_file);
        row.call_line = node->call_line;
        row.call_discriminator = work->keeps_discriminators ? node->call_discriminator : 0;
    } else if (work->producer) {
        row.producer = string_pool_add(&work->out->strings, work->producer);
    }
    uint32_t function = debug_names_describe(&work->names, node->entry);
    row.name = work->names.descriptions.items[function].name;
    row.path = work->names.descriptions.items[function].path;
    row.line = work->names.descriptions.items[function].line;
    uint32_t call = map_intern(&work->call_places, map_pair(row.call_path, row.call_line),
                               row.call_discriminator, work->call_places.count);
    uint32_t next = work->out->scopes.count + 1;
    uint32_t scope = map_intern(&work->scopes, map_pair(row.parent, function), call, next);
    if (scope == next)
        vector_push(&work->out->scopes, row);
    return work->node_scopes.items[index] = scope;
}

static void add_row(struct syms_builder *out, struct syms_line_row row)
{
    struct syms_line_row *last = out->lines.count ? vector_last(&out->lines) : NULL;
    if (last && last->start + last->size == row.start && last->line == row.line &&
        last->path == row.path && last->scope == row.scope &&
        last->discriminator == row.discriminator && last->size <= UINT32_MAX - row.size)
        last->size += row.size;
    else
        vector_push(&out->lines, row);
}

/* Moves *index on to `address`, and lowers *end to where the answer next changes. */
static const struct span *span_at(const span_vector *flat, size_t *index, uint64_t address,
                                  uint64_t *end)
{
    while (*index < flat->count && flat->items[*index].end <= address)
        ++*index;
    if (*index == flat->count)
        return NULL;
    const struct span *span = &flat->items[*index];
    *end = MIN_OF(*end, span->start <= address ? span->end : span->start);
    return span->start <= address ? span : NULL;
}

static void add_rows(struct flattening *work, const span_vector *wanted)
{
    size_t next_line = 0, next_node = 0;
    vector_each (range, wanted) {
        for (uint64_t at = range->start, end; at < range->end; at = end) {
            end = range->end;
            const struct span *line = span_at(&work->lines.spans, &next_line, at, &end);
            const struct span *node = span_at(&work->tree.spans, &next_node, at, &end);
            if ((!line && !node) || end - at > UINT32_MAX)
                continue;
            struct syms_line_row row = {.start = at, .size = end - at};
            if (line) {
                struct debug_place place = work->lines.places.items[line->rank];
                row.path = path_of(work, place.file);
                row.line = place.line;
                row.discriminator = work->keeps_discriminators ? place.discriminator : 0;
            }
            row.scope = node ? scope_of(work, node->rank) : 0;
            add_row(work->out, row);
        }
    }
}

static void add_subprograms(struct flattening *work, const span_vector *wanted)
{
    vector_each (span, &work->tree.spans) {
        if (work->tree.nodes.items[span->rank].parent != DEBUG_NO_PARENT ||
            span->end - span->start > UINT32_MAX || !spans_overlap(wanted, span->start, span->end))
            continue;
        uint32_t number = scope_of(work, span->rank);
        const struct syms_scope_row *scope = &work->out->scopes.items[number - 1];
        vector_push(&work->out->functions,
                    (struct syms_function_row){span->start, span->end - span->start, scope->name,
                                               scope->path});
    }
}

static void add_calls(struct flattening *work)
{
    vector_each (call, &work->tree.calls) {
        uint32_t callee = debug_names_describe(&work->names, call->callee);
        vector_push(&work->out->mentions,
                    (struct syms_mention_row){call->address - 1, SYMS_MENTION_CALL,
                                              work->names.descriptions.items[callee].name});
    }
}

struct error *debug_flatten_unit(struct debug_unit *unit, const span_vector *wanted,
                                 const struct debug_functions *functions, bool subprograms,
                                 struct debug_result *out)
{
    CLEANUP(flattening_free)
    struct flattening work = {.out = &out->rows, .producer = unit->producer};
    work.tree.keeps_calls = functions->builder->header.flags & SYMS_LAYER_FOLDS;
    /* Only LLVM reads them back, and GCC's would add many rows. */
    work.keeps_discriminators = unit->producer && !text_starts_with(unit->producer, "GNU");
    AUTO(error)
    struct error *in_lines =
        debug_lines_read(unit->skeleton ? unit->skeleton : unit, wanted, &work.lines);
    AUTO(error) struct error *in_tree = debug_tree_read(unit, wanted, &work.tree);
    work.names = (struct debug_names){unit, &work.tree, &work.lines.files, functions, out};
    vector_resize(&work.node_scopes, work.tree.nodes.count);
    vector_resize(&work.file_paths, work.lines.files.count);
    if (subprograms)
        add_subprograms(&work, wanted);
    spans_flatten(&work.tree.spans);
    add_rows(&work, wanted);
    add_calls(&work);

    if (work.tree.too_deep)
        syms_builder_warn(work.out, "functions inlined more than %d deep count as their callers",
                          SYMS_INLINE_DEPTH_MAX);
    if (in_lines || in_tree)
        return in_lines ? TAKE(in_lines) : TAKE(in_tree);
    if (work.names.broken_links && !unit->file->lacks_alt)
        return error_new(".debug_info: a function refers to an entry that is not there");
    return NULL;
}
