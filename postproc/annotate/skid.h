/* Which events --skid corrects, and where their samples go. */
#pragma once

#include "postproc/select/selection.h"

/* A bit for each event whose samples land after the instruction that caused them. */
uint64_t skid_event_mask(const struct profile *profile);
/*
 * For each location of a profile loaded with `pages`: the address one instruction back where that
 * is not ambiguous, and else its own. The caller frees it.
 */
uint64_t *skid_origins(const struct selection *selection) NEVER_NULL;

/* As selection_make(). With `skid`, a first selection shows where the samples belong. */
struct error *skid_select(const struct profile *profile, struct query query, bool skid,
                          struct warnings *warnings, struct selection **selection) MUST_CHECK;
