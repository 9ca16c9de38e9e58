#include "postproc/lookup/lookup.h"

#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/text.h"
#include "postproc/lookup/finder.h"
#include "postproc/profile/sort.h"

#define INPUT_SIZE_MAX (1u << 30)
#define BATCH_SIZE (1u << 17)
#define QUERIES_PER_WORKER 10000

struct worker {
    struct finder finder;
    struct buffer text;
    size_t unnamed;
};

/* Where an answer's text is. */
struct place {
    const struct buffer *text;
    size_t start, end;
};

/*
 * A batch is answered in the order of its addresses, a stretch by each worker, and then printed in
 * the order given. Each block of a snapshot is then read by one worker, while it is in the cache.
 */
struct lookup {
    enum answer_style style;
    struct queries queries;
    VECTOR(struct worker) workers;
    size_t first; /* the batch's first query */
    VECTOR(struct sort_item) order;
    VECTOR(struct place) places;
};

static void lookup_free(struct lookup *lookup)
{
    queries_free(&lookup->queries);
    vector_each (worker, &lookup->workers) {
        finder_free(&worker->finder);
        buffer_free(&worker->text);
    }
    vector_free(&lookup->workers);
    vector_free(&lookup->order);
    vector_free(&lookup->places);
}

static struct error *read_queries(const struct lookup_request *request, struct queries *queries)
{
    vector_each (word, request->words) {
        if (strcmp(*word, "-")) {
            TRY(queries_parse(queries, text_bytes(*word), NULL));
            continue;
        }
        AUTO_BUFFER struct buffer text = {0};
        TRY(error_wrap(input_read_all(STDIN_FILENO, INPUT_SIZE_MAX, &text), "standard input"));
        text_to_utf8(&text);
        TRY(queries_parse(queries, buffer_bytes(&text), "standard input"));
    }
    return NULL;
}

static void answer_stretch(void *context, size_t stretch, unsigned thread)
{
    (void)thread;
    struct lookup *lookup = context;
    struct worker *worker = &lookup->workers.items[stretch];
    size_t count = lookup->order.count, stretches = lookup->workers.count;
    worker->text.size = 0;
    for (size_t i = count * stretch / stretches; i < count * (stretch + 1) / stretches; i++) {
        size_t at = lookup->order.items[i].value, start = worker->text.size;
        const struct answer *answer =
            finder_answer(&worker->finder, lookup->queries.list.items[lookup->first + at]);
        worker->unnamed += !answer->function;
        answer_append(&worker->text, lookup->style, answer, lookup->first + at);
        lookup->places.items[at] = (struct place){&worker->text, start, worker->text.size};
    }
}

static void answer_batch(struct lookup *lookup, FILE *out)
{
    size_t count = MIN_OF(lookup->queries.list.count - lookup->first, (size_t)BATCH_SIZE);
    vector_resize(&lookup->order, count);
    vector_resize(&lookup->places, count);
    for (uint32_t i = 0; i < count; i++)
        lookup->order.items[i] =
            (struct sort_item){lookup->queries.list.items[lookup->first + i].address, i};
    sort_items(lookup->order.items, count);
    parallel_for(lookup->workers.count, (unsigned)lookup->workers.count, answer_stretch, lookup);
    vector_each (place, &lookup->places)
        fwrite(place->text->data + place->start, 1, place->end - place->start, out);
}

static void gather_warnings(struct lookup *lookup, struct warnings *warnings)
{
    size_t unnamed = 0;
    vector_each (worker, &lookup->workers) {
        unnamed += worker->unnamed;
        warnings_add_all(warnings, &worker->finder.warnings.texts.strings);
        profile_collect_warnings(worker->finder.profile, warnings);
    }
    if (!lookup->queries.list.count)
        warnings_add(warnings, "--lookup was given no address");
    if (unnamed)
        warnings_add(warnings,
                     "no name for %zu of %zu addresses; those of files are link-time addresses, as "
                     "nm shows them",
                     unnamed, lookup->queries.list.count);
}

struct error *lookup_run(const struct lookup_request *request, FILE *out, struct warnings *warnings)
{
    CLEANUP(lookup_free) struct lookup lookup = {.style = request->style};
    TRY(read_queries(request, &lookup.queries));
    size_t workers =
        MIN_OF((size_t)parallel_workers(), 1 + lookup.queries.list.count / QUERIES_PER_WORKER);
    for (size_t i = request->loads_cheaply ? workers : 1; i; i--)
        TRY(finder_open(&vector_add(&lookup.workers)->finder, request, &lookup.queries));

    AUTO_BUFFER struct buffer text = {0};
    struct json frame = {&text, JSON_SPACED};
    answer_append_head(&frame, request->style);
    fputs(buffer_text(&text), out);
    for (; lookup.first < lookup.queries.list.count; lookup.first += BATCH_SIZE)
        answer_batch(&lookup, out);
    gather_warnings(&lookup, warnings);
    text.size = 0;
    answer_append_tail(&frame, request->style, &warnings->texts.strings);
    fputs(buffer_text(&text), out);
    return NULL;
}
