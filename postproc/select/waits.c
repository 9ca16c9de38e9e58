#include "postproc/select/waits.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/profile/names.h"
#include "postproc/profile/own_code.h"
#include "postproc/profile/sort.h"
#include "postproc/select/idleness.h"

/* A holder is named when it has this share of at least this many sightings. */
#define HOLDER_SHARE_MIN 0.6
#define HOLDER_SIGHTINGS_MIN 3
/* A thread that is idle for less than this share of its time is busy. */
#define IDLE_THREAD_SHARE 0.99

struct holding {
    uint64_t all, most;
    uint32_t function;
};

struct summarising {
    const struct selection *selection;
    struct wait_summary summary;
    struct idleness *idleness;
    uint32_t *functions; /* by stack */
    struct map rows;
    u64_vector heaviest; /* by row: the weight of its `stack` */
    struct map paths;    /* from a row and a stack to an index of `path_weights` */
    u64_vector path_weights;
    struct map objects; /* from a process and an address to an index of `holdings` */
    VECTOR(struct holding) holdings;
};

static uint32_t *find_functions(const struct profile *profile)
{
    AUTO_FREE bool *is_own = must_calloc(profile->functions.count, sizeof *is_own);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_own[i] = own_code_has_function(profile, i);
    uint32_t *functions = must_calloc(profile->stacks.count, sizeof *functions);
    functions[PROFILE_STACK_ROOT] = functions[PROFILE_STACK_CUT] = PROFILE_NONE;
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack.location];
        const struct profile_frame *frames = profile_frames(profile, location);
        enum module_kind kind = profile->modules.items[location->module].info.kind;
        uint32_t outer = functions[stack.parent], at = 0;
        while (at < location->frame_count && !is_own[frames[at].function])
            at++;
        bool keeps_outer = outer != PROFILE_NONE &&
                           (is_own[outer] || kind == MODULE_KERNEL || kind == MODULE_KMOD);
        functions[i] = at < location->frame_count ? frames[at].function
                       : keeps_outer              ? outer
                                                  : frames->function;
    }
    return functions;
}

static const char *name_object(const struct selection *selection, uint32_t labels)
{
    const struct profile *profile = selection->profile;
    const char *label = profile_label(profile, labels, TRC_LABEL_VARIABLE);
    for (size_t i = 0; label && i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        struct syms_function variable;
        uint64_t address;
        if (!trc_variable_of(label, &module->info.identity, &address) ||
            !syms_find_function(&module->syms, address, SYMS_LATEST, &variable) ||
            !(variable.flags & SYMS_FUNCTION_VARIABLE) || !variable.name)
            continue;
        CLEANUP(names_free)
        struct names names = {selection->texts, .keep_mangled = profile->naming.no_demangle};
        const char *name = names_exact(&names, variable.name);
        AUTO_FREE char *inside = must_format("%s+0x%" PRIx64, name, address - variable.start);
        return address == variable.start ? name : string_pool_intern(selection->texts, inside);
    }
    return string_pool_intern(selection->texts, profile_label(profile, labels, TRC_LABEL_OBJECT));
}

static struct holding *holding_of(struct summarising *work, struct sample_owner owner,
                                  const char *key)
{
    const struct profile *profile = work->selection->profile;
    uint32_t object =
        string_pool_add(work->selection->texts, profile_label(profile, owner.labels, key));
    uint32_t next = (uint32_t)work->holdings.count;
    uint32_t at =
        map_intern(&work->objects, profile->threads.items[owner.thread].process, object, next);
    return at == next ? vector_add(&work->holdings) : &work->holdings.items[at];
}

static void count_holders(struct summarising *work)
{
    const struct profile *profile = work->selection->profile;
    AUTO_MAP struct map counts = {0};
    vector_each (group, &profile->marks) {
        if (!profile_label(profile, group->owner.labels, TRC_LABEL_HOLDS))
            continue;
        struct holding *holding = holding_of(work, group->owner, TRC_LABEL_HOLDS);
        for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);) {
            uint32_t function = work->functions[each.stack];
            uint32_t *count = map_at(&counts, (uint64_t)(holding - work->holdings.items), function);
            *count = (*count == MAP_NONE ? 0 : *count) + (uint32_t)each.tally.samples;
            holding->all += each.tally.samples;
            if (*count > holding->most && own_code_has_function(profile, function))
                *holding = (struct holding){holding->all, *count, function};
        }
    }
}

static uint32_t holder_of(struct summarising *work, struct sample_owner owner)
{
    const struct holding *holding = holding_of(work, owner, TRC_LABEL_OBJECT);
    return holding->most >= HOLDER_SIGHTINGS_MIN &&
                   (double)holding->most >= HOLDER_SHARE_MIN * (double)holding->all
               ? holding->function
               : PROFILE_NONE;
}

/* Returns the stack's weight in the row so far, over all threads. */
static uint64_t add_path(struct summarising *work, uint32_t row, uint32_t stack, uint64_t weight)
{
    uint32_t next = (uint32_t)work->path_weights.count;
    uint32_t at = map_intern(&work->paths, row, stack, next);
    if (at == next)
        vector_push(&work->path_weights, 0);
    return work->path_weights.items[at] += weight;
}

/* Returns the weight that was idle. */
static uint64_t add_group(struct summarising *work, const struct profile_group *group)
{
    const struct selection *selection = work->selection;
    const struct profile *profile = selection->profile;
    uint32_t labels = group->owner.labels;
    uint64_t longest = 0, idle = 0;
    const char *ended = profile_label(profile, labels, TRC_LABEL_ENDED);
    if (ended)
        text_parse_decimal(text_bytes(ended), &longest);
    struct wait_row key = {
        .reason = trc_reason_named(profile_label(profile, labels, TRC_LABEL_REASON)),
        .call =
            string_pool_intern(selection->texts, profile_label(profile, labels, TRC_LABEL_CALL)),
        .object = name_object(selection, labels)};
    key.holder =
        text_equal(key.call, TRC_CALL_MUTEX) ? holder_of(work, group->owner) : PROFILE_NONE;
    for (struct tallies each = selection_tallies(selection, group); tallies_next(&each);) {
        key.function = work->functions[each.stack];
        key.is_idle = idleness_of(work->idleness, group, each.stack);
        uint32_t next = (uint32_t)work->summary.rows.count;
        uint64_t kind = map_pair(key.function, key.reason << 1 | key.is_idle);
        uint32_t at = ended ? map_get(&work->rows, (uintptr_t)key.object, kind)
                            : map_intern(&work->rows, (uintptr_t)key.object, kind, next);
        if (at == MAP_NONE)
            continue;
        if (at == next) {
            vector_push(&work->summary.rows, key);
            vector_push(&work->heaviest, 0);
        }
        struct wait_row *row = &work->summary.rows.items[at];
        row->count += ended ? each.tally.samples : 0;
        row->longest = MAX_OF(row->longest, longest);
        if (ended)
            continue;
        tally_add(&row->time, each.tally);
        *(key.is_idle ? &idle : &work->summary.by_reason[key.reason]) += each.tally.weight;
        uint64_t weight = add_path(work, at, each.stack, each.tally.weight);
        if (weight > work->heaviest.items[at]) {
            work->heaviest.items[at] = weight;
            *row = (struct wait_row){key.function,         key.reason,         key.call,
                                     key.object,           key.is_idle,        row->time,
                                     .holder = key.holder, .stack = each.stack};
        }
    }
    return idle;
}

static void add_waits(struct summarising *work, uint32_t event)
{
    const struct selection *selection = work->selection;
    const struct profile *profile = selection->profile;
    AUTO_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t i = 0; i < selection->groups.count; i++)
        vector_push(&order, (struct sort_item){selection->groups.items[i].owner.thread, i});
    sort_items(order.items, order.count);
    uint64_t idle = 0, wall = 0;
    vector_each (item, &order) {
        const struct profile_group *group = &selection->groups.items[item->value];
        if (profile->events.items[group->owner.event].kind == EVENT_KIND_WALL)
            wall += group->total.weight;
        if (group->owner.event == event)
            idle += add_group(work, group);
        if (item != vector_last(&order) && item[1].key == item->key)
            continue;
        ++*((double)idle < IDLE_THREAD_SHARE * (double)wall ? &work->summary.busy_threads
                                                            : &work->summary.idle_threads);
        work->summary.idle += idle;
        idle = wall = 0;
    }
    order.count = 0;
    for (uint32_t i = 0; i < profile->marks.count; i++)
        vector_push(&order, (struct sort_item){profile->marks.items[i].owner.thread, i});
    sort_items(order.items, order.count);
    vector_each (item, &order) {
        const struct profile_group *group = &profile->marks.items[item->value];
        if (!selection->window.is_set && selection_has_owner(selection, group->owner) &&
            profile_label(profile, group->owner.labels, TRC_LABEL_ENDED))
            add_group(work, group);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct wait_row *a = left, *b = right;
    if (a->is_idle != b->is_idle)
        return COMPARE(a->is_idle, b->is_idle);
    return a->time.weight != b->time.weight
               ? COMPARE(b->time.weight, a->time.weight)
               : COMPARE(map_pair(a->stack, a->reason), map_pair(b->stack, b->reason));
}

struct wait_summary waits_summarise(const struct selection *selection)
{
    uint32_t event = profile_event_of_kind(selection->profile, EVENT_KIND_WAIT);
    if (event == PROFILE_NONE)
        return (struct wait_summary){0};
    AUTO(idleness) struct idleness *idleness = idleness_new(selection);
    AUTO_FREE uint32_t *functions = find_functions(selection->profile);
    struct summarising work = {selection, .idleness = idleness, .functions = functions};
    count_holders(&work);
    add_waits(&work, event);
    vector_sort(&work.summary.rows, compare_rows);
    map_free(&work.rows);
    map_free(&work.paths);
    map_free(&work.objects);
    vector_free(&work.path_weights);
    vector_free(&work.heaviest);
    vector_free(&work.holdings);
    return work.summary;
}
