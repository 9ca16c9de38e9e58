#include "postproc/profile/ingest.h"

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "postproc/profile/counter.h"
#include "postproc/profile/intern.h"
#include "postproc/profile/pages.h"

/* One of the trace's threads as the profile has it, with the group that it last counted into. */
struct known_thread {
    bool known;
    uint32_t id, pid;
    uint32_t group, event, cpu;
};

struct ingest {
    struct profile *profile;
    const struct profile_request *request;
    const struct filters *filters;
    const struct input_trace *trace;
    struct trc_reader *reader;
    struct translator translator;
    struct counter counter;
    struct profile_run *run; /* the one being read, or NULL */
    struct map processes, threads, notes;
    struct string_pool note_texts;
    VECTOR(struct known_thread) known_threads;
    uint64_t last_time;
};

struct ingest *ingest_new(struct profile *profile, struct shared_syms *syms,
                          const struct profile_request *request, const struct filters *filters)
{
    struct ingest *ingest = must_malloc(sizeof *ingest);
    *ingest = (struct ingest){.profile = profile,
                              .request = request,
                              .filters = filters,
                              .reader = trc_reader_new(),
                              .translator = {.profile = profile, .syms = syms}};
    return ingest;
}

void ingest_free(struct ingest *ingest)
{
    trc_reader_free(ingest->reader);
    translator_free(&ingest->translator);
    counter_free(&ingest->counter);
    map_free(&ingest->processes);
    map_free(&ingest->threads);
    map_free(&ingest->notes);
    string_pool_free(&ingest->note_texts);
    vector_free(&ingest->known_threads);
    free(ingest);
}

static void close_run(struct ingest *ingest)
{
    if (!ingest->run)
        return;
    counter_finish(&ingest->counter, ingest->profile, ingest->run);
    map_free(&ingest->processes);
    map_free(&ingest->threads);
    map_free(&ingest->notes);
    ingest->run = NULL;
}

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    struct ingest *ingest = context;
    struct profile *profile = ingest->profile;
    if (segment->starts_run || !ingest->run) {
        close_run(ingest);
        ingest->run = vector_add(&profile->runs);
        ingest->run->facts = trc_run_copy(segment->run, &profile->arena);
        ingest->run->file = arena_string(&profile->arena, ingest->trace->path);
        if (!ingest->request->temporary)
            ingest->run->origin = arena_string(&profile->arena, ingest->trace->origin);
        ingest->run->end_time = segment->run->start_time;
    }
    if (segment->reset)
        translator_reset(&ingest->translator);
    ingest->known_threads.count = 0;
    return NULL;
}

/* Processes and threads go by their latest names. */
static void rename_to(struct profile *profile, const char **name, const char *latest)
{
    if (!text_equal(*name, latest))
        *name = arena_string(&profile->arena, latest);
}

static uint32_t intern_process(struct ingest *ingest, const struct trc_process *facts)
{
    struct profile *profile = ingest->profile;
    uint32_t next = (uint32_t)profile->processes.count;
    uint32_t id = map_intern(&ingest->processes, facts->serial, facts->pid, next);
    if (id == next)
        vector_add(&profile->processes)->run = (uint32_t)profile->runs.count - 1;
    struct trc_process *kept = &profile->processes.items[id].facts;
    const char *command = kept->command;
    rename_to(profile, &command, facts->command);
    *kept = *facts;
    kept->command = command;
    return id;
}

static struct known_thread meet_thread(struct ingest *ingest, const struct trc_tables *tables,
                                       size_t local)
{
    struct profile *profile = ingest->profile;
    const struct trc_thread *thread = &tables->threads.items[local];
    const struct trc_process *facts = &tables->processes.items[thread->process];
    uint32_t process = intern_process(ingest, facts), next = (uint32_t)profile->threads.count;
    uint32_t id = map_intern(&ingest->threads, process, thread->tid, next);
    if (id == next)
        vector_push(&profile->threads, (struct profile_thread){process, thread->tid});
    rename_to(profile, &profile->threads.items[id].name, thread->name);
    return (struct known_thread){.known = true, .id = id, .pid = facts->pid, .event = PROFILE_NONE};
}

static bool is_in_time(const struct ingest *ingest, uint64_t time)
{
    uint64_t start = ingest->run->facts.start_time, elapsed = time > start ? time - start : 0;
    return !ingest->filters->time ||
           (ingest->filters->from <= elapsed && elapsed < ingest->filters->until);
}

/*
 * count_sample() for the commonest case, with everything in registers: samples of the run's first
 * thread and event, without generated code. Returns the index of the first that is not one.
 */
static size_t count_first_group(struct ingest *ingest, const struct trc_batch *batch, size_t i)
{
    uint64_t thread = batch->thread[i], event = batch->event[i];
    const struct known_thread *known = &ingest->known_threads.items[thread];
    if (!known->known || known->event != event || known->group)
        return i;
    const struct trc_batch columns = *batch;
    const struct translated *stacks = ingest->translator.stacks.items;
    struct counter_front front = ingest->counter.front;
    for (; i < columns.count && columns.thread[i] == thread && columns.event[i] == event; i++) {
        struct translated stack = stacks[columns.stack[i]];
        if (stack.until != TRANSLATED_FOR_GOOD || stack.id >= front.by_stack.count ||
            !columns.samples[i])
            break;
        counter_front_add(&front, stack.id, (struct tally){columns.samples[i], columns.weight[i]});
    }
    ingest->counter.front.touched.count = front.touched.count;
    return i;
}

static inline void count_sample(struct ingest *ingest, const struct trc_batch *batch, size_t i)
{
    uint64_t time = MIN_OF(batch->time[i], SYMS_LATEST - 1);
    if (time < ingest->last_time)
        translator_expire(&ingest->translator);
    ingest->last_time = time;
    struct known_thread *thread = &ingest->known_threads.items[batch->thread[i]];
    if (!thread->known)
        *thread = meet_thread(ingest, batch->tables, (size_t)batch->thread[i]);
    struct translated stack = translate_stack(&ingest->translator, batch->tables,
                                              (uint32_t)batch->stack[i], time, thread->pid);
    struct tally tally = {batch->samples[i], batch->weight[i]};
    uint32_t event = (uint32_t)batch->event[i], cpu = (uint32_t)batch->cpu[i];

    enum profile_times times = ingest->request->times;
    if ((times == TIMES_ALL && !ingest->profile->samples_dropped) ||
        (times == TIMES_GENERATED && stack.until != TRANSLATED_FOR_GOOD)) {
        vector_push(&ingest->profile->samples,
                    (struct profile_sample){time, tally, thread->id, stack.id, cpu, event});
        if (times == TIMES_GENERATED)
            return;
    }
    if (!ingest->request->by_cpu)
        cpu = TRC_NO_CPU;
    if (thread->event != event || thread->cpu != cpu) {
        thread->group = counter_group(&ingest->counter, thread->id, event, cpu);
        thread->event = event;
        thread->cpu = cpu;
    }
    counter_add(&ingest->counter, thread->group, stack.id, tally);
}

static struct error *on_batch(void *context, const struct trc_batch *batch)
{
    struct ingest *ingest = context;
    struct profile_run *run = ingest->run;
    if (batch->run->event_count != run->facts.event_count)
        return error_new("%s: the segments of one run disagree about its events", run->file);
    translator_grow(&ingest->translator, batch->tables);
    vector_resize(&ingest->known_threads, batch->tables->threads.count);
    if (!ingest->filters->time)
        translator_sweep(&ingest->translator, batch->tables);
    counter_reserve(&ingest->counter, ingest->profile->stacks.count, batch->count);
    bool only_counting =
        !ingest->filters->time && !ingest->request->by_cpu && ingest->request->times == TIMES_NONE;
    for (size_t i = 0; i < batch->count; i++) {
        if (only_counting)
            i = count_first_group(ingest, batch, i);
        if (i < batch->count && batch->samples[i] && is_in_time(ingest, batch->time[i]))
            count_sample(ingest, batch, i);
    }
    uint64_t samples = 0, latest = run->end_time;
    for (size_t i = 0; i < batch->count; i++) {
        samples += batch->samples[i];
        latest = MAX_OF(latest, batch->time[i]);
    }
    run->samples += samples;
    run->end_time = latest;
    profile_limit_samples(ingest->profile, ingest->request->samples_limit);
    return NULL;
}

static void on_loss(void *context, const struct trc_loss *loss)
{
    struct profile_run *run = ((struct ingest *)context)->run;
    if (!run)
        return;
    vector_each (sum, &run->losses) {
        if (sum->kind == loss->kind && sum->event == loss->event) {
            sum->count += loss->count;
            return;
        }
    }
    vector_push(&run->losses, *loss);
}

static void on_note(void *context, const char *text)
{
    struct ingest *ingest = context;
    uint32_t note = string_pool_add(&ingest->note_texts, text);
    if (!ingest->run || !note)
        return;
    uint32_t next = (uint32_t)ingest->run->notes.count;
    if (map_intern(&ingest->notes, note, 0, next) == next)
        vector_push(&ingest->run->notes, arena_string(&ingest->profile->arena, text));
}

static struct bytes keep_bytes(struct profile *profile, struct bytes bytes)
{
    return (struct bytes){arena_copy(&profile->arena, bytes.data, bytes.size), bytes.size};
}

static struct error *on_page(void *context, const struct trc_page *page)
{
    struct ingest *ingest = context;
    struct trc_page copy = *page;
    copy.bytes = keep_bytes(ingest->profile, page->bytes);
    pages_add(ingest->profile, &copy);
    translator_expire(&ingest->translator);
    return NULL;
}

static struct error *on_file(void *context, const struct trc_file *file)
{
    struct profile *profile = ((struct ingest *)context)->profile;
    struct trc_file copy = *file;
    copy.path = arena_string(&profile->arena, file->path);
    copy.bytes = keep_bytes(profile, file->bytes);
    vector_push(&profile->files, copy);
    return NULL;
}

static void on_end(void *context, const struct trc_end *end)
{
    struct ingest *ingest = context;
    struct profile_run *run = ingest->run;
    if (!run)
        return;
    size_t size = run->facts.event_count * sizeof *end->enabled;
    run->finished = true;
    run->end_time = MAX_OF(run->end_time, end->time);
    run->enabled = arena_copy(&ingest->profile->arena, end->enabled, size);
    run->running = arena_copy(&ingest->profile->arena, end->running, size);
}

static void on_warning(void *context, const char *text)
{
    string_pool_add(&((struct ingest *)context)->profile->warnings, text);
}

struct error *ingest_trace(struct ingest *ingest, const struct input_trace *trace)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(trace->path, &fd));
    struct trc_visitor visitor = {
        .context = ingest,
        .segment = on_segment,
        .batch = on_batch,
        .loss = on_loss,
        .note = on_note,
        .page = ingest->request->pages ? on_page : NULL,
        .file = ingest->request->files ? on_file : NULL,
        .end = on_end,
        .warning = on_warning,
    };
    ingest->trace = trace;
    translator_reset(&ingest->translator);
    struct error *error = trc_read(ingest->reader, fd, inputs_shown_name(trace->path), &visitor);
    close_run(ingest);
    return error;
}
