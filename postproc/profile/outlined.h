/* The functions that compilers make of OpenMP's parallel regions. */
#pragma once

#include "postproc/profile/profile.h"

bool outlined_is_region(const struct profile_function *function);
/* Gives each the short name of its function and its line. The others must have theirs. */
void outlined_name_regions(struct profile *profile);
