/* What changes the stacks themselves: --under, --own-code, --fold and callers that are none. */
#pragma once

#include "postproc/select/query.h"

static inline bool fold_is_wanted(const struct query *query)
{
    return query->under.count || query->own_code || query->folded.count;
}

/* Whether some stacks need fold_apply() whatever the query is. */
bool fold_is_needed(const struct profile *profile);

/*
 * Rewrites a new variant. A stack that would lose every frame keeps its innermost, so folding
 * loses no sample.
 */
void fold_apply(struct profile *variant, const struct query *query, struct warnings *warnings);
