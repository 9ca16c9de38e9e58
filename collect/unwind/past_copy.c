#include "collect/unwind/past_copy.h"

/* A frame record. */
struct link {
    uint64_t address, fp;
    bool from_kernel; /* which does not tell `fp` */
};

void past_copy_keep_up(struct walk *walk)
{
    struct chain_cursor *chain = &walk->chain;
    uint64_t record = walk->return_slot - walk->arch->word;
    if (chain->next == chain->end || (chain->knows_fp && record != chain->fp))
        return;
    bool agrees = (chain->knows_fp || (walk->inner->flags & SITE_CHAINED)) &&
                  walk_frame_at(walk, *chain->next, true).address == walk->frame.address;
    chain->next = agrees ? chain->next + 1 : chain->end;
    chain->knows_fp = machine_load(&walk->state, record, &chain->fp);
}

static bool find_link(const struct walk *walk, struct link *link)
{
    const struct chain_cursor *chain = &walk->chain;
    uint64_t fp = 0;
    bool knows_fp = machine_register(&walk->state, walk->arch->fp, &fp);
    *link = (struct link){0};
    if (chain->next < chain->end && (!chain->knows_fp || (knows_fp && fp == chain->fp))) {
        *link = (struct link){*chain->next, .from_kernel = true};
        return true;
    }
    return knows_fp && fp % walk->arch->word == 0 && machine_load(&walk->state, fp, &link->fp) &&
           machine_load(&walk->state, fp + walk->arch->word, &link->address) && link->fp != fp;
}

static void move_to(struct walk *walk, struct trc_frame frame, const struct site *site)
{
    walk->inner = walk->site;
    walk->frame = frame;
    walk->site = site;
    walk->past_copy = true;
    walk->guessed = false;
}

/* The record is that of a frameless function's caller, which stays to be followed. */
static enum step fill_gap(struct walk *walk, const struct trc_frame *outer, const struct site *site)
{
    if (!walk->inner || !walk->frame.is_return ||
        outer->mapping->module != walk->frame.mapping->module)
        return STEP_FAILED;
    struct runtime_gap gap = {walk->inner->function, walk->site->function, site->callee};
    struct trc_frame frame = {walk->frame.mapping, .is_return = true};
    frame.address = rule_cache_fill_gap(walk->cache, walk->space, &walk->frame, &gap);
    if (!frame.address)
        return STEP_FAILED;
    move_to(walk, frame, rule_cache_site(walk->cache, walk->space, walk->arch, &frame));
    return STEP_MADE;
}

/* Whether a record that leads to `caller` is this frame's own. */
static bool owns_record(const struct walk *walk, const struct trc_frame *frame,
                        const struct site *caller)
{
    const struct site *site = walk->site;
    if (site->function && site->function == caller->callee &&
        frame->mapping->module == walk->frame.mapping->module)
        return true;
    if (site->rule.kind == RULE_MISSING)
        return !(site->flags & SITE_FRAMELESS) && !(caller->flags & SITE_CALLS_FRAMED) &&
               (caller->flags & SITE_FOLLOWS_CALL) && !walk_doubts_frame_pointer(walk);
    return site->rule.kind == RULE_EXACT && (site->flags & SITE_CHAINED) &&
           ((caller->flags & SITE_FOLLOWS_CALL) || caller->rule.kind == RULE_OUTERMOST);
}

enum step past_copy_step(struct walk *walk)
{
    struct link link;
    if (walk->site->rule.kind == RULE_OUTERMOST)
        return STEP_END;
    if (!unwind_arch_chains_frames(walk->arch) || !find_link(walk, &link))
        return STEP_FAILED;
    struct trc_frame frame = walk_frame_at(walk, link.address, true);
    bool skips = !frame.mapping && link.from_kernel && (walk->site->flags & SITE_SPARE_RECORD) &&
                 walk->chain.end - walk->chain.next > 1;
    if (skips)
        frame = walk_frame_at(walk, walk->chain.next[1], true);
    if (!frame.mapping)
        return STEP_FAILED;
    const struct site *caller = rule_cache_site(walk->cache, walk->space, walk->arch, &frame);
    if (!owns_record(walk, &frame, caller))
        return walk->site->rule.kind == RULE_SWITCH && !(walk->site->flags & SITE_CHAINED)
                   ? fill_gap(walk, &frame, caller)
                   : STEP_FAILED;
    walk->chain.next = link.from_kernel ? walk->chain.next + 1 + skips : walk->chain.end;
    walk->chain.knows_fp = false;
    walk->state.registers.known = 0;
    if (!link.from_kernel)
        unwind_registers_set(&walk->state.registers, walk->arch->fp, link.fp);
    move_to(walk, frame, caller);
    return STEP_MADE;
}
