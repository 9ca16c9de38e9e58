/* What a profile itself shows to be worth changing. Each finding rests on a measurement. */
#pragma once

#include "postproc/annotate/listing.h"
#include "postproc/render/settings.h"

/* All strings last as long as the selection. */
struct finding {
    const char *word;
    uint32_t event;
    struct tally stake;
    double percent;                /* of the CPU time or, for waits, of the time at work */
    uint32_t function;             /* the profile's, or PROFILE_NONE */
    const char *name;              /* of the function whose text has the place; or NULL */
    const char *path;              /* or NULL */
    uint32_t line;                 /* or 0 */
    const char *headline;          /* a few words */
    const char *evidence, *remedy; /* a sentence each */
    bool is_of_openmp;
};

struct findings {
    const struct selection *selection;
    const struct view_settings *settings;
    uint32_t event;             /* that measures the processor's time */
    VECTOR(struct finding) all; /* the most at stake first */
};

/* The profile must have been loaded with `pages`. */
struct findings findings_of(const struct selection *selection,
                            const struct view_settings *settings);
static inline void findings_free(struct findings *findings)
{
    vector_free(&findings->all);
}
#define AUTO_FINDINGS CLEANUP(findings_free)

/* "solve (app.c:12)", or "" for a finding without a place. */
const char *finding_place(const struct findings *findings, const struct finding *finding)
    NEVER_NULL;

/* The rest is for the finders, each of which has a file. */

typedef void finder(struct findings *findings);
finder find_in_code, find_in_stacks, find_imbalance;

double findings_percent(const struct findings *findings, struct tally stake);
/* Whether there are enough samples, and `least` percent of the time. */
bool findings_matter(const struct findings *findings, struct tally stake, double least);
/* A finding about the processor's time, at a function or at none. */
struct finding finding_at(const struct findings *findings, const char *word, struct tally stake,
                          uint32_t function);
const char *findings_text(const struct findings *findings, const char *format, ...)
    PRINTF_LIKE(2, 3) NEVER_NULL;
