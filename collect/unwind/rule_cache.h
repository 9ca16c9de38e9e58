/*
 * Finds the rule for an address in the best source that has one, and remembers it. Pointers into
 * the cache last until rule_cache_trim(). A zeroed cache is empty.
 */
#pragma once

#include "collect/unwind/layout.h"
#include "collect/unwind/rule.h"
#include "common/base/map.h"

enum site_flags {
    SITE_FOLLOWS_CALL = 1,
    /* That call is a direct one, to a function that has tables and keeps a frame pointer. */
    SITE_CALLS_FRAMED = 2,
    /* It has no tables, and no code between it and the last tables sets a frame pointer. */
    SITE_FRAMELESS = 4,
    SITE_IN_STARTER = 8, /* see layout.starters */
};

/* What is known about one address. */
struct site {
    uint8_t flags;
    struct rule rule;
};

#define RECENT_SITES 1024

struct rule_cache {
    /* The callers of most stacks are the same few, and these stay in the processor's cache. */
    struct recent_site {
        uint64_t module, place;
        const struct site *site;
    } recent[RECENT_SITES];
    struct map site_numbers, module_numbers;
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
