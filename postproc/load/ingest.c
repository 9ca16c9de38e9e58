#include "postproc/load/ingest.h"

#include "common/base/text.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/pages.h"

/*
 * Exports list a group's stacks in an order that is the same in every release. In a run's first
 * group, the stacks from this number on and those newer than their batch come after the others.
 */
#define EARLY_STACKS_MAX (1u << 17)

/* One of the segment's threads as the profile has it. */
struct known_thread {
    bool known;
    uint32_t id, pid;
};

struct ingest {
    struct profile *profile;
    const struct profile_request *request;
    struct translator translator;
    struct profile_run *run; /* the one being read, or NULL */
    struct counter counter;
    struct counter_group late;
    size_t early_stacks;
    bool is_tidy; /* no group of the run repeats a stack */
    struct map processes, threads, notes;
    VECTOR(struct known_thread) known_threads;
    u32_vector known_labels; /* 0 until they are interned */
    uint64_t last_time;
};

struct ingest *ingest_new(struct interner *interner, struct shared_syms *syms,
                          const struct profile_request *request)
{
    struct ingest *ingest = must_malloc(sizeof *ingest);
    *ingest = (struct ingest){interner->profile, request, {interner, syms}};
    return ingest;
}

void ingest_free(struct ingest *ingest)
{
    translator_free(&ingest->translator);
    counter_free(&ingest->counter);
    vector_free(&ingest->late.counted);
    vector_free(&ingest->known_threads);
    vector_free(&ingest->known_labels);
    free(ingest);
}

void ingest_close_run(struct ingest *ingest)
{
    struct counter *counter = &ingest->counter;
    vector_each (group, &counter->groups) {
        bool is_first = group == counter->groups.items;
        if (!ingest->is_tidy)
            counter_tidy(counter, group);
        if (!ingest->is_tidy && is_first)
            counter_tidy(counter, &ingest->late);
        vector_push(&ingest->profile->groups,
                    counter_pack(group, is_first ? &ingest->late : NULL,
                                 ingest->run->facts.events[group->owner.event].period,
                                 &ingest->profile->arena));
    }
    counter_clear(counter);
    ingest->late.counted.count = ingest->late.tidy_count = 0;
    map_free(&ingest->processes);
    map_free(&ingest->threads);
    map_free(&ingest->notes);
    ingest->run = NULL;
    ingest->is_tidy = true;
}

static void open_run(struct ingest *ingest, const struct trc_run *facts,
                     const struct input_trace *trace)
{
    struct profile *profile = ingest->profile;
    ingest_close_run(ingest);
    struct profile_run *run = ingest->run = vector_add(&profile->runs);
    run->facts = trc_run_copy(facts, &profile->arena);
    run->facts.host = profile_keep_text(profile, facts->host);
    run->file = arena_string(&profile->arena, trace->path);
    if (!ingest->request->temporary)
        run->origin = arena_string(&profile->arena, trace->origin);
    run->end_time = facts->start_time;
}

static const char *renamed(struct profile *profile, const char *name, const char *latest)
{
    return text_equal(name, latest) ? name : profile_keep_text(profile, latest);
}

static uint32_t add_thread(struct ingest *ingest, const struct trc_process *facts, uint32_t tid)
{
    struct profile *profile = ingest->profile;
    uint32_t next = (uint32_t)profile->processes.count;
    uint32_t process = map_intern(&ingest->processes, facts->serial, facts->pid, next);
    if (process == next)
        vector_add(&profile->processes)->run = (uint32_t)profile->runs.count - 1;
    vector_push(&profile->threads, (struct profile_thread){process, tid});
    return (uint32_t)profile->threads.count - 1;
}

/* Processes and threads go by their latest names. */
static struct known_thread meet_thread(struct ingest *ingest, const struct trc_tables *tables,
                                       size_t local)
{
    struct profile *profile = ingest->profile;
    const struct trc_thread *thread = &tables->threads.items[local];
    struct trc_process facts = tables->processes.items[thread->process];
    uint32_t *id = map_at(&ingest->threads, facts.serial, map_pair(facts.pid, thread->tid));
    if (*id == MAP_NONE)
        *id = add_thread(ingest, &facts, thread->tid);
    struct profile_thread *kept = &profile->threads.items[*id];
    struct trc_process *process = &profile->processes.items[kept->process].facts;
    facts.command = renamed(profile, process->command, facts.command);
    *process = facts;
    kept->name = renamed(profile, kept->name, thread->name);
    return (struct known_thread){true, *id, facts.pid};
}

/* Gives the owner the profile's numbers for its thread and labels. */
static struct known_thread *meet_owner(struct ingest *ingest, const struct trc_tables *tables,
                                       struct sample_owner *owner)
{
    struct known_thread *thread = &ingest->known_threads.items[owner->thread];
    if (!thread->known)
        *thread = meet_thread(ingest, tables, owner->thread);
    uint32_t *labels = &ingest->known_labels.items[owner->labels];
    if (owner->labels && !*labels)
        *labels =
            intern_labels(ingest->translator.interner, tables->label_sets.items[owner->labels]);
    owner->thread = thread->id;
    owner->labels = *labels;
    return thread;
}

static inline struct counter_group *list_for(struct ingest *ingest, uint32_t group, uint32_t stack)
{
    struct counter_group *lists[] = {&ingest->counter.groups.items[group], &ingest->late};
    return lists[!group & (stack >= ingest->early_stacks)];
}

static inline void count(struct ingest *ingest, uint32_t group, uint32_t stack, struct tally tally)
{
    counter_add(&ingest->counter, list_for(ingest, group, stack), stack, tally);
}

static void sweep(struct ingest *ingest, const struct trc_tables *tables, struct digest_mark mark)
{
    /* With a window, what only other samples reach stays out of the profile. */
    if (!ingest->request->window.is_set)
        translator_sweep(&ingest->translator, tables, mark.locations, mark.stacks);
    ingest->early_stacks = MIN_OF(ingest->profile->stacks.count, (size_t)EARLY_STACKS_MAX);
    counter_allow_stacks(&ingest->counter, ingest->profile->stacks.count);
}

static void add_group(struct ingest *ingest, const struct counter_group *local, uint32_t group,
                      bool is_new)
{
    const struct translated *stacks = ingest->translator.stacks.items;
    const struct counted *counted = local->counted.items;
    size_t end = local->counted.count;
    if (!is_new || ingest->translator.joins) {
        ingest->is_tidy = false;
        for (size_t i = 0; i < end; i++) {
            size_t ahead = MIN_OF(i + PREFETCH_DISTANCE, end - 1);
            __builtin_prefetch(&ingest->counter.places.items[stacks[counted[ahead].stack].id]);
            count(ingest, group, stacks[counted[i].stack].id, counted[i].tally);
        }
        return;
    }
    /* A new group has nothing to add to, which saves a cache miss for each stack. */
    for (size_t i = 0; i < end; i++) {
        uint32_t stack = stacks[counted[i].stack].id;
        vector_push(&list_for(ingest, group, stack)->counted,
                    (struct counted){stack, counted[i].tally});
    }
}

/* In passes, so that with many threads the cache misses of one overlap those of the next. */
static void add_groups(struct ingest *ingest, const struct trc_tables *tables,
                       const struct counter *from)
{
    const struct counter_group *locals = from->groups.items;
    size_t count = from->groups.count, next_new = ingest->counter.groups.count;
    AUTO_FREE struct sample_owner *owners = must_calloc(count, sizeof *owners);
    AUTO_FREE uint32_t *groups = must_calloc(count, sizeof *groups);
    for (size_t i = 0; i < count; i++) {
        owners[i] = locals[i].owner;
        meet_owner(ingest, tables, &owners[i]);
    }
    for (size_t i = 0; i < count; i++)
        groups[i] = counter_group(&ingest->counter, owners[i]);
    for (size_t i = 0; i < count; i++) {
        size_t ahead = MIN_OF(i + PREFETCH_DISTANCE, count - 1);
        const struct counter_group *later = &ingest->counter.groups.items[groups[ahead]];
        __builtin_prefetch(locals[ahead].counted.items);
        if (later->counted.count)
            __builtin_prefetch(&later->counted.items[later->counted.count - 1]);
        bool is_new = groups[i] == next_new;
        next_new += is_new;
        add_group(ingest, &locals[i], groups[i], is_new);
    }
}

static void add_row(struct ingest *ingest, const struct trc_tables *tables,
                    struct profile_sample row)
{
    struct profile *profile = ingest->profile;
    if (row.time < ingest->last_time)
        translator_expire(&ingest->translator);
    ingest->last_time = row.time;
    struct known_thread *thread = meet_owner(ingest, tables, &row.owner);
    struct translated stack =
        translate_stack(&ingest->translator, tables, row.stack, row.time, thread->pid);
    row.stack = stack.id;
    bool only_listed = !profile->is_named && stack.until != TRANSLATED_FOR_GOOD;
    if (profile->has_times || only_listed)
        vector_push(&profile->samples, row);
    if (only_listed)
        return;
    if (!ingest->request->by_cpu)
        row.owner.cpu = TRC_NO_CPU;
    counter_allow_stacks(&ingest->counter, profile->stacks.count);
    count(ingest, counter_group(&ingest->counter, row.owner), row.stack, row.tally);
}

static void add_samples(struct ingest *ingest, const struct digest *digest)
{
    struct profile *profile = ingest->profile;
    const struct trc_tables *tables = digest->tables;
    translator_grow(&ingest->translator, tables);
    vector_resize(&ingest->known_threads, tables->threads.count);
    vector_resize(&ingest->known_labels, tables->label_sets.count);
    sweep(ingest, tables, digest->counted);
    add_groups(ingest, tables, &digest->counter);
    ingest->is_tidy &= !digest->rows.count;
    size_t row = 0, limit = ingest->request->samples_limit;
    vector_each (mark, &digest->marks)
        for (sweep(ingest, tables, *mark); row < mark->rows; row++)
            add_row(ingest, tables, digest->rows.items[row]);
    if (!ingest->is_tidy) {
        counter_tidy_grown(&ingest->counter);
        counter_tidy_if_grown(&ingest->counter, &ingest->late);
    }
    if (limit && profile->samples.count > limit) {
        __atomic_store_n(&profile->has_times, false, __ATOMIC_RELAXED);
        vector_free(&profile->samples);
    }
    ingest->run->samples += digest->samples;
    ingest->run->end_time = MAX_OF(ingest->run->end_time, digest->latest_time);
}

static void add_loss(struct profile_run *run, const struct trc_loss *loss)
{
    vector_each (sum, &run->losses) {
        if (sum->kind == loss->kind && sum->event == loss->event) {
            sum->count += loss->count;
            return;
        }
    }
    vector_push(&run->losses, *loss);
}

static void add_note(struct ingest *ingest, const char *text)
{
    const char *note = string_pool_intern(&ingest->profile->strings, text);
    uint32_t next = (uint32_t)ingest->run->notes.count;
    if (note && map_intern(&ingest->notes, (uintptr_t)note, 0, next) == next)
        vector_push(&ingest->run->notes, note);
}

static struct bytes keep_bytes(struct profile *profile, struct bytes bytes)
{
    return (struct bytes){arena_copy(&profile->arena, bytes.data, bytes.size), bytes.size};
}

void ingest_digest(struct ingest *ingest, const struct digest *digest,
                   const struct input_trace *trace)
{
    struct profile *profile = ingest->profile;
    if (digest->starts_run)
        open_run(ingest, &digest->run, trace);
    if (digest->resets)
        translator_reset(&ingest->translator);
    if (digest->starts_segment)
        ingest->known_threads.count = ingest->known_labels.count = 0;
    if (digest->tables)
        add_samples(ingest, digest);
    vector_each (loss, &digest->losses)
        add_loss(ingest->run, loss);
    vector_each (note, &digest->notes)
        add_note(ingest, *note);
    vector_each (fact, &digest->facts)
        facts_add(profile, ingest->run, fact);
    vector_each (file, &digest->files) {
        vector_push(&profile->files, *file);
        vector_last(&profile->files)->path = arena_string(&profile->arena, file->path);
        vector_last(&profile->files)->bytes = keep_bytes(profile, file->bytes);
    }
}

void ingest_page(struct ingest *ingest, const struct trc_page *page)
{
    struct trc_page copy = *page;
    copy.bytes = keep_bytes(ingest->profile, page->bytes);
    pages_add(ingest->profile, &copy);
    translator_expire(&ingest->translator);
}

void ingest_end(struct ingest *ingest, const struct trc_end *end)
{
    struct profile_run *run = ingest->run;
    size_t size = run->facts.event_count * sizeof *end->enabled;
    run->finished = true;
    run->end_time = MAX_OF(run->end_time, end->time);
    run->enabled = arena_copy(&ingest->profile->arena, end->enabled, size);
    run->running = arena_copy(&ingest->profile->arena, end->running, size);
}
