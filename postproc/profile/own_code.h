/* Tells the user's code from system libraries, system headers and language runtimes. */
#pragma once

#include "postproc/profile/profile.h"

bool own_code_has_module(const struct profile_module *module);
bool own_code_has_function(const struct profile *profile, uint32_t function);
