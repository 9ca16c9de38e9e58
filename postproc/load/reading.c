#include "postproc/load/reading.h"

#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/report.h"
#include "postproc/load/ingest.h"

/* More traces than this keep every core busy without being divided. */
#define DIVIDED_TRACES_MAX 64
#define WAITING_ROWS_MAX 200000

struct job {
    const struct input_trace *trace;
    struct trc_part part;
};

struct reading {
    const struct inputs *inputs;
    const struct profile_request *request;
    VECTOR(struct job) jobs;
    struct worker *workers;
    struct shared_syms syms;
    struct turns turns;
    size_t jobs_done;

    /* Only for the job whose turn it is. */
    struct profile *profile;
    struct ingest *ingest;
    struct warnings *warnings;
    const struct input_trace *finished; /* it was read to its end, so its later parts are void */
    struct error *only_error;           /* of the only trace */
    struct progress progress;
};

struct worker {
    struct reading *reading;
    size_t job;
    struct trc_reader *reader;
    struct digest digest;
};

/* Waits for the job's turn, which it then keeps, and hands in its digest. False if it is void. */
static bool hand_in(struct worker *worker)
{
    struct reading *reading = worker->reading;
    const struct input_trace *trace = reading->jobs.items[worker->job].trace;
    digest_finish(&worker->digest);
    turns_wait(&reading->turns, worker->job);
    if (reading->finished != trace)
        ingest_digest(reading->ingest, &worker->digest, trace);
    digest_clear(&worker->digest);
    return reading->finished != trace;
}

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    digest_segment(&((struct worker *)context)->digest, segment);
    return NULL;
}

static void on_segment_end(void *context)
{
    hand_in(context);
}

static struct error *on_batch(void *context, const struct trc_batch *batch)
{
    struct worker *worker = context;
    const struct reading *reading = worker->reading;
    digest_batch(&worker->digest, batch, reading->request,
                 __atomic_load_n(&reading->profile->has_times, __ATOMIC_RELAXED));
    if (worker->digest.rows.count > WAITING_ROWS_MAX)
        hand_in(worker);
    return NULL;
}

static void on_loss(void *context, const struct trc_loss *loss)
{
    vector_push(&((struct worker *)context)->digest.losses, *loss);
}

static void on_note(void *context, const char *text)
{
    struct digest *digest = &((struct worker *)context)->digest;
    vector_push(&digest->notes, arena_string(&digest->arena, text));
}

static void on_fact(void *context, const struct trc_fact *fact)
{
    struct digest *digest = &((struct worker *)context)->digest;
    vector_push(&digest->facts,
                (struct trc_fact){fact->process, fact->tid, arena_string(&digest->arena, fact->key),
                                  arena_string(&digest->arena, fact->value)});
}

static struct error *on_file(void *context, const struct trc_file *file)
{
    struct digest *digest = &((struct worker *)context)->digest;
    struct trc_file copy = *file;
    copy.path = arena_string(&digest->arena, file->path);
    copy.bytes.data = arena_copy(&digest->arena, file->bytes.data, file->bytes.size);
    vector_push(&digest->files, copy);
    return NULL;
}

static struct error *on_page(void *context, const struct trc_page *page)
{
    struct worker *worker = context;
    if (hand_in(worker))
        ingest_page(worker->reading->ingest, page);
    return NULL;
}

static void on_end(void *context, const struct trc_end *end)
{
    struct worker *worker = context;
    if (hand_in(worker))
        ingest_end(worker->reading->ingest, end);
}

static void on_warning(void *context, const char *text)
{
    struct worker *worker = context;
    if (hand_in(worker))
        warnings_add(worker->reading->warnings, "%s", text);
}

static struct error *read_part(struct worker *worker, struct job *job)
{
    const struct profile_request *request = worker->reading->request;
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(job->trace->path, &fd));
    struct trc_visitor visitor = {
        .context = worker,
        .segment = on_segment,
        .segment_end = on_segment_end,
        .batch = on_batch,
        .loss = on_loss,
        .note = on_note,
        .fact = on_fact,
        .page = request->pages ? on_page : NULL,
        .file = request->files ? on_file : NULL,
        .end = on_end,
        .warning = on_warning,
    };
    return trc_read_part(worker->reader, fd, inputs_shown_name(job->trace->path), &visitor,
                         &job->part);
}

static void finish_trace(struct reading *reading, const struct job *job, struct error **error)
{
    ingest_close_run(reading->ingest);
    reading->finished = job->trace;
    if (*error && reading->inputs->traces.count == 1)
        reading->only_error = TAKE(*error);
    else if (*error)
        warnings_add(reading->warnings, "%s; the report is of the other traces", (*error)->message);
}

static void read_snapshots_ahead(struct reading *reading)
{
    struct syms_read_ahead at = {0};
    bool more = true;
    while (more && __atomic_load_n(&reading->jobs_done, __ATOMIC_RELAXED) < reading->jobs.count) {
        pthread_mutex_lock(&reading->syms.lock);
        more = syms_set_read_ahead(reading->syms.set, &at);
        pthread_mutex_unlock(&reading->syms.lock);
    }
}

/* The index after the last job is for a core that has nothing left to read. */
static void run_job(void *context, size_t index, unsigned number)
{
    struct reading *reading = context;
    if (index == reading->jobs.count) {
        read_snapshots_ahead(reading);
        return;
    }
    struct worker *worker = &reading->workers[number];
    struct job *job = &reading->jobs.items[index];
    worker->job = index;
    AUTO(error) struct error *error = read_part(worker, job);
    if (hand_in(worker) && !job->part.stopped)
        finish_trace(reading, job, &error);
    progress_step(&reading->progress);
    __atomic_add_fetch(&reading->jobs_done, 1, __ATOMIC_RELAXED);
    turns_pass(&reading->turns);
}

static void list_jobs(struct reading *reading)
{
    vector_each (trace, &reading->inputs->traces) {
        AUTO_VECTOR u64_vector cuts = {0};
        if (reading->inputs->traces.count <= DIVIDED_TRACES_MAX && strcmp(trace->path, "-"))
            trc_find_cuts(trace->path, &cuts);
        for (size_t i = 0; i <= cuts.count; i++)
            vector_push(&reading->jobs, (struct job){trace,
                                                     {i ? cuts.items[i - 1] : 0,
                                                      i < cuts.count ? cuts.items[i] : 0}});
    }
}

static void run_jobs(struct reading *reading)
{
    unsigned count = reading->request->workers ? reading->request->workers : parallel_workers();
    AUTO_FREE struct worker *workers = reading->workers = must_calloc(count, sizeof *workers);
    for (unsigned i = 0; i < count; i++)
        workers[i] = (struct worker){reading, .reader = trc_reader_new()};
    parallel_for(reading->jobs.count + 1, count, run_job, reading);
    for (unsigned i = 0; i < count; i++) {
        trc_reader_free(workers[i].reader);
        digest_free(&workers[i].digest);
    }
}

struct error *read_traces(struct interner *interner, const struct inputs *inputs,
                          const struct profile_request *request, struct warnings *warnings)
{
    struct profile *profile = interner->profile;
    struct reading reading = {.inputs = inputs,
                              .request = request,
                              .syms = {profile->syms, PTHREAD_MUTEX_INITIALIZER},
                              .turns = TURNS_INITIALIZER,
                              .profile = profile,
                              .warnings = warnings};
    AUTO(ingest) struct ingest *ingest = ingest_new(interner, &reading.syms, request);
    reading.ingest = ingest;
    list_jobs(&reading);
    size_t earlier = warnings->texts.strings.count;
    progress_start(&reading.progress, "reading traces", reading.jobs.count);
    run_jobs(&reading);
    progress_finish(&reading.progress);
    vector_free(&reading.jobs);

    const string_vector *texts = &warnings->texts.strings;
    for (size_t i = earlier; i < texts->count; i++)
        vector_push(&profile->damage, profile_keep_text(profile, texts->items[i]));
    if (reading.only_error || profile->runs.count)
        return reading.only_error;
    return error_new("%s: nothing could be read%s%s",
                     inputs_shown_name(inputs->traces.items[0].origin), texts->count ? ": " : "",
                     texts->count ? *vector_last(texts) : "");
}
