/* Properties that every view has on any profile, checked on seeded ones. */
#include "postproc/options.h"
#include "postproc/outputs.h"
#include "postproc/profile/tallies.h"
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
};

static void job_free(struct job *job)
{
    for (size_t i = 0; i < job->paths.count; i++)
        memory_file_close(&job->files[i]);
    vector_free(&job->paths);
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

static struct profile *load(const struct job *job, const struct options *options, unsigned workers)
{
    struct profile_request request = {.inputs = &job->paths, .by_cpu = true, .workers = workers};
    struct profile *profile = NULL;
    assert_ok(profile_load(&request, options, &profile));
    return profile;
}

static void check_sum(struct profile *profile, const struct options *options,
                      const struct view *view)
{
    AUTO_TABLE struct table table = table_for(profile);
    view_run(view, profile, &options->settings, &table);
    struct tally whole = profile->events.items[0].total, sum = {0};
    for (size_t row = 0; row < table_row_count(&table); row++) {
        tally_add(&sum, *table_self(&table, row));
        assert_in_range(table_total(&table, row)->samples, table_self(&table, row)->samples,
                        whole.samples);
    }
    struct tally expected = view->traits & VIEW_EXPLAINS_UNNAMED ? profile->unnamed[0] : whole;
    assert_int_equal(sum.samples, expected.samples);
    assert_int_equal(sum.weight, expected.weight);
}

TEST(the_rows_of_every_view_add_up_to_the_samples)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        for (unsigned flags = 0; flags < 8; flags++) {
            struct options options = options_default();
            options.no_inline = flags & 1;
            options.settings.inverted = flags & 2;
            options.settings.per_thread = flags & 4;
            AUTO(profile) struct profile *profile = load(&job, &options, 2);
            assert_int_equal(profile->events.items[0].total.samples, job.samples);
            for (const struct view *const *view = all_views; *view; view++)
                if (!(*view)->pages)
                    check_sum(profile, &options, *view);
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
        struct options options = options_default();
        AUTO(profile) struct profile *profile = load(&job, &options, 1);
        AUTO(aggregate)
        struct aggregate *counts = aggregate_new(profile, aggregate_by_function, NULL);
        aggregate_count_all(counts);
        const struct profile_run *run = vector_last(&profile->runs);
        aggregate_count_run(counts, (uint32_t)profile->runs.count - 1);
        for (uint32_t function = 0; function < profile->functions.count; function++) {
            uint64_t expected = 0;
            for (uint32_t i = run->first_group; i < run->first_group + run->group_count; i++)
                for (struct tallies each = tallies_of(profile, &profile->groups.items[i]);
                     tallies_next(&each);)
                    expected += stack_holds(profile, each.stack, function) ? each.tally.samples : 0;
            assert_int_equal(aggregate_total(counts, function)->samples, expected);
        }
    }
}

static char *all_views_as_json(const struct job *job, unsigned workers)
{
    struct options options = options_default();
    AUTO(profile) struct profile *profile = load(job, &options, workers);
    char *text = NULL;
    size_t size = 0;
    struct rendering to = {profile, &options.settings, .out = open_memstream(&text, &size)};
    for (const struct view *const *view = all_views; *view; view++) {
        AUTO_TABLE struct table table = table_for(profile);
        view_run(*view, profile, &options.settings, &table);
        render_json(&to, &table);
    }
    fclose(to.out);
    return text;
}

TEST(reports_do_not_depend_on_the_number_of_threads)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        CLEANUP(job_free) struct job job = {0};
        make_job(&job, seed);
        AUTO_FREE char *alone = all_views_as_json(&job, 1);
        AUTO_FREE char *shared = all_views_as_json(&job, 2 + seed % 5);
        assert_true(!strcmp(alone, shared));
    }
}

TEST(the_deepest_stacks_are_counted_like_any_others)
{
    CLEANUP(job_free) struct job job = {0};
    struct synthetic shape = {.samples = 20, .functions = 3, .depth = TRC_DEPTH_MAX};
    add_file(&job, &shape, synthetic_trace);
    add_file(&job, &shape, synthetic_snapshot);
    struct options options = options_default();
    AUTO(profile) struct profile *profile = load(&job, &options, 1);
    const struct view *callers = NULL, *tree = NULL;
    assert_ok(view_find("callers", &callers));
    assert_ok(view_find("tree", &tree));
    check_sum(profile, &options, callers);
    check_sum(profile, &options, tree);
    options.settings.inverted = true;
    check_sum(profile, &options, tree);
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
    struct tallies each = tallies_of(&(struct profile){0}, &group);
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
        cmocka_unit_test(the_deepest_stacks_are_counted_like_any_others),
        cmocka_unit_test(tallies_of_any_size_come_back_as_they_were_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
