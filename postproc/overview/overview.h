/* The overview is a list of short sections. One with nothing to say prints nothing. */
#pragma once

#include "postproc/advise/findings.h"
#include "postproc/select/regions.h"
#include "postproc/select/waits.h"
#include "postproc/views/view.h"

/* Percent of the time at work. Beyond it, waiting is the story, and CPU time gets few lines. */
#define MOSTLY_WAITING 30

/* The heaviest of the user's own functions, once libraries are charged to their callers. */
struct own_function {
    uint32_t function;
    uint64_t weight;
    struct profile_frame line; /* its heaviest */
};

struct overview {
    const struct rendering *to;
    const struct table *functions;   /* the first rows of the functions view */
    VECTOR(struct own_function) own; /* heaviest first */
    uint64_t foreign;                /* weight with none of the user's frames on its stack */
    struct wait_summary waits;
    struct regions regions;
    struct findings findings; /* the first few */
};

typedef void overview_section(const struct overview *overview);

void overview_find_own(struct overview *overview);
overview_section overview_print_own, overview_print_path, overview_print_waits, overview_print_heap,
    overview_print_openmp, overview_print_mpi;
/* The percentage of the time at work that was spent waiting. */
double overview_waiting_share(const struct overview *overview);
