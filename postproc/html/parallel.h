/*
 * Time in MPI and OpenMP. They wait by spinning, so a rank or thread that waits for another uses as
 * much CPU time as that one, and only what is left without them says which has the most to do.
 */
#pragma once

#include "postproc/profile/profile.h"

bool parallel_has_function(const struct profile *profile, uint32_t function);
/* For each stack, whether such a function runs beneath the user's last frame. The caller frees. */
bool *parallel_mark_stacks(const struct profile *profile) NEVER_NULL;
