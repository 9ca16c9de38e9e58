/* What the collector stated about runs, processes and threads. docs/trc-format.md has the keys. */
#pragma once

#include "postproc/profile/profile.h"

/* For a profile that is being made. It replaces an earlier value. */
void facts_add(struct profile *profile, struct profile_run *run, const struct trc_fact *fact);

/* Each gives the last value that was stated, or NULL. `process` is a serial, or TRC_FACT_OF_RUN. */
const char *facts_find(const struct profile_run *run, uint64_t process, uint32_t tid,
                       const char *key);
const char *facts_of_process(const struct profile *profile, const struct profile_process *process,
                             const char *key);
const char *facts_of_thread(const struct profile *profile, const struct profile_thread *thread,
                            const char *key);

static inline const char *facts_of_run(const struct profile_run *run, const char *key)
{
    return facts_find(run, TRC_FACT_OF_RUN, 0, key);
}

/* False when `value` is NULL or no number. */
bool facts_number(const char *value, uint64_t *number);
