/* The paths at which a module's files may be, best first. Nothing is opened or verified here. */
#pragma once

#include "gensyms/find/search.h"
#include "gensyms/plan/plan.h"

struct candidates {
    const struct search *search;
    const struct wanted_module *module;
    struct arena *arena;
    string_vector *paths; /* appended to */
};

/* Where the module itself was: its recorded paths, or a kernel's usual places. */
void candidates_recorded(const struct candidates *list);
/* Its debug file or an unstripped copy. `debuglink` may be NULL. */
void candidates_for_debug(const struct candidates *list, const struct identity *identity,
                          const char *debuglink);
/* Files of -S that have its name. */
void candidates_by_name(const struct candidates *list);
/* Whether `path` has the module's name, as file_index_by_name() sees names. */
bool candidates_is_namesake(const struct wanted_module *module, const char *path);
