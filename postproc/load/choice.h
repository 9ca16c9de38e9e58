/* --tag, --since and --until: which runs to load. */
#pragma once

#include "postproc/load/inputs.h"
#include "postproc/profile/profile.h"

/* A zeroed one takes every run. */
struct run_choice {
    string_vector tags;    /* KEY=VALUE; a run must have one of the values given for each key */
    uint64_t since, until; /* of its start, in microseconds since 1970, `until` left out; or 0 */
};

static inline bool run_choice_is_set(const struct run_choice *choice)
{
    return choice && (choice->tags.count || choice->since || choice->until);
}

bool run_choice_takes(const struct run_choice *choice, const struct profile_run *run);

/* Drops the traces that have no such run, with their own snapshots, and unpacks no samples. */
void run_choice_narrow(const struct run_choice *choice, struct inputs *inputs,
                       struct warnings *warnings);
