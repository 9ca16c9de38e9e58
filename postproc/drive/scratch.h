/* A drive's temporary files, which go when tprof does, however it ends. */
#pragma once

#include "common/base/buffer.h"
#include "postproc/drive/drive.h"

/* A new path that ends in `suffix`, in a directory that only this user can enter. */
struct error *scratch_path(struct drive *drive, const char *suffix, const char **path) MUST_CHECK;

/* What a program that ran to its end wrote. */
struct captured {
    int status;
    struct buffer out, err;
};

void captured_free(struct captured *captured);
#define AUTO_CAPTURED CLEANUP(captured_free)

/* Runs a program with `input` on its standard input, and keeps its output in temporary files. */
struct error *scratch_capture(struct drive *drive, const string_vector *words, struct bytes input,
                              struct captured *captured) MUST_CHECK;
/* The standard error as one line, or the status if that is empty. The drive holds it. */
const char *captured_complaint(struct drive *drive, struct captured *captured);
