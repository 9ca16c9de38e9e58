/* Traces and snapshots as text, in the form that the format pages in docs/ give. */
#pragma once

#include <stdio.h>

#include "common/base/error.h"

/* Each reads `fd` to its end, and prints damage as warnings. `name` is for messages. */
struct error *dump_trc(int fd, const char *name, FILE *out) MUST_CHECK;
struct error *dump_syms(int fd, const char *name, FILE *out) MUST_CHECK;
