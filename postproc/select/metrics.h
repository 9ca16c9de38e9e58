/* --metric: arithmetic on the weights of events. */
#pragma once

#include "postproc/profile/profile.h"

#define METRICS_MAX 16

struct metric_step {
    char symbol; /* one of + - * /; ~ negates; # is a number and e an event */
    double number;
    uint32_t event;
};

/* All of it is in an arena. */
struct metric {
    const char *name;
    const struct metric_step *steps; /* in postfix order */
    size_t step_count;
    uint64_t events, divisors; /* a bit for each event that it uses, and that it divides by */
};

/*
 * `typed` is NAME=EXPRESSION or a ready name. Every error is a usage error. Without a profile only
 * the form is checked, and the names of its events are appended to a non-null `events`.
 */
struct error *metric_parse(const char *typed, const struct profile *profile, struct arena *arena,
                           struct metric *metric, string_vector *events) MUST_CHECK;

/* From a tally for each event. NAN when they have too few samples for it to mean anything. */
double metric_value(const struct metric *metric, const struct tally *tallies);
/* With three or more significant digits. Nothing for NAN. */
void metric_append(struct buffer *out, double value);
