/* --lookup: from addresses to functions, instructions, lines and inline chains. */
#pragma once

#include <stdio.h>

#include "postproc/lookup/answer.h"

/* All of it is borrowed. */
struct lookup_request {
    const string_vector *words;   /* [MODULE:]ADDRESS, or "-" for those on standard input */
    const string_vector *modules; /* where to look for an address that names none; empty for all */
    enum answer_style style;
    /* Gives a new profile with `pages` and `modules_only`, once for each thread. */
    struct error *(*load)(const void *context, struct warnings *warnings, struct profile **profile);
    const void *context;
    bool loads_cheaply; /* or else there is one thread */
};

/* One answer for each address, in order. An address that nothing names only adds to `warnings`. */
struct error *lookup_run(const struct lookup_request *request, FILE *out, struct warnings *warnings)
    MUST_CHECK;
