/* Opens a perf.data file or pipe, and reads all that comes before and after its records. */
#pragma once

#include "collect/import/recording.h"

struct perf_input {
    int fd;             /* owned, and positioned at the first record */
    uint64_t offset;    /* of that record */
    uint64_t size;      /* of the records, or UINT64_MAX when they go on to the end */
    int64_t written_at; /* seconds since 1970, or 0 for a pipe */
    bool unfinished;    /* perf never completed the header */
    bool facts_damaged; /* what follows the records is missing or unreadable */
};

/* Close the input whether or not this succeeds. Errors do not name the file. */
struct error *perf_input_open(const char *path, struct perf_input *input,
                              struct recording *recording) MUST_CHECK;
void perf_input_close(struct perf_input *input);
