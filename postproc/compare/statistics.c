#include "postproc/compare/statistics.h"

#include <math.h>

/* The total's part of the significance level. The rows share the rest. */
#define TOTAL_SHARE 0.25
#define BISECTIONS 24

/* The continued fraction of DLMF 8.17.22, by Lentz's method. It needs about sqrt(a + b) terms. */
static double beta_fraction(double x, double a, double b)
{
    const double tiny = 1e-300;
    double value = 1, above = 1, below = 0;
    for (unsigned term = 1; term < 1000000; term++) {
        double m = term >> 1;
        double numerator = term & 1 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        above = 1 + numerator / above;
        below = 1 + numerator * below;
        above = fabs(above) < tiny ? tiny : above;
        below = 1 / (fabs(below) < tiny ? tiny : below);
        value *= above * below;
        if (!(fabs(above * below - 1) > 1e-12))
            break;
    }
    return 1 / value;
}

double incomplete_beta(double x, double a, double b)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x));
    if (x < (a + 1) / (a + b + 2))
        return front * beta_fraction(x, a, b) / a;
    return 1 - front * beta_fraction(1 - x, b, a) / b;
}

/*
 * Sampling alone. If nothing changed, each of a row's samples fell on the new side with a chance
 * that only the rates and the repetitions decide, which makes an exact binomial test.
 */
static double sampling_p_value(const struct experiment *experiment, const struct change *change)
{
    double samples[SIDES], exposure[SIDES];
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        samples[side] = change->measures[side].sum / experiment->sample_weight[side];
        exposure[side] = (double)experiment->repetitions[side] / experiment->sample_weight[side];
    }
    enum side larger = change->delta > 0 ? SIDE_NEW : SIDE_BASE;
    double chance = exposure[larger] / (exposure[SIDE_NEW] + exposure[SIDE_BASE]);
    return fmin(1, 2 * incomplete_beta(chance, samples[larger], samples[!larger] + 1));
}

/* Student's test on the spread between repetitions, which is at least that of sampling. */
static double spread_p_value(const struct experiment *experiment, const struct change *change)
{
    double squares = 0, freedom = 0, scale = 0, sampling = 0;
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        double count = (double)experiment->repetitions[side];
        squares += change->measures[side].sum_of_squares -
                   change->measures[side].sum * change->means[side];
        freedom += count - 1;
        scale += 1 / count;
        sampling += change->means[side] * experiment->sample_weight[side] / count;
    }
    if (freedom < 1)
        return 0;
    double t_squared = change->delta * change->delta / fmax(squares / freedom * scale, sampling);
    return incomplete_beta(freedom / (freedom + t_squared), freedom / 2, 0.5);
}

static void judge(const struct experiment *experiment, struct change *change, double level)
{
    for (enum side side = SIDE_NEW; side < SIDES; side++)
        change->means[side] = change->measures[side].sum / (double)experiment->repetitions[side];
    change->delta = change->means[SIDE_NEW] - change->means[SIDE_BASE];
    change->p_value = change->delta == 0 ? 1
                                         : fmax(sampling_p_value(experiment, change),
                                                spread_p_value(experiment, change));
    change->significant = change->p_value < level;
}

static double size_of(const struct change *change)
{
    return change->measures[SIDE_NEW].sum + change->measures[SIDE_BASE].sum;
}

void changes_judge(const struct experiment *experiment, struct change *total, struct change *rows,
                   size_t count)
{
    double all = 0, tested = 0;
    for (size_t i = 0; i < count; i++) {
        all += size_of(&rows[i]);
        tested += size_of(&rows[i]) > 0;
    }
    judge(experiment, total, SIGNIFICANCE_LEVEL * TOTAL_SHARE);
    /* Bonferroni's rule with weights: half by size, so that a long tail does not drown a hot row.
     */
    for (size_t i = 0; i < count; i++) {
        double weight = all > 0 ? (size_of(&rows[i]) / all + 1 / tested) / 2 : 0;
        judge(experiment, &rows[i], SIGNIFICANCE_LEVEL * (1 - TOTAL_SHARE) * weight);
    }
}

/* As if each new repetition had been the base's mean plus `growth`, with the spread that it has. */
static bool would_detect(const struct experiment *experiment, struct change total, double growth)
{
    struct measure *measure = &total.measures[SIDE_NEW];
    double count = (double)experiment->repetitions[SIDE_NEW];
    double spread = measure->sum_of_squares - measure->sum * total.means[SIDE_NEW];
    double mean = total.means[SIDE_BASE] + growth;
    *measure = (struct measure){count * mean, spread + count * mean * mean};
    judge(experiment, &total, SIGNIFICANCE_LEVEL * TOTAL_SHARE);
    return total.significant;
}

double change_detectable(const struct experiment *experiment, const struct change *total)
{
    double low = 0, high = total->means[SIDE_BASE];
    for (int doublings = 0; !would_detect(experiment, *total, high); high *= 2)
        if (++doublings == BISECTIONS)
            return INFINITY;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(would_detect(experiment, *total, middle) ? &high : &low) = middle;
    }
    return high;
}

bool change_exceeds(const struct change *change, const struct change *total, double percent)
{
    return change->significant && change->delta > total->means[SIDE_BASE] * percent / 100;
}
