#include "gensyms/output/merge.h"

#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/syms/builder.h"

struct layer_state {
    bool matched; /* it is for one of the plan's modules */
    bool needed;
    bool no_code;
};

struct merger {
    const struct merge *merge;
    struct map indexes; /* by the address of a layer */
    VECTOR(struct layer_state) states;
    struct syms_lines lines, other_lines;
};

static const struct syms_header *header_of(const struct syms_stack_entry *entry)
{
    return syms_layer_header(entry->layer);
}

static struct syms_stack stack_of(struct syms_stack_entry *entry)
{
    return (struct syms_stack){{entry, 1, 1}};
}

static bool has_texts_of(const struct syms_stack *a, const struct syms_stack *b,
                         const struct syms_lines *lines)
{
    struct bytes text;
    bool changed;
    vector_each (frame, &lines->frames)
        if (frame->path && syms_find_text(b, frame->path, &text, &changed) &&
            !syms_find_text(a, frame->path, &text, &changed))
            return false;
    return true;
}

static bool knows_as_much_at(struct merger *merger, const struct syms_stack *a,
                             const struct syms_stack *b, uint64_t address, bool with_code)
{
    struct syms_function own, other;
    if (syms_find_function(b, address, SYMS_LATEST, &other) &&
        (!syms_find_function(a, address, SYMS_LATEST, &own) || (other.name && !own.name)))
        return false;
    if (with_code && syms_covers(b, address, SYMS_DETAIL_CODE) &&
        !syms_covers(a, address, SYMS_DETAIL_CODE))
        return false;
    if (!syms_find_lines(b, address, SYMS_LATEST, &merger->other_lines))
        return true;
    return syms_find_lines(a, address, SYMS_LATEST, &merger->lines) &&
           merger->lines.frames.count >= merger->other_lines.frames.count &&
           has_texts_of(a, b, &merger->other_lines);
}

static bool knows_as_much(struct merger *merger, const struct wanted_module *module,
                          struct syms_stack_entry *a, struct syms_stack_entry *b, bool with_code)
{
    const struct module_info *layout = &header_of(a)->module;
    if (!layout->segment_count && !module_is_addressed(layout->kind))
        layout = &header_of(b)->module;
    if (layout != &header_of(a)->module && layout->segment_count)
        return false;
    AUTO_VECTOR u64_vector addresses = {0};
    plan_addresses(module, layout, &addresses);
    struct syms_stack own = stack_of(a), other = stack_of(b);
    vector_each (address, &addresses)
        if (!knows_as_much_at(merger, &own, &other, *address, with_code))
            return false;
    return true;
}

/* Whether a report of the module loses nothing when `b` is dropped for `a`. */
static bool supersedes(struct merger *merger, const struct wanted_module *module,
                       struct syms_stack_entry *a, struct syms_stack_entry *b, bool with_code)
{
    const struct syms_header *own = header_of(a), *other = header_of(b);
    if (syms_layer_digest(a->layer) == syms_layer_digest(b->layer))
        return true;
    /* Of two reasons, the later in the list is the one that only the target could know. */
    if (other->source == SYMS_SOURCE_NONE)
        return own->source != SYMS_SOURCE_NONE || own->problem >= other->problem;
    uint32_t details = with_code ? UINT32_MAX : ~(uint32_t)SYMS_DETAIL_CODE;
    if (own->source < other->source || other->covers_all & ~own->covers_all & details ||
        (own->flags & ~other->flags & SYMS_LAYER_UNVERIFIED))
        return false;
    if (module->info.kind == MODULE_GENERATED)
        return own->source == other->source && text_equal(own->names_from, other->names_from) &&
               own->created >= other->created;
    return knows_as_much(merger, module, a, b, with_code);
}

static size_t index_of(const struct merger *merger, const struct syms_stack_entry *entry)
{
    return map_get(&merger->indexes, (uintptr_t)entry->layer, 0);
}

/* Marks the old or the new layers of a stack that no layer of the other age supersedes. */
static void mark_needed(struct merger *merger, const struct wanted_module *module,
                        const struct syms_stack *stack, bool old)
{
    bool no_code = merger->merge->no_code || module->no_code;
    size_t old_count = merger->merge->old_count;
    vector_each (entry, &stack->layers) {
        if ((index_of(merger, entry) < old_count) != old)
            continue;
        bool needed = true;
        vector_each (rival, &stack->layers) {
            size_t index = index_of(merger, rival);
            if (needed && (index < old_count) != old && (old || merger->states.items[index].needed))
                needed = !supersedes(merger, module, rival, entry, !no_code);
        }
        struct layer_state *state = &merger->states.items[index_of(merger, entry)];
        state->matched = true;
        state->needed |= needed;
        state->no_code |= no_code;
        if (old && header_of(entry)->source != SYMS_SOURCE_NONE)
            map_intern(merger->merge->named_before, (uintptr_t)module, 0, 0);
    }
}

static void copy_layer(const struct merger *merger, size_t index, struct buffer *out)
{
    const struct merge *merge = merger->merge;
    const struct layer_state *state = &merger->states.items[index];
    bool old = index < merge->old_count;
    struct syms_layer *layer = syms_set_layer(merge->set, index);
    if (state->matched ? !state->needed : old && !merge->plan->incomplete) {
        if (!state->matched && syms_layer_header(layer)->source != SYMS_SOURCE_NONE)
            string_pool_add(merge->dropped, syms_layer_header(layer)->module.path);
        return;
    }
    size_t before = out->size;
    AUTO(error)
    struct error *error = old && (state->no_code || merge->no_code)
                              ? syms_layer_copy_without_code(layer, out)
                              : syms_layer_copy(layer, out);
    if (error) {
        report_warning("%s", error->message);
        out->size = before;
    }
}

void merge_layers(const struct merge *merge, struct buffer *out)
{
    struct merger merger = {merge};
    size_t count = syms_set_layer_count(merge->set);
    vector_reserve(&merger.states, count);
    vector_resize(&merger.states, count);
    for (size_t i = 0; i < count; i++)
        map_intern(&merger.indexes, (uintptr_t)syms_set_layer(merge->set, i), 0, i);
    vector_each (module, &merge->plan->modules) {
        AUTO_SYMS_STACK struct syms_stack stack = {0};
        syms_stack_open(merge->set, &(*module)->info.identity, &stack);
        mark_needed(&merger, *module, &stack, true);
        mark_needed(&merger, *module, &stack, false);
    }
    syms_encode_start(out);
    for (size_t i = 0; i < count; i++)
        copy_layer(&merger, i, out);
    syms_encode_end(out);
    map_free(&merger.indexes);
    vector_free(&merger.states);
    vector_free(&merger.lines.frames);
    vector_free(&merger.other_lines.frames);
}
