#include "collect/output/trace_output.h"

#include "collect/output/keep_last.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/report.h"
#include "common/base/text.h"

enum {
    FILE_WARNINGS_SHOWN = 10,
    FILE_WARNINGS_COUNTED = 10000,
    /* Kept free under -L, for the warning that says so and for the last losses. */
    CLOSING_ROOM = 768,
    /* Bounds on what a sample adds when everything that it refers to is new. */
    SAMPLE_BOUND = 512,
    FRAME_BOUND = 32,
    FACT_BOUND = 32,
    MODULE_BOUND = 256,
    SEGMENT_BOUND = 64,
    MODULES_REMEMBERED = 16,
    /* --keep-last drops whole segments, so it cuts the size into this many. */
    SEGMENTS_IN_LIMIT = 8,
};

struct trace_output {
    const struct options *options;
    struct output_file file;
    struct keep_last *kept; /* with --keep-last, every chunk goes through it */
    struct trc_writer *writer;
    struct trace_totals totals;
    uint64_t attached;       /* bytes handed over, before compression */
    uint64_t attached_bytes; /* bytes written for them */
    uint64_t flushed_bound;  /* the writer's bound when nothing was pending */
    struct buffer withheld;
    bool opening, broken;

    struct map warned;
    size_t file_warnings;
    VECTOR(char *) early_warnings;
    VECTOR(struct trc_fact) early_facts;
    struct arena early_text;
    struct error *fact_failure; /* for the next flush to return */
};

struct trace_output *trace_output_new(const struct options *options)
{
    struct trace_output *output = must_calloc(1, sizeof *output);
    output->options = options;
    return output;
}

void trace_output_free(struct trace_output *output)
{
    if (output->writer)
        trc_writer_free(output->writer);
    keep_last_free(output->kept);
    output_close(&output->file);
    buffer_free(&output->withheld);
    map_free(&output->warned);
    vector_each (text, &output->early_warnings)
        free(*text);
    vector_free(&output->early_warnings);
    vector_free(&output->early_facts);
    arena_free(&output->early_text);
    error_free(output->fact_failure);
    free(output);
}

/* What a stream has taken cannot be withdrawn, so a run that fails to start must send nothing. */
static struct error *write_plainly(struct trace_output *output, struct bytes chunk)
{
    if (output->opening && output->file.stream) {
        buffer_append(&output->withheld, chunk.data, chunk.size);
        return NULL;
    }
    size_t withheld = output->withheld.size;
    output->withheld.size = 0;
    TRY(output_write(&output->file, output->withheld.data, withheld));
    return output_write(&output->file, chunk.data, chunk.size);
}

static struct error *write_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    struct trace_output *output = context;
    struct error *failure =
        output->kept ? keep_last_write(output->kept, role, chunk) : write_plainly(output, chunk);
    output->broken |= failure != NULL;
    if (failure)
        return failure;
    if (role == TRC_ROLE_ATTACHMENT)
        output->attached_bytes += chunk.size;
    output->totals.bytes =
        output->kept ? keep_last_size(output->kept) : output->totals.bytes + chunk.size;
    return NULL;
}

struct error *trace_output_open(struct trace_output *output, const char *path,
                                const struct trc_run *run)
{
    const struct options *options = output->options;
    struct trc_writer_limits limits = {0};
    if (!output->file.path)
        TRY(output_open(path, &output->file));
    if (options->keep_last) {
        output->kept = keep_last_new(&output->file, options->size_limit);
        limits.segment_bytes = MIN_OF(options->size_limit / SEGMENTS_IN_LIMIT, UINT64_C(4) << 20);
    }
    output->writer = trc_writer_new((struct trc_sink){write_chunk, output}, limits);
    output->opening = true;
    TRY(trc_writer_begin_run(output->writer, run));
    vector_each (fact, &output->early_facts)
        TRY(trc_writer_add_fact(output->writer, fact));
    TRY(trc_writer_flush(output->writer));
    output->opening = false;
    vector_each (text, &output->early_warnings)
        trc_writer_add_note(output->writer, *text);
    return NULL;
}

struct error *trace_output_reopen(struct trace_output *output, const char *path,
                                  const struct trc_run *run)
{
    trc_writer_free(TAKE(output->writer));
    /* Standard output is the command's or /dev/null by now. */
    if (!output->file.stream)
        output_close(&output->file);
    map_clear(&output->warned);
    output->totals = (struct trace_totals){0};
    output->attached = output->attached_bytes = output->file_warnings = 0;
    struct error *failure = trace_output_open(output, path, run);
    output->broken |= failure != NULL;
    return failure ? failure : trace_output_publish(output);
}

struct error *trace_output_publish(struct trace_output *output)
{
    struct error *failure = write_plainly(output, (struct bytes){0});
    if (!failure)
        failure = output_publish(&output->file, OUTPUT_KEEP_OLD);
    output->broken |= failure != NULL;
    return failure;
}

struct error *trace_output_flush(struct trace_output *output)
{
    if (output->broken)
        return TAKE(output->fact_failure);
    TRY(trc_writer_flush(output->writer));
    output->flushed_bound = trc_writer_pending_bound(output->writer);
    return NULL;
}

struct error *trace_output_end(struct trace_output *output, const struct trc_end *end)
{
    TRY(TAKE(output->fact_failure));
    if (output->file_warnings > FILE_WARNINGS_SHOWN)
        trace_output_warn(output, "%s%zu more warnings about files are not shown",
                          output->file_warnings == FILE_WARNINGS_COUNTED ? "at least " : "",
                          output->file_warnings - FILE_WARNINGS_SHOWN);
    return trc_writer_end_run(output->writer, end);
}

static bool fits(const struct trace_output *output, uint64_t size)
{
    uint64_t needed = trc_writer_pending_bound(output->writer) + size + CLOSING_ROOM;
    return output->totals.bytes + needed <= output->options->size_limit;
}

static uint64_t bound_of(const struct trace_output *output, const struct trc_sample *sample)
{
    const struct trc_keyed_module *seen[MODULES_REMEMBERED] = {0};
    uint64_t bound = SAMPLE_BOUND + (uint64_t)sample->frame_count * FRAME_BOUND +
                     trc_writer_facts_bound(output->writer, sample->thread->process->serial);
    for (size_t i = 0; i < sample->labels.count; i++)
        bound += strlen(sample->labels.items[i].key) + strlen(sample->labels.items[i].value) + 2;
    for (size_t i = 0; i < sample->frame_count; i++) {
        const struct trc_keyed_mapping *mapping = sample->frames[i].mapping;
        if (!mapping || seen[mapping->key % MODULES_REMEMBERED] == mapping->module)
            continue;
        seen[mapping->key % MODULES_REMEMBERED] = mapping->module;
        const struct module_info *info = &mapping->module->info;
        bound += MODULE_BOUND + strlen(info->path) + info->segment_count * SEGMENT_BOUND;
    }
    return bound;
}

/* What is pending shrinks a lot when it is compressed, so only a flush tells how much is left. */
static struct error *make_room(struct trace_output *output, const struct trc_sample *sample)
{
    uint64_t limit = output->options->size_limit;
    if (output->kept) {
        uint64_t bound = trc_writer_pending_bound(output->writer);
        return bound > output->flushed_bound + limit / SEGMENTS_IN_LIMIT
                   ? trace_output_flush(output)
                   : NULL;
    }
    if (fits(output, bound_of(output, sample)))
        return NULL;
    TRY(trace_output_flush(output));
    if (fits(output, bound_of(output, sample) + SAMPLE_BOUND))
        return NULL;
    AUTO_BUFFER struct buffer size = {0};
    text_append_size(&size, limit);
    trace_output_warn(output,
                      "recording stopped early, at the size limit of %s; raise -L, lower -F or add "
                      "--keep-last",
                      buffer_text(&size));
    output->totals.full = true;
    return NULL;
}

struct error *trace_output_go_back(struct trace_output *output)
{
    TRY(trace_output_flush(output));
    trc_writer_go_back(output->writer);
    return NULL;
}

struct error *trace_output_add_sample(struct trace_output *output, const struct trc_sample *sample)
{
    if (output->options->size_limit && !output->totals.full && !output->broken)
        TRY(make_room(output, sample));
    if (output->totals.full || output->broken)
        return NULL;
    output->totals.samples += sample->weight ? MAX_OF(sample->count, 1) : 0;
    return trc_writer_add_sample(output->writer, sample);
}

void trace_output_add_loss(struct trace_output *output, const struct trc_loss *loss)
{
    if (output->totals.full || output->broken)
        return;
    output->totals.losses[loss->kind] += loss->count;
    trc_writer_add_loss(output->writer, loss);
}

/* The run's own facts may use the closing room, since they say how it ended. */
static bool fact_fits(const struct trace_output *output, const struct trc_fact *fact)
{
    uint64_t size = FACT_BOUND + strlen(fact->key) + strlen(fact->value),
             limit = output->options->size_limit;
    if (!limit || output->kept)
        return true;
    return fact->process == TRC_FACT_OF_RUN
               ? output->totals.bytes + trc_writer_pending_bound(output->writer) + size <= limit
               : fits(output, size);
}

static struct error *add_fact(struct trace_output *output, const struct trc_fact *fact)
{
    if (!fact_fits(output, fact))
        TRY(trace_output_flush(output));
    return fact_fits(output, fact) ? trc_writer_add_fact(output->writer, fact) : NULL;
}

void trace_output_fact(struct trace_output *output, uint64_t process, uint32_t tid, const char *key,
                       const char *format, ...)
{
    AUTO_FREE char *value = FORMAT_ARGUMENTS(format);
    if (!output->writer)
        vector_push(&output->early_facts,
                    (struct trc_fact){process, tid, arena_string(&output->early_text, key),
                                      arena_string(&output->early_text, value)});
    else if (!output->broken)
        output->fact_failure = add_fact(output, &(struct trc_fact){process, tid, key, value});
}

void trace_output_process_gone(struct trace_output *output, uint64_t process)
{
    if (output->writer)
        trc_writer_forget_facts(output->writer, process);
}

bool trace_output_may_attach(struct trace_output *output, uint64_t size, const char *what)
{
    const struct options *options = output->options;
    if (output->broken)
        return false;
    /* Incompressible bytes grow a little, and each chunk has a frame. */
    uint64_t bound = size + size / 64 + SAMPLE_BOUND;
    const char *limit = NULL;
    if (size > options->save_limit - output->attached)
        limit = "--save-limit";
    else if (options->size_limit && (output->attached_bytes + bound > options->size_limit / 2 ||
                                     (!output->kept && !fits(output, bound))))
        limit = "-L";
    if (limit)
        trace_output_warn_of_file(output, "%s was not saved in full; raise %s", what, limit);
    else
        output->attached += size;
    return !limit;
}

struct error *trace_output_add_page(struct trace_output *output, const struct trc_page *page)
{
    return trc_writer_add_page(output->writer, page);
}

struct error *trace_output_add_file(struct trace_output *output, const struct trc_file *file)
{
    return trc_writer_add_file(output->writer, file);
}

static bool is_news(struct trace_output *output, const char *text)
{
    uint32_t count = (uint32_t)output->warned.count;
    return map_intern(&output->warned, hash_bytes(text, strlen(text), 0), 0, count) == count;
}

static void warn(struct trace_output *output, const char *text)
{
    report_warning("%s", text);
    bool has_room =
        !output->options->size_limit || output->kept || !output->writer ||
        output->totals.bytes + trc_writer_pending_bound(output->writer) + 2 * strlen(text) <
            output->options->size_limit;
    if (!output->writer)
        vector_push(&output->early_warnings, must_strdup(text));
    else if (!output->broken && has_room)
        trc_writer_add_note(output->writer, text);
}

void trace_output_warn(struct trace_output *output, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    if (is_news(output, text))
        warn(output, text);
}

void trace_output_warn_of_file(struct trace_output *output, const char *format, ...)
{
    if (output->file_warnings == FILE_WARNINGS_COUNTED)
        return;
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    if (is_news(output, text) && ++output->file_warnings <= FILE_WARNINGS_SHOWN)
        warn(output, text);
}

const struct trace_totals *trace_output_totals(const struct trace_output *output)
{
    return &output->totals;
}

int trace_output_stream(const struct trace_output *output)
{
    return output->file.stream ? output->file.fd : -1;
}

bool trace_output_is_broken(const struct trace_output *output)
{
    return output->broken;
}
