#include "postproc/load/choice.h"

#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/text.h"
#include "formats/trc/reader.h"

/* More than an end chunk takes. */
#define TAIL_SIZE 2048

static bool is_in_time(const struct run_choice *choice, const struct trc_run *run)
{
    uint64_t start = run->start_unix_time;
    return (!choice->since && !choice->until) ||
           (start && start >= choice->since && (!choice->until || start < choice->until));
}

/* A bit for each of the choice's tags that has the fact's key, if one of them has its value. */
static uint64_t tags_met_by(const struct run_choice *choice, const struct trc_fact *fact)
{
    if (fact->process != TRC_FACT_OF_RUN || !text_starts_with(fact->key, TRC_FACT_TAG_PREFIX))
        return 0;
    const char *key = fact->key + strlen(TRC_FACT_TAG_PREFIX);
    size_t length = strlen(key);
    uint64_t same_key = 0;
    bool is_met = false;
    for (size_t i = 0; i < choice->tags.count; i++) {
        const char *tag = choice->tags.items[i];
        if (strncmp(tag, key, length) != 0 || tag[length] != '=')
            continue;
        same_key |= UINT64_C(1) << i;
        is_met |= !strcmp(tag + length + 1, fact->value);
    }
    return is_met ? same_key : 0;
}

static bool has_all_tags(const struct run_choice *choice, uint64_t met)
{
    return (size_t)__builtin_popcountll(met) == choice->tags.count;
}

bool run_choice_takes(const struct run_choice *choice, const struct profile_run *run)
{
    uint64_t met = 0;
    vector_each (fact, &run->stated)
        met |= tags_met_by(choice, fact);
    return is_in_time(choice, &run->facts) && has_all_tags(choice, met);
}

struct look {
    const struct run_choice *choice;
    uint8_t id[RUN_ID_SIZE]; /* of the run at hand */
    uint64_t met;
    bool has_run, is_in_time, is_taken, is_undated;
};

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    struct look *look = context;
    if (segment->starts_run)
        look->met = 0;
    memcpy(look->id, segment->run->id, RUN_ID_SIZE);
    look->has_run = true;
    look->is_in_time = is_in_time(look->choice, segment->run);
    look->is_undated |= !look->is_in_time && !segment->run->start_unix_time;
    look->is_taken |= look->is_in_time && has_all_tags(look->choice, look->met);
    return NULL;
}

static void on_fact(void *context, const struct trc_fact *fact)
{
    struct look *look = context;
    look->met |= tags_met_by(look->choice, fact);
    look->is_taken |= look->is_in_time && has_all_tags(look->choice, look->met);
}

/* A run's id is random, so it stands in its end chunk as it is. */
static bool ends_with_run(int fd, uint64_t size, const uint8_t *id)
{
    uint8_t tail[TAIL_SIZE];
    size_t length = (size_t)MIN_OF(size, sizeof tail);
    return size > length && !error_discard(input_read_at(fd, size - length, tail, length)) &&
           memmem(tail, length, id, RUN_ID_SIZE);
}

/* What cannot be judged here is taken, for the loader to read or to complain of. */
static void look_at(struct trc_reader *reader, const char *path, struct look *look)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    struct trc_visitor visitor = {look, on_segment, .fact = on_fact, .extent = TRC_READ_HEAD};
    if (!strcmp(path, "-") || error_discard(input_open_regular(path, 0, &fd, &status)) ||
        error_discard(trc_read(reader, fd, path, &visitor)) || !look->has_run) {
        look->is_taken = true;
        return;
    }
    if (look->is_taken || ends_with_run(fd, (uint64_t)status.st_size, look->id))
        return;
    visitor.extent = TRC_READ_OUTLINE;
    look->is_taken |=
        lseek(fd, 0, SEEK_SET) != 0 || error_discard(trc_read(reader, fd, path, &visitor));
}

struct survey {
    const struct inputs *inputs;
    struct look *looks;
    struct trc_reader **readers;
};

static void run_job(void *context, size_t index, unsigned worker)
{
    struct survey *survey = context;
    if (!survey->readers[worker])
        survey->readers[worker] = trc_reader_new();
    look_at(survey->readers[worker], survey->inputs->traces.items[index].path,
            &survey->looks[index]);
}

static void drop_snapshots(struct inputs *inputs, const struct string_pool *roots)
{
    size_t kept = 0;
    vector_each (snapshot, &inputs->snapshots) {
        const char *ending = strrchr(snapshot->path, '.');
        AUTO_FREE char *trace =
            must_format("%.*s.trc", (int)(ending ? ending - snapshot->path : 0), snapshot->path);
        if (snapshot->named || !string_pool_find(roots, trace))
            inputs->snapshots.items[kept++] = *snapshot;
    }
    inputs->snapshots.count = kept;
}

void run_choice_narrow(const struct run_choice *choice, struct inputs *inputs,
                       struct warnings *warnings)
{
    size_t count = inputs->traces.count, undated = 0;
    unsigned workers = parallel_workers();
    AUTO_FREE struct look *looks = must_calloc(count + 1, sizeof *looks);
    AUTO_FREE struct trc_reader **readers = must_calloc(workers, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        looks[i].choice = choice;
    parallel_for(count, workers, run_job, &(struct survey){inputs, looks, readers});
    for (unsigned i = 0; i < workers; i++)
        if (readers[i])
            trc_reader_free(readers[i]);

    AUTO_STRING_POOL struct string_pool dropped = {0};
    inputs->traces.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct input_trace trace = inputs->traces.items[i];
        undated += looks[i].is_undated;
        if (looks[i].is_taken)
            inputs->traces.items[inputs->traces.count++] = trace;
        else
            string_pool_add(&dropped, trace.path);
    }
    drop_snapshots(inputs, &dropped);
    size_t kept = 0;
    vector_each (origin, &inputs->without_snapshot)
        if (!string_pool_find(&dropped, *origin))
            inputs->without_snapshot.items[kept++] = *origin;
    inputs->without_snapshot.count = kept;
    if (undated)
        warnings_add(warnings,
                     "--since and --until leave out the runs that have no date, in %zu %s", undated,
                     undated == 1 ? "trace" : "traces");
}
