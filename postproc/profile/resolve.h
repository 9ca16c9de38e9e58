/* Joins a profile's modules and locations with the snapshots. Each location is looked up once. */
#pragma once

#include "postproc/profile/intern.h"

/* Gives each module its name, its layers and its `code`. */
void resolve_modules(struct profile *profile);
/* The same, after adding the modules that only a snapshot knows. */
void resolve_modules_of_layers(struct interner *interner);
/* The module as the trace has it, with a layer's segments where the trace has none. */
struct module_info resolve_segments(const struct profile_module *module);

/* Makes the symbols, functions and frames, as profile->naming says. */
void resolve_locations(struct profile *profile);
