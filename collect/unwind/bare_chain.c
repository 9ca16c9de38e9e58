#include "collect/unwind/bare_chain.h"

static size_t drop(struct trc_frame *frames, size_t count, size_t index)
{
    if (index >= count)
        return count;
    memmove(frames + index, frames + index + 1, (count - index - 1) * sizeof *frames);
    return count - 1;
}

/*
 * PowerPC's kernel gives the link register, and then the word where a function with a frame saves
 * it, whether or not either holds a caller. The tables say which do.
 */
static size_t choose_first_caller(const struct rule *rule, const struct unwind_arch *arch,
                                  struct trc_frame *frames, size_t count)
{
    if (rule->kind != RULE_EXACT)
        return count > 2 && frames[1].address == frames[2].address ? drop(frames, count, 1) : count;
    if (rule->cfa.base == arch->sp && rule->cfa.offset == 0)
        return count;
    return drop(frames, count, rule->return_address.load ? 1 : 2);
}

size_t bare_chain_check(struct rule_cache *cache, const struct unwind_space *space,
                        const struct unwind_arch *arch, struct trc_frame *frames, size_t count,
                        enum trc_cut *cut)
{
    const struct site *inner = NULL;
    *cut = TRC_CUT_CHAIN;
    for (size_t i = 0; i < count; i++) {
        /* A frame pointer that was none leads outside all code. */
        if (!frames[i].mapping)
            return MAX_OF(i, 1);
        const struct site *site = rule_cache_site(cache, space, NULL, &frames[i]);
        if (i == 0 && arch && arch->chain == CHAIN_BACK)
            count = choose_first_caller(&site->rule, arch, frames, count);
        if (inner && inner->rule.kind == RULE_SWITCH && site->callee != inner->function) {
            *cut = TRC_CUT_SWITCH;
            return i;
        }
        if (site->rule.kind == RULE_OUTERMOST) {
            *cut = TRC_CUT_NONE;
            return i + 1;
        }
        *cut = site->flags & SITE_IN_STARTER ? TRC_CUT_NONE : TRC_CUT_CHAIN;
        inner = site;
    }
    return count;
}
