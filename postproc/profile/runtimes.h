/* Runtimes that generate code, and what each must be told for that code to have names and callers.
 */
#pragma once

#include "postproc/profile/profile.h"

struct code_runtime {
    const char *name;
    const char *program, *library; /* how their names start; `library` may be NULL */
    const char *for_names;         /* its options that write a map */
    const char *for_callers;       /* its option that keeps frame pointers, or NULL */
    const char *while_running;     /* a command that writes a map later, with %u for the pid */
};

/* The runtime that made a module of generated code, or NULL. */
const struct code_runtime *runtime_of_module(const struct profile *profile,
                                             const struct profile_module *module);
