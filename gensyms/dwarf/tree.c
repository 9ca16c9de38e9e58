#include "gensyms/dwarf/tree.h"

#include "formats/syms/syms.h"
#include "gensyms/dwarf/ranges.h"

#define NESTING_MAX 16384
#define RANGES_PER_BYTE 64

/* What holds for the children of an entry. */
struct level {
    uint32_t node; /* DEBUG_NO_PARENT outside the wanted functions */
    uint32_t depth;
    uint32_t container;
    bool opened_container;
    size_t functions_before;
};

struct walk {
    struct debug_unit *unit;
    const span_vector *wanted;
    struct debug_tree *tree;
    VECTOR(struct level) levels;
    size_t functions; /* entries of functions so far, with code or not */
    size_t complete;  /* how many spans belong to functions that have ended */
    uint64_t budget;
};

static struct debug_ref origin_or_self(struct walk *walk, const struct debug_entry *entry,
                                       size_t offset)
{
    return debug_entry_has(entry, SLOT_ORIGIN) ? debug_entry_ref(walk->unit, entry, SLOT_ORIGIN)
                                               : (struct debug_ref){walk->unit, offset};
}

static struct error *add_function(struct walk *walk, const struct debug_entry *entry, size_t offset,
                                  struct level *level)
{
    struct debug_tree *tree = walk->tree;
    size_t first = tree->spans.count;
    TRY(debug_ranges_read(walk->unit, entry, tree->nodes.count, &walk->budget, &tree->spans));
    if (first == tree->spans.count)
        return NULL;
    vector_push(&tree->copies, (struct debug_copy){origin_or_self(walk, entry, offset),
                                                   tree->spans.items[first].start});
    bool wanted = false;
    for (size_t i = first; i < tree->spans.count && !wanted; i++)
        wanted = spans_overlap(walk->wanted, tree->spans.items[i].start, tree->spans.items[i].end);
    if (!wanted) {
        tree->spans.count = first;
        return NULL;
    }
    level->node = tree->nodes.count;
    level->depth = 1;
    vector_push(&tree->nodes, (struct debug_node){{walk->unit, offset}, DEBUG_NO_PARENT});
    return NULL;
}

static struct error *add_inlined(struct walk *walk, const struct debug_entry *entry, size_t offset,
                                 struct level *level)
{
    struct debug_tree *tree = walk->tree;
    if (level->depth >= SYMS_INLINE_DEPTH_MAX) {
        tree->too_deep = true;
        return NULL;
    }
    TRY(debug_ranges_read(walk->unit, entry, tree->nodes.count, &walk->budget, &tree->spans));
    vector_push(&tree->nodes,
                (struct debug_node){origin_or_self(walk, entry, offset), level->node,
                                    MIN_OF(debug_entry_number(entry, SLOT_CALL_FILE), UINT32_MAX),
                                    debug_entry_number(entry, SLOT_CALL_LINE),
                                    debug_entry_number(entry, SLOT_DISCRIMINATOR)});
    if (!debug_entry_has(entry, SLOT_CALL_FILE))
        vector_last(&tree->nodes)->call_file = UINT32_MAX;
    level->node = tree->nodes.count - 1;
    level->depth++;
    return NULL;
}

static void add_call(struct walk *walk, const struct debug_entry *entry)
{
    struct debug_call call = {debug_entry_ref(walk->unit, entry, SLOT_ORIGIN)};
    if (call.callee.unit && debug_entry_has(entry, SLOT_LOW_PC) &&
        debug_value_address(walk->unit, &entry->values[SLOT_LOW_PC], &call.address))
        vector_push(&walk->tree->calls, call);
}

static void enter(struct walk *walk, const struct debug_abbrev *abbrev, size_t offset,
                  struct level level)
{
    struct debug_tree *tree = walk->tree;
    level.opened_container = abbrev->role == ROLE_CONTAINER || abbrev->role == ROLE_FUNCTION;
    if (level.opened_container) {
        vector_push(&tree->containers,
                    (struct debug_container){offset, walk->unit->end, level.container});
        level.container = tree->containers.count - 1;
        level.functions_before = walk->functions;
    }
    vector_push(&walk->levels, level);
}

static void leave(struct walk *walk, size_t offset)
{
    const struct level *level = &walk->levels.items[--walk->levels.count];
    if (!level->opened_container)
        return;
    if (level->functions_before == walk->functions)
        walk->tree->containers.count = level->container;
    else
        walk->tree->containers.items[level->container].end = offset;
}

static struct error *visit(struct walk *walk, struct cursor *in, const struct debug_abbrev *abbrev,
                           size_t offset)
{
    struct level level = *vector_last(&walk->levels);
    bool function = abbrev->role == ROLE_FUNCTION && walk->wanted && debug_has_ranges(abbrev);
    bool inlined = abbrev->role == ROLE_INLINED && level.node != DEBUG_NO_PARENT;
    bool call =
        abbrev->role == ROLE_CALL && level.node != DEBUG_NO_PARENT && walk->tree->keeps_calls;
    struct debug_entry entry;
    if (abbrev->role == ROLE_FUNCTION) {
        walk->functions++;
        level.node = DEBUG_NO_PARENT;
    }
    if (function || inlined || call || abbrev->size == DEBUG_SIZE_VARIES)
        debug_entry_read(walk->unit, in, abbrev, &entry);
    else
        cursor_skip(in, abbrev->size);
    if (in->failure)
        return NULL;
    if (function)
        TRY(add_function(walk, &entry, offset, &level));
    else if (inlined)
        TRY(add_inlined(walk, &entry, offset, &level));
    else if (call)
        add_call(walk, &entry);
    if (abbrev->has_children)
        enter(walk, abbrev, offset, level);
    if (walk->levels.count > NESTING_MAX)
        cursor_fail(in, "entries are nested too deeply");
    return NULL;
}

static struct error *walk_entries(struct walk *walk)
{
    struct cursor in = debug_unit_cursor(walk->unit, walk->unit->root);
    vector_push(&walk->levels,
                (struct level){.node = DEBUG_NO_PARENT, .container = DEBUG_NO_PARENT});
    while (cursor_left(&in)) {
        size_t offset = in.at;
        if (vector_last(&walk->levels)->node == DEBUG_NO_PARENT)
            walk->complete = walk->tree->spans.count;
        const struct debug_abbrev *abbrev = debug_entry_start(walk->unit, &in);
        if (abbrev)
            TRY(visit(walk, &in, abbrev, offset));
        else if (walk->levels.count > 1)
            leave(walk, offset);
    }
    return error_wrap(cursor_error(&in), ".debug_info");
}

struct error *debug_tree_read(struct debug_unit *unit, const span_vector *wanted,
                              struct debug_tree *tree)
{
    struct walk walk = {.unit = unit, .wanted = wanted, .tree = tree};
    walk.budget = (uint64_t)(unit->end - unit->offset) * RANGES_PER_BYTE;
    struct error *error = walk_entries(&walk);
    if (error)
        tree->spans.count = walk.complete;
    vector_free(&walk.levels);
    return error;
}

void debug_tree_free(struct debug_tree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->spans);
    vector_free(&tree->copies);
    vector_free(&tree->containers);
    vector_free(&tree->calls);
}

const struct debug_outline *debug_shared_outline(struct debug_unit *unit)
{
    struct debug_file *file = unit->file;
    pthread_mutex_lock(&file->lock);
    const struct debug_outline *shared = unit->outline;
    if (!shared) {
        CLEANUP(debug_tree_free) struct debug_tree tree = {0};
        error_discard(debug_tree_read(unit, NULL, &tree));
        struct debug_outline outline = {.count = tree.containers.count};
        if (outline.count)
            outline.containers = arena_copy(&file->arena, tree.containers.items,
                                            outline.count * sizeof *outline.containers);
        shared = unit->outline = arena_copy(&file->arena, &outline, sizeof outline);
    }
    pthread_mutex_unlock(&file->lock);
    return shared;
}

size_t debug_outline_parent(const struct debug_outline *outline, size_t offset)
{
    size_t low = 0, high = outline->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (outline->containers[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t index = low ? low - 1 : DEBUG_NO_PARENT;
    while (index != DEBUG_NO_PARENT && outline->containers[index].end <= offset)
        index = outline->containers[index].parent;
    return index == DEBUG_NO_PARENT ? 0 : outline->containers[index].offset;
}
