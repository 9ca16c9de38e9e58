/* Whether a difference between two sides is more than noise. docs/comparing.md has the method. */
#pragma once

#include "postproc/compare/match.h"

/* The chance that equal profiles show any significant change. */
#define SIGNIFICANCE_LEVEL 0.05

/* One row's weight on one side, over the side's repetitions. */
struct measure {
    double sum, sum_of_squares;
};

static inline void measure_add(struct measure *measure, double weight)
{
    measure->sum += weight;
    measure->sum_of_squares += weight * weight;
}

struct experiment {
    size_t repetitions[SIDES];
    double sample_weight[SIDES]; /* the mean weight of a sample */
};

struct change {
    struct measure measures[SIDES];
    /* What changes_judge() adds. */
    double means[SIDES], delta; /* for one repetition */
    double p_value;             /* two-sided, before allowing for the number of rows */
    bool significant;
};

/* Judges the total and the rows together, so that the level holds for all of them at once. */
void changes_judge(const struct experiment *experiment, struct change *total, struct change *rows,
                   size_t count);
/* The least growth of a judged total that would have been significant, for one repetition. */
double change_detectable(const struct experiment *experiment, const struct change *total);
/* It grew significantly, and by more than `percent` of the base's total. */
bool change_exceeds(const struct change *change, const struct change *total, double percent);

/* The regularised incomplete beta function, for a and b above 0. */
double incomplete_beta(double x, double a, double b);
