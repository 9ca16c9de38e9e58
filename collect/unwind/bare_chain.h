/* Checks a chain that the kernel found by frame pointers, where there is no copy of the stack. */
#pragma once

#include "collect/unwind/rule_cache.h"

/* See unwind_check_chain(). */
size_t bare_chain_check(struct rule_cache *cache, const struct unwind_space *space,
                        const struct unwind_arch *arch, struct trc_frame *frames, size_t count,
                        enum trc_cut *cut);
