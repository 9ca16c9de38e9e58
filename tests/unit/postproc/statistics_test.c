#include "tests/support/unit.h"

#include "postproc/compare/statistics.h"
#include "tests/support/random.h"

enum {
    TRIALS = 400,
    ROWS = 300,
    SAMPLES = 10000
};

struct scenario {
    size_t repetitions[SIDES];
    double new_rate;  /* the new side's sampling rate over the base's */
    double hot_share; /* row 0's on the new side; the base's is 10% */
    double run_noise; /* how much the machine's speed, and each row, differs between runs */
};

static double normal(struct random *random)
{
    return sqrt(-2 * log(random_fraction(random))) * cos(2 * M_PI * random_fraction(random));
}

static double poisson(struct random *random, double mean)
{
    if (mean > 200)
        return round(mean + sqrt(mean) * normal(random));
    double count = 0, product = random_fraction(random), least = exp(-mean);
    for (; product > least; count++)
        product *= random_fraction(random);
    return count;
}

static void simulate_run(struct random *random, const struct scenario *scenario, enum side side,
                         struct change *total, struct change *rows)
{
    double rate = side == SIDE_NEW ? scenario->new_rate : 1, sum = 0;
    double hot = side == SIDE_NEW ? scenario->hot_share : 0.10;
    double speed = 1 + scenario->run_noise * normal(random);
    for (size_t i = 0; i < ROWS; i++) {
        double share = i ? (1 - hot) * log1p(1 / (double)i) / log(ROWS) : hot;
        double wobble = 1 + scenario->run_noise * normal(random) / 2;
        double weight = poisson(random, SAMPLES * rate * share * speed * wobble) / rate;
        measure_add(&rows[i].measures[side], weight);
        sum += weight;
    }
    measure_add(&total->measures[side], sum);
}

/* The share of trials in which a gate of 0% trips, on any row or only on row 0. */
static double tripping(struct scenario scenario, bool only_hot)
{
    struct random random = {7};
    struct experiment experiment = {
        {scenario.repetitions[SIDE_NEW], scenario.repetitions[SIDE_BASE]},
        {1 / scenario.new_rate, 1}};
    double tripped = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct change total = {0}, rows[ROWS] = {0};
        for (enum side side = SIDE_NEW; side < SIDES; side++)
            for (size_t i = 0; i < scenario.repetitions[side]; i++)
                simulate_run(&random, &scenario, side, &total, rows);
        changes_judge(&experiment, &total, rows, ROWS);
        bool trips = !only_hot && change_exceeds(&total, &total, 0);
        for (size_t i = 0; i < (only_hot ? 1 : ROWS); i++)
            trips |= change_exceeds(&rows[i], &total, 0);
        tripped += trips;
    }
    return tripped / TRIALS;
}

TEST(incomplete_beta_gives_known_values)
{
    /* Eight or more heads in ten tosses; Student's 5% points for 1 and 10 degrees of freedom. */
    assert_float_equal(incomplete_beta(0.5, 8, 3), 56.0 / 1024, 1e-7);
    assert_float_equal(incomplete_beta(1 / (1 + 12.7062 * 12.7062), 0.5, 0.5), 0.05, 1e-5);
    assert_float_equal(incomplete_beta(10 / (10 + 2.22814 * 2.22814), 5, 0.5), 0.05, 1e-5);
    assert_float_equal(incomplete_beta(0.5, 1e8, 1e8), 0.5, 1e-4);
}

TEST(equal_profiles_rarely_trip_the_gate)
{
    assert_true(tripping((struct scenario){{1, 1}, 1, 0.10}, false) <= 0.05);
    assert_true(tripping((struct scenario){{1, 1}, 0.1, 0.10}, false) <= 0.05);
}

TEST(growth_from_10_to_15_percent_is_caught)
{
    assert_true(tripping((struct scenario){{1, 1}, 1, 0.15}, true) >= 0.95);
    assert_true(tripping((struct scenario){{5, 5}, 1, 0.15, 0.05}, true) >= 0.95);
}

TEST(repetitions_allow_for_a_noisy_machine)
{
    assert_true(tripping((struct scenario){{1, 1}, 1, 0.10, 0.1}, false) > 0.3);
    assert_true(tripping((struct scenario){{3, 3}, 1, 0.10, 0.1}, false) <= 0.05);
    assert_true(tripping((struct scenario){{1, 4}, 1, 0.10, 0.1}, false) <= 0.05);
}

TEST(the_threshold_is_a_share_of_the_base_total)
{
    struct change total = {{{10500}, {10000}}}, row = {{{1500}, {1000}}};
    changes_judge(&(struct experiment){{1, 1}, {1, 1}}, &total, &row, 1);
    assert_true(change_exceeds(&row, &total, 4.9));
    assert_false(change_exceeds(&row, &total, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(incomplete_beta_gives_known_values),
        cmocka_unit_test(equal_profiles_rarely_trip_the_gate),
        cmocka_unit_test(growth_from_10_to_15_percent_is_caught),
        cmocka_unit_test(repetitions_allow_for_a_noisy_machine),
        cmocka_unit_test(the_threshold_is_a_share_of_the_base_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
