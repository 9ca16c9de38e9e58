/* Properties that every view has on any profile, checked on seeded ones. */
#include <unistd.h>

#include "common/base/text.h"
#include "formats/trc/reader.h"
#include "postproc/load/load.h"
#include "postproc/options.h"
#include "postproc/outputs.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"
#include "tests/support/unit.h"

#define SEEDS 12
#define RANKS_MAX 7

struct job {
    struct memory_file files[2 * RANKS_MAX];
    string_vector paths;
    uint64_t samples;
    struct warnings warnings;
};

static void job_free(struct job *job)
{
    for (size_t i = 0; i < job->paths.count; i++)
        memory_file_close(&job->files[i]);
    vector_free(&job->paths);
    warnings_free(&job->warnings);
}

static void add_file(struct job *job, const struct synthetic *shape,
                     void (*make)(const struct synthetic *, struct buffer *))
{
    AUTO_BUFFER struct buffer contents = {0};
    make(shape, &contents);
    job->files[job->paths.count] = memory_file_of(buffer_bytes(&contents));
    vector_push(&job->paths, job->files[job->paths.count].path);
}

/* Every third job has no snapshot. */
static void make_job(struct job *job, uint64_t seed)
{
    struct random random = {seed};
    struct synthetic shape = {.seed = seed};
    shape.functions = 1 + random_below(&random, 60);
    shape.modules = 1 + random_below(&random, 4);
    shape.processes = 1 + random_below(&random, 3);
    shape.threads = 1 + random_below(&random, 3);
    shape.depth = 1 + random_below(&random, 12);
    shape.generated = random_below(&random, 2) * 5;
    shape.ranks = 1 + random_below(&random, RANKS_MAX);
    for (; shape.rank < shape.ranks; shape.rank++) {
        shape.samples = 1 + random_below(&random, 700);
        shape.frequency = 100 + random_below(&random, 2000);
        job->samples += shape.samples;
        add_file(job, &shape, synthetic_trace);
        if (seed % 3)
            add_file(job, &shape, synthetic_snapshot);
    }
}

static struct profile *load(struct job *job, struct profile_request request)
{
    request.inputs = &job->paths;
    request.by_cpu = true;
    struct profile *profile = NULL;
    assert_ok(profile_load(&request, &job->warnings, &profile));
    return profile;
}

static struct selection *ask(struct job *job, const struct profile *profile, struct query query)
{
    struct selection *selection = NULL;
    assert_ok(selection_make(profile, &query, &job->warnings, &selection));
    return selection;
}

static void check_sum(const struct selection *selection, const struct options *options,
                      const struct view *view)
{
    AUTO_TABLE struct table table = table_for(selection->profile);
    view_run(view, selection, &options->settings, &table);
    struct tally whole = selection->events[0].total, sum = {0};
    for (size_t row = 0; row < table_row_count(&table); row++) {
        tally_add(&sum, *table_self(&table, row));
        assert_in_range(table_total(&table, row)->samples, table_self(&table, row)->samples,
                        whole.samples);
    }
    struct tally expected =
        view->traits & VIEW_EXPLAINS_UNNAMED ? selection->events[0].unnamed : whole;
    assert_int_equal(sum.samples, expected.samples);
    assert_int_equal(sum.weight, expected.weight);
}

static bool has_every_sample(const struct view *view)
{
    static const char *const partial[] = {"waits", "regions", "advice", NULL};
    return !view->pages && !view->times && !(view->traits & VIEW_ONE_SCREEN) &&
           !text_has_any(view->name, partial);
}

TEST(the_rows_of_every_view_add_up_to_the_samples)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        AUTO(profile) struct profile *profile = load(&job, (struct profile_request){.workers = 2});
        for (unsigned flags = 0; flags < 8; flags++) {
            struct options options = options_default();
            options.query.naming.no_inline = flags & 1;
            options.settings.inverted = flags & 2;
            options.settings.per_thread = flags & 4;
            AUTO(selection) struct selection *selection = ask(&job, profile, options.query);
            assert_int_equal(selection->events[0].total.samples, job.samples);
            for (const struct view *const *view = all_views; *view; view++)
                if (has_every_sample(*view))
                    check_sum(selection, &options, *view);
        }
    }
}

static bool stack_holds(const struct profile *profile, uint32_t stack, uint32_t function)
{
    for (; stack >= PROFILE_STACK_FIRST; stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = 0; i < location->frame_count; i++)
            if (profile_frames(profile, location)[i].function == function)
                return true;
    }
    return false;
}

TEST(a_total_counts_each_sample_whose_stack_holds_the_function_once)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        AUTO(profile) struct profile *profile = load(&job, (struct profile_request){.workers = 1});
        AUTO(selection) struct selection *selection = ask(&job, profile, (struct query){0});
        AUTO(aggregate)
        struct aggregate *counts = aggregate_new(selection, aggregate_by_function, NULL);
        aggregate_count_all(counts);
        uint32_t last = (uint32_t)selection->groups.count - 1;
        aggregate_count_groups(counts, &last, 1);
        for (uint32_t function = 0; function < profile->functions.count; function++) {
            uint64_t expected = 0;
            for (struct tallies each = tallies_of(vector_last(&selection->groups), NULL);
                 tallies_next(&each);)
                expected += stack_holds(profile, each.stack, function) ? each.tally.samples : 0;
            assert_int_equal(aggregate_total(counts, function)->samples, expected);
        }
    }
}

static char *all_views_as_json(struct job *job, const struct profile *profile, struct query query)
{
    struct options options = options_default();
    warnings_free(&job->warnings);
    AUTO(selection) struct selection *selection = ask(job, profile, query);
    char *text = NULL;
    size_t size = 0;
    struct rendering to = {selection, &options.settings, .out = open_memstream(&text, &size)};
    for (const struct view *const *view = all_views; *view; view++) {
        AUTO_TABLE struct table table = table_for(profile);
        view_run(*view, selection, &options.settings, &table);
        render_json(&to, &table);
    }
    fclose(to.out);
    return text;
}

/* Each request and query must give the same reports. */
static void check_same(struct job *job, struct profile_request a, struct profile_request b,
                       struct query query)
{
    AUTO(profile) struct profile *first = load(job, a);
    AUTO(profile) struct profile *second = load(job, b);
    AUTO_FREE char *first_text = all_views_as_json(job, first, query);
    AUTO_FREE char *second_text = all_views_as_json(job, second, query);
    assert_true(!strcmp(first_text, second_text));
}

TEST(reports_do_not_depend_on_the_number_of_threads)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        check_same(&job, (struct profile_request){.workers = 1},
                   (struct profile_request){.workers = 2 + seed % 5}, (struct query){0});
    }
}

TEST(a_variant_reports_as_a_profile_that_was_loaded_with_its_naming)
{
    CLEANUP(job_free) struct job job = {0};
    make_job(&job, 1);
    struct naming naming = {.no_inline = true};
    check_same(&job, (struct profile_request){0}, (struct profile_request){.naming = naming},
               (struct query){.naming = naming});
}

TEST(a_query_leaves_the_profile_as_it_was)
{
    CLEANUP(job_free) struct job job = {0};
    make_job(&job, 2);
    AUTO(profile)
    struct profile *profile = load(&job, (struct profile_request){.times = TIMES_ALL});
    AUTO_FREE char *before = all_views_as_json(&job, profile, (struct query){0});
    const char *name = "function_1";
    struct query narrow = {.filters = {.ranks = {&(struct number_range){0, 0}, 1},
                                       .window = {true, 0, 50000},
                                       .functions = {&name, 1}},
                           .naming.no_inline = true};
    AUTO_FREE char *narrowed = all_views_as_json(&job, profile, narrow);
    AUTO_FREE char *after = all_views_as_json(&job, profile, (struct query){0});
    assert_true(strcmp(before, narrowed));
    assert_true(!strcmp(before, after));
}

TEST(a_window_selects_the_same_samples_when_loading_and_afterwards)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        struct query query = {.filters.window = {true, 2000, 150000}};
        AUTO(profile)
        struct profile *whole = load(&job, (struct profile_request){.times = TIMES_ALL});
        AUTO(profile)
        struct profile *part = load(&job, (struct profile_request){.window = query.filters.window});
        AUTO(selection) struct selection *later = ask(&job, whole, query);
        AUTO(selection) struct selection *at_once = ask(&job, part, query);
        assert_in_range(later->events[0].total.samples, 1, job.samples - 1);
        assert_memory_equal(&later->events[0], &at_once->events[0], sizeof later->events[0]);
        assert_int_equal(later->groups.count, at_once->groups.count);
        assert_int_equal(later->tree.nodes.count, at_once->tree.nodes.count);
    }
}

TEST(labels_divide_the_samples)
{
    CLEANUP(job_free) struct job job = {0};
    add_file(&job, &(struct synthetic){.samples = 500, .depth = 4, .labels = 3}, synthetic_trace);
    AUTO(profile) struct profile *profile = load(&job, (struct profile_request){0});
    size_t labelled = 0;
    vector_each (group, &profile->groups) {
        struct query query = {.filters.labels = profile->label_sets.items[group->owner.labels]};
        AUTO(selection) struct selection *selection = ask(&job, profile, query);
        labelled += query.filters.labels.count > 0;
        assert_int_equal(call_tree_total(&selection->tree, 0, 0).samples,
                         query.filters.labels.count ? group->total.samples : 500);
    }
    assert_in_range(labelled, 2, 3);
}

struct whole_reading {
    uint64_t samples, warnings;
};

static struct error *count_batch(void *context, const struct trc_batch *batch)
{
    ((struct whole_reading *)context)->samples += batch->count;
    return NULL;
}

static void count_warning(void *context, const char *text)
{
    (void)text;
    ((struct whole_reading *)context)->warnings++;
}

/* Long enough for many segments, and so for several parts. */
TEST(a_trace_that_is_read_in_parts_gives_what_one_reading_does)
{
    struct synthetic shape = {
        .samples = 200000, .functions = 300, .threads = 3, .depth = 6, .frequency = 400};
    AUTO_BUFFER struct buffer trace = {0};
    synthetic_trace(&shape, &trace);
    for (size_t damaged = 0; damaged < 4; damaged++) {
        trace.data[trace.size * damaged / 4] ^= damaged != 0;
        CLEANUP(job_free) struct job job = {.files = {memory_file_of(buffer_bytes(&trace))}};
        vector_push(&job.paths, job.files[0].path);
        AUTO_VECTOR u64_vector cuts = {0};
        trc_find_cuts(job.files[0].path, &cuts);
        assert_true(damaged || cuts.count >= 2);
        AUTO(profile) struct profile *profile = load(&job, (struct profile_request){.workers = 3});
        AUTO(selection) struct selection *selection = ask(&job, profile, (struct query){0});

        struct whole_reading whole = {0};
        AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
        struct trc_visitor visitor = {&whole, .batch = count_batch, .warning = count_warning};
        lseek(job.files[0].fd, 0, SEEK_SET);
        assert_ok(trc_read(reader, job.files[0].fd, "trace", &visitor));
        assert_int_equal(selection->events[0].total.samples, whole.samples);
        assert_int_equal(profile->damage.count, whole.warnings);
        assert_int_equal(profile->runs.count, 1);
        assert_int_equal(whole.samples<shape.samples, damaged> 0);
        trace.data[trace.size * damaged / 4] ^= damaged != 0;
    }
}

TEST(the_deepest_stacks_are_counted_like_any_others)
{
    CLEANUP(job_free) struct job job = {0};
    struct synthetic shape = {.samples = 20, .functions = 3, .depth = TRC_DEPTH_MAX};
    add_file(&job, &shape, synthetic_trace);
    add_file(&job, &shape, synthetic_snapshot);
    struct options options = options_default();
    AUTO(profile) struct profile *profile = load(&job, (struct profile_request){0});
    AUTO(selection) struct selection *selection = ask(&job, profile, options.query);
    const struct view *callers = NULL, *tree = NULL;
    assert_ok(view_find("callers", &callers));
    assert_ok(view_find("tree", &tree));
    check_sum(selection, &options, callers);
    check_sum(selection, &options, tree);
    options.settings.inverted = true;
    check_sum(selection, &options, tree);
}

TEST(tallies_of_any_size_come_back_as_they_were_packed)
{
    static const uint32_t stacks[] = {2, (1u << 26) - 1, 1u << 26, UINT32_MAX - 1};
    static const struct tally tallies[] = {
        {1, 1000}, {63, 63000}, {64, 64000}, {1, 999}, {5, 1ull << 62}};
    AUTO_BUFFER struct buffer packed = {0};
    for (size_t i = 0; i < COUNT_OF(stacks) * COUNT_OF(tallies); i++)
        tallies_pack(&packed, stacks[i % COUNT_OF(stacks)], tallies[i % COUNT_OF(tallies)], 1000);
    struct profile_group group = {.packed = buffer_bytes(&packed), .period = 1000, .scale = 1};
    struct tallies each = tallies_of(&group, NULL);
    for (size_t i = 0; i < COUNT_OF(stacks) * COUNT_OF(tallies); i++) {
        assert_true(tallies_next(&each));
        assert_int_equal(each.stack, stacks[i % COUNT_OF(stacks)]);
        assert_memory_equal(&each.tally, &tallies[i % COUNT_OF(tallies)], sizeof each.tally);
    }
    assert_false(tallies_next(&each));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rows_of_every_view_add_up_to_the_samples),
        cmocka_unit_test(a_total_counts_each_sample_whose_stack_holds_the_function_once),
        cmocka_unit_test(reports_do_not_depend_on_the_number_of_threads),
        cmocka_unit_test(a_variant_reports_as_a_profile_that_was_loaded_with_its_naming),
        cmocka_unit_test(a_query_leaves_the_profile_as_it_was),
        cmocka_unit_test(a_window_selects_the_same_samples_when_loading_and_afterwards),
        cmocka_unit_test(labels_divide_the_samples),
        cmocka_unit_test(a_trace_that_is_read_in_parts_gives_what_one_reading_does),
        cmocka_unit_test(the_deepest_stacks_are_counted_like_any_others),
        cmocka_unit_test(tallies_of_any_size_come_back_as_they_were_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
