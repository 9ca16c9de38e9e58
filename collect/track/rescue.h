/* Saves in the trace the sampled files that gensyms would not find, and the vDSO. */
#pragma once

#include "collect/track/module_table.h"

/*
 * Looks at every sampled module of the table. `saved` holds the identities that the trace has
 * already, and starts empty.
 */
struct error *rescue_modules(struct module_table *table, struct map *saved) MUST_CHECK;
/* A new trace has none of them. */
void rescue_start_again(struct module_table *table, struct map *saved);
