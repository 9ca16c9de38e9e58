/* Where a report goes. A file that is already there is replaced only by a complete report. */
#pragma once

#include "common/base/output_file.h"
#include "postproc/outputs.h"

/* A zeroed one is closed. */
struct destination {
    struct output_file file;
    FILE *stream;
    char *buffer;
    bool holds_trace;
};

/* NULL and "-" are standard output. A recording is never overwritten with a report. */
struct error *destination_open(struct destination *destination, const char *path,
                               const struct format *format) MUST_CHECK;
/* Reports any error in writing, and puts the file in place. */
struct error *destination_finish(struct destination *destination) MUST_CHECK;
void destination_close(struct destination *destination);
#define AUTO_DESTINATION CLEANUP(destination_close)
