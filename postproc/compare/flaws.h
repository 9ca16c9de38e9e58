/* Finds what would let a side look fast for the wrong reason: missing input, or a failed run. */
#pragma once

#include "postproc/compare/compare.h"

/* Each appends sentences, which the arena holds. */
void flaws_of_endings(const struct comparison *comparison, struct arena *arena,
                      string_vector *flaws);
/* `percent` is the growth that must not hide in CPU time that was not sampled. */
void flaws_of_input(const struct comparison *comparison, double percent, struct arena *arena,
                    string_vector *flaws);
