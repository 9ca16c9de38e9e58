/* --under, --own-code and --fold, which change the stacks themselves. */
#pragma once

#include "postproc/select/query.h"

static inline bool fold_is_wanted(const struct query *query)
{
    return query->under.count || query->own_code || query->folded.count;
}

/*
 * Rewrites a new variant. A stack that would lose every frame keeps its innermost, so folding
 * loses no sample.
 */
void fold_apply(struct profile *variant, const struct query *query, struct warnings *warnings);
