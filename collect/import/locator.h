/*
 * Gives the modules of a perf recording their identities, and finds their files.
 *
 * A file is taken when its build id is the recorded one. A module that was recorded without one is
 * unverified, and gets a file only from the recording's own host, --sysroot or -S.
 */
#pragma once

#include "collect/import/file_search.h"
#include "collect/import/recording.h"
#include "collect/session/session.h"

struct locator {
    struct session *session;
    const struct recording *recording;
    const struct trc_run *run;
    int64_t written_at; /* when the recording was, or 0 */
    bool same_host, same_kernel;
    struct file_search search;
    size_t missing_count;
    char *first_missing;
    struct error *failure; /* of writing the trace */
};

/* The arguments must outlive the locator. A zeroed one may be freed too. */
struct module_locator locator_start(struct locator *locator, struct session *session,
                                    const struct recording *recording, const struct trc_run *run,
                                    int64_t written_at);
/* Warns of the files for want of which stacks were cut. */
void locator_report(const struct locator *locator);
void locator_free(struct locator *locator);
