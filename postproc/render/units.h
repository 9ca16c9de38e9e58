/* How an event's weights are named and shown. All that depends on the unit is in one table. */
#pragma once

#include "postproc/profile/profile.h"

struct unit {
    const char *name;       /* of a weight as it is stored: "nanoseconds" */
    const char *pprof_name; /* the same, in pprof's words */
    const char *suffix;     /* the same, after an event's name: " (ns)" */
    const char *shown_name; /* of a weight as it is shown: "seconds" */
    const char *symbol;     /* the same, after a number: "s" */
    const char *title; /* the same, over a column; NULL where text shows samples in its place */
    double scale;      /* what is shown as 1 */
    int decimals;      /* in text; CSV and TSV have twice as many */
    bool is_time;
};

const struct unit *unit_of(const struct profile_event *event) NEVER_NULL;

static inline double unit_value(const struct unit *unit, double weight)
{
    return weight / unit->scale;
}

/* The bare number. Weights that are shown as they are stored are exact. */
void unit_append_value(struct buffer *out, const struct unit *unit, uint64_t weight, int decimals);
/* "1.500 s" */
void unit_append_amount(struct buffer *out, const struct unit *unit, uint64_t weight);
/* "4.2 ms" */
void unit_append_duration(struct buffer *out, double seconds);
