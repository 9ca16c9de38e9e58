/* Tells the user's code from system libraries, system headers and language runtimes. */
#pragma once

#include "postproc/profile/profile.h"

bool own_code_has_module(const struct profile_module *module);
bool own_code_has_function(const struct profile *profile, uint32_t function);
/* For each stack, its innermost function of the user's that holds code. The caller frees them. */
uint32_t *own_code_of_stacks(const struct profile *profile);
