/*
 * The page's own numbering of modules, functions, paths and locations. It holds only what the page
 * shows, and gives a function of the base the number of its namesake. It borrows the profiles.
 */
#pragma once

#include "postproc/compare/compare.h"

/* From a profile's indexes to the page's; PROFILE_NONE for what the page does not hold. */
struct catalog_side {
    const struct selection *selection;
    uint32_t *modules, *functions, *locations;
    uint32_t *stacks; /* filled by columns_put_stacks() */
};

/* The made-up module, function and location of the missing top of a stack. */
#define CATALOG_CUT 0

/* The first of the profiles' entries that it stands for; index is PROFILE_NONE for the cut. */
struct catalog_entry {
    struct catalog_side *side;
    uint32_t index;
    bool lumped; /* a function that stands for all the unnamed code of its module */
};

struct catalog {
    const struct comparison *comparison; /* NULL without --base, and so is base.selection */
    struct catalog_side run, base;
    VECTOR(struct catalog_entry) modules, functions, locations;
    struct string_pool paths; /* a path's index in the page is its number here less one */
    struct string_pool range_labels;
    struct map ranges; /* unnamed functions, by module and label */
    struct map lumps;  /* lumped functions, by the comparison's pair */
};

void catalog_init(struct catalog *catalog, const struct selection *selection,
                  const struct comparison *comparison);
void catalog_free(struct catalog *catalog);
#define AUTO_CATALOG CLEANUP(catalog_free)

/* Each gives the page's index, and adds whatever the entry refers to. */
uint32_t catalog_module(struct catalog *catalog, struct catalog_side *side, uint32_t module);
uint32_t catalog_function(struct catalog *catalog, struct catalog_side *side, uint32_t index);
/* The function that stands for one of the comparison's pairs. */
uint32_t catalog_pair(struct catalog *catalog, uint32_t pair);
/* The location of a stack's innermost frame, which may be the cut. */
uint32_t catalog_location_of(struct catalog *catalog, struct catalog_side *side, uint32_t stack);
/* -1 for NULL. */
int catalog_path(struct catalog *catalog, const char *path);
