/*
 * The whole profile in the formats of other viewers. docs/exports.md says what each one holds.
 * They may add warnings to the profile. The caller checks `out` for write errors.
 */
#pragma once

#include <stdio.h>

#include "postproc/render/settings.h"
#include "postproc/select/selection.h"

typedef struct error *exporter(const struct selection *selection,
                               const struct view_settings *settings, FILE *out);

/* One line for each stack, with the sort event's count. */
exporter export_folded;
/* profile.proto, gzipped. Binary: the caller keeps it off a terminal. */
exporter export_pprof;
exporter export_callgrind;
/* The Firefox Profiler's processed format. Load the profile with TIMES_ALL. */
exporter export_firefox;
/* For clang -fprofile-sample-use. */
exporter export_llvm_profile;
exporter export_order;

/* Whether those two cover the function: it is in a module of the user's, or one that was chosen. */
bool export_is_for_build(const struct selection *selection, uint32_t function);
