/*
 * Finds the rule for an address in the best source that has one, and remembers it. Pointers into
 * the cache last until rule_cache_trim(). A zeroed cache is empty.
 */
#pragma once

#include "collect/unwind/runtime.h"
#include "common/base/map.h"

#define RECENT_SITES 1024

struct rule_cache {
    /* The callers of most stacks are the same few, and these stay in the processor's cache. */
    struct recent_site {
        uint64_t module, place;
        const struct site *site;
    } recent[RECENT_SITES];
    struct map site_numbers, module_numbers;
    struct map gap_distances; /* from the switcher's return address to the missing one */
    VECTOR(const struct site *) sites;
    VECTOR(struct cached_module *) modules;
    operation_vector operations;
    struct arena arena;
    size_t table_memory;
};

void rule_cache_free(struct rule_cache *cache);
/* Forgets what is over the budget. Call it between stacks. */
void rule_cache_trim(struct rule_cache *cache);

/* `frame` has a mapping. With `arch`, a file of another architecture counts as unreadable. */
const struct site *rule_cache_site(struct rule_cache *cache, const struct unwind_space *space,
                                   const struct unwind_arch *arch, const struct trc_frame *frame)
    NEVER_NULL;
/*
 * The return address of a frame that is missing between `switcher` and the next in its chain of
 * frame pointers, or 0. It is in the same mapping.
 */
uint64_t rule_cache_fill_gap(struct rule_cache *cache, const struct unwind_space *space,
                             const struct trc_frame *switcher, const struct runtime_gap *gap);
