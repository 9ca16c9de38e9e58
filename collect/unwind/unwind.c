#include "collect/unwind/unwind.h"

#include "collect/unwind/bare_chain.h"
#include "collect/unwind/code.h"
#include "collect/unwind/lost_registers.h"
#include "collect/unwind/past_copy.h"

#define PUSHES_TRIED 8
#define CONFIRMING_STEPS 4
/* A frame pointer further above the stack pointer than this is on another stack, or is none. */
#define FRAME_SIZE_MAX (8u << 20)
/* The usual kernel.perf_event_max_stack, less the sampled address and any frames of the kernel. */
#define LONG_CHAIN 100

struct unwinder {
    struct rule_cache cache;
};

struct unwinder *unwinder_new(void)
{
    return must_calloc(1, sizeof(struct unwinder));
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder)
        rule_cache_free(&unwinder->cache);
    free(unwinder);
}

static inline bool address_of(const struct walk *walk, const struct rule_value *value,
                              uint64_t *result)
{
    if (value->operation_count)
        return machine_evaluate(&walk->state, walk->cache->operations.items + value->offset,
                                value->operation_count, result);
    if (!machine_register(&walk->state, value->base, result))
        return false;
    *result = unwind_arch_wrap(walk->arch, *result + (uint64_t)value->offset);
    return true;
}

static inline bool value_of(const struct walk *walk, const struct rule_value *value,
                            uint64_t *result)
{
    return address_of(walk, value, result) &&
           (!value->load || machine_load(&walk->state, *result, result));
}

/*
 * Tables may still place a register on the stack after an epilogue has popped it. That place is
 * below the stack pointer, outside the copy, and the register itself has the value.
 */
__attribute__((always_inline)) static inline bool
saved_value(const struct walk *walk, const struct rule_value *value, uint8_t slot, uint64_t *result)
{
    /* Nearly every register is saved at an offset from the CFA. */
    if (value->base == SLOT_CFA)
        *result = walk->state.registers.values[SLOT_CFA] + (uint64_t)value->offset;
    else if (!address_of(walk, value, result))
        return false;
    if (!value->load || machine_load(&walk->state, *result, result))
        return true;
    return *result < walk->state.stack_start && !walk->frame.is_return &&
           machine_register(&walk->state, slot, result);
}

static bool find_cfa(const struct walk *walk, const struct rule *rule, uint64_t *cfa)
{
    const struct unwind_arch *arch = walk->arch;
    if (!walk->sp_is_bound || rule->cfa.base != arch->sp)
        return value_of(walk, &rule->cfa, cfa);
    /* The frame pointer addresses the frame record, and the rule says where in the frame that is.
     */
    for (const struct rule_value *saved = rule->saved; saved < rule->saved + rule->saved_count;
         saved++) {
        if (saved->target == arch->fp && saved->base == SLOT_CFA &&
            machine_register(&walk->state, arch->fp, cfa)) {
            *cfa -= (uint64_t)saved->offset;
            return *cfa - (uint64_t)rule->cfa.offset >= walk->state.registers.values[arch->sp];
        }
    }
    /* Code generators, unlike compilers, put the record at the top of its frame. */
    return value_of(walk, &rule->cfa, cfa);
}

static void restore_registers(struct walk *walk, const struct rule *rule, uint64_t sp)
{
    struct unwind_registers *registers = &walk->state.registers;
    uint64_t values[UNWIND_REGISTER_COUNT], known = registers->known;
    for (unsigned i = 0; i < rule->saved_count; i++) {
        uint8_t slot = rule->saved[i].target;
        values[i] = 0;
        known &= ~(UINT64_C(1) << slot);
        known |= (uint64_t)saved_value(walk, &rule->saved[i], slot, &values[i]) << slot;
    }
    registers->values[walk->arch->sp] = sp;
    for (unsigned i = 0; i < rule->saved_count; i++)
        registers->values[rule->saved[i].target] = values[i];
    /* A call overwrites the link register. */
    if (rule->kind != RULE_SIGNAL && walk->arch->link != SLOT_NONE)
        known &= ~(UINT64_C(1) << walk->arch->link);
    registers->known = known;
}

/* Moves to the caller, unless its site has one of the `refused` flags. A failure changes nothing.
 */
static enum step follow(struct walk *walk, const struct rule *rule, uint8_t refused)
{
    const struct unwind_arch *arch = walk->arch;
    struct unwind_registers *registers = &walk->state.registers;
    uint64_t cfa, pc;
    if (!find_cfa(walk, rule, &cfa))
        return STEP_FAILED;
    registers->values[SLOT_CFA] = cfa;
    registers->known |= UINT64_C(1) << SLOT_CFA;
    if (!saved_value(walk, &rule->return_address, arch->link, &pc))
        return STEP_FAILED;
    if (pc == 0)
        return rule->kind == RULE_EXACT ? STEP_END : STEP_FAILED;
    uint64_t sp = cfa - arch->cfa_above_sp;
    /* A caller takes up stack, except that PowerPC's C library calls the vDSO with no frame. */
    bool must_rise = walk->frame.is_return && (arch->chain != CHAIN_BACK || pc == registers->pc);
    /* A signal handler may have a stack of its own. */
    if (rule->kind != RULE_SIGNAL && sp < registers->values[arch->sp] + must_rise)
        return STEP_FAILED;
    struct trc_frame frame = walk_frame_at(walk, pc, rule->kind != RULE_SIGNAL);
    if (!frame.mapping)
        return STEP_FAILED;
    const struct site *site = rule_cache_site(walk->cache, walk->space, arch, &frame);
    if (rule->kind == RULE_INFERRED && site->rule.kind != RULE_SIGNAL &&
        (!(site->flags & SITE_FOLLOWS_CALL) || (site->flags & refused)))
        return STEP_FAILED;
    if (!rule->return_address.load || !address_of(walk, &rule->return_address, &walk->return_slot))
        walk->return_slot = 0;
    restore_registers(walk, rule, sp);
    registers->pc = frame.address;
    walk->frame = frame;
    walk->inner = walk->site;
    walk->site = site;
    walk->sp_is_bound = false;
    return STEP_MADE;
}

/*
 * Whether an interrupted function has yet to chain its frame. After a call of its own, the link
 * register points back into the function, so one that points elsewhere is its return address.
 */
static bool returns_by_link(struct walk *walk, const struct rule *chain)
{
    uint64_t link, cfa, chained;
    if (walk->frame.is_return || !machine_register(&walk->state, walk->arch->link, &link))
        return false;
    struct trc_frame caller = walk_frame_at(walk, link, true);
    if (!caller.mapping || caller.mapping == walk->frame.mapping)
        return false;
    if (!chain || !value_of(walk, &chain->cfa, &cfa) ||
        !machine_load(&walk->state, cfa + (uint64_t)chain->return_address.offset, &chained))
        return true;
    return walk_frame_at(walk, chained, true).address != caller.address;
}

static enum step follow_chain(struct walk *walk, const struct rule *chain)
{
    const struct unwind_arch *arch = walk->arch;
    uint64_t cfa;
    if (!value_of(walk, &chain->cfa, &cfa) || cfa % arch->word)
        return STEP_FAILED;
    if (arch->chain == CHAIN_BACK && cfa == 0)
        return STEP_END;
    /* A record that returns from another function's call is that function's, not this one's. */
    enum step step = follow(walk, chain, SITE_CALLS_FRAMED);
    if (step == STEP_MADE) {
        walk->sp_is_bound = arch->chain == CHAIN_FLOATING;
        walk->state.registers.known &=
            UINT64_C(1) << arch->sp | (arch->fp == SLOT_NONE ? 0 : UINT64_C(1) << arch->fp);
    }
    return step;
}

/* Whether the tables lead from here to a frame whose pointer is `fp`, through others with none. */
static bool leads_to_owner(struct walk walk, uint64_t fp)
{
    uint64_t value;
    for (unsigned steps = 0; walk.site->rule.kind == RULE_EXACT; steps++) {
        if (walk.site->rule.cfa.base != walk.arch->sp)
            return steps > 0 && walk.site->rule.cfa.base == walk.arch->fp &&
                   machine_register(&walk.state, walk.arch->fp, &value) && value == fp;
        if (walk.state.registers.values[walk.arch->sp] > fp ||
            follow(&walk, &walk.site->rule, 0) != STEP_MADE)
            break;
    }
    return false;
}

/*
 * On x86, code that keeps no frame pointer leaves a distant caller's in place, and following that
 * would skip frames. A return address near the top of the stack can show whose it is.
 */
static bool step_past_frameless(struct walk *walk)
{
    uint64_t fp, sp = walk->state.registers.values[walk->arch->sp], word;
    if (!machine_register(&walk->state, walk->arch->fp, &fp))
        return false;
    for (int pushed = 0; pushed <= PUSHES_TRIED && sp < fp; pushed++, sp += walk->arch->word) {
        if (!machine_load(&walk->state, sp, &word) || !walk_mapping_of(walk, word))
            continue;
        struct walk caller = *walk;
        struct rule entry;
        code_entry_rule(walk->arch, pushed, &entry);
        if (follow(&caller, &entry, 0) == STEP_MADE && leads_to_owner(caller, fp)) {
            *walk = caller;
            return true;
        }
    }
    return false;
}

/*
 * Code that keeps no frame pointer may still save the one that it was given, beside its return
 * address. Such a pair below the record that the pointer addresses shows a frame in between.
 */
static bool hides_frames(const struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    uint64_t fp, word;
    if (!machine_register(&walk->state, arch->fp, &fp))
        return true;
    for (uint64_t at = walk->state.registers.values[arch->sp];
         at < fp && machine_load(&walk->state, at, &word); at += arch->word)
        if (word == fp && machine_load(&walk->state, at + arch->word, &word) &&
            walk_frame_at(walk, word, true).mapping)
            return true;
    return false;
}

/* On x86 such a stub may align the stack without keeping a frame pointer. */
static bool step_past_trampoline(struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    struct rule entry;
    uint64_t fp;
    if (arch->link != SLOT_NONE || !walk->inner || !(walk->inner->flags & SITE_TRAMPOLINED) ||
        (machine_register(&walk->state, arch->fp, &fp) &&
         fp == walk->state.registers.values[arch->sp]))
        return false;
    code_entry_rule(arch, 1, &entry);
    return follow(walk, &entry, 0) == STEP_MADE;
}

static enum step step_without_rule(struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    struct rule chain, entry;
    bool generated = walk_in_generated(walk);
    bool interrupted = !walk->frame.is_return;
    bool chained = code_chain_rule(arch, &chain) && (arch->chain != CHAIN_GENERATED || generated) &&
                   !(walk->site->flags & SITE_FRAMELESS);
    if (generated && step_past_trampoline(walk))
        return STEP_MADE;
    if (arch->link == SLOT_NONE && (interrupted || !generated) && step_past_frameless(walk))
        return STEP_MADE;
    if (walk_doubts_frame_pointer(walk) && hides_frames(walk))
        return STEP_FAILED;
    enum step step = STEP_FAILED;
    if (chained && !returns_by_link(walk, &chain))
        step = follow_chain(walk, &chain);
    if (step != STEP_FAILED || !interrupted)
        return step;
    if (arch->link != SLOT_NONE && !returns_by_link(walk, chained ? &chain : NULL))
        return STEP_FAILED;
    code_entry_rule(arch, 0, &entry);
    walk->guessed = true;
    return follow(walk, &entry, 0);
}

static enum step step_out(struct walk *walk)
{
    const struct rule *rule = &walk->site->rule;
    walk->guessed =
        walk->sp_is_bound && rule->kind != RULE_MISSING && rule->cfa.base == walk->arch->sp;
    switch (rule->kind) {
    case RULE_UNREADABLE:
    case RULE_SWITCH:
        return STEP_FAILED;
    case RULE_MISSING:
        return step_without_rule(walk);
    case RULE_OUTERMOST:
        return STEP_END;
    default:
        /* A link register that is stale would pass for a return address. */
        walk->guessed |=
            rule->kind == RULE_INFERRED && walk->arch->code.infer_rule && !walk->frame.is_return;
        return follow(walk, rule, 0);
    }
}

/* Whether the frame reaches past the end of the copy, as far as its rule or its pointer tell. */
static bool outgrows_copy(const struct walk *walk)
{
    const struct rule *rule = &walk->site->rule;
    struct rule chain;
    uint64_t end = walk->state.stack_start + walk->state.stack.size, cfa;
    if (rule->kind == RULE_MISSING) {
        if ((walk->site->flags & SITE_FRAMELESS) || !code_chain_rule(walk->arch, &chain))
            return false;
        return value_of(walk, &chain.cfa, &cfa) && cfa > end && cfa - end < FRAME_SIZE_MAX;
    }
    return !find_cfa(walk, rule, &cfa) || cfa + 4 * walk->arch->word > end ||
           rule->kind == RULE_SIGNAL;
}

/* Whether the frame's rule needs a register that the sample came without. */
static bool lacks_register(const struct walk *walk)
{
    const struct rule *rule = &walk->site->rule;
    uint64_t known = walk->state.registers.known;
    if (!walk->is_blind || walk->past_copy || rule->kind != RULE_EXACT)
        return false;
    return (!rule->cfa.operation_count && !(known >> rule->cfa.base & 1)) ||
           (!rule->return_address.operation_count &&
            rule->return_address.base == walk->arch->link && !(known >> walk->arch->link & 1));
}

static enum step step_on(struct walk *walk)
{
    if (lacks_register(walk) && !lost_registers_find_pointer(walk))
        return lost_registers_step_over_link(walk) ? STEP_MADE : STEP_FAILED;
    enum step step = walk->past_copy ? STEP_FAILED : step_out(walk);
    if (step == STEP_MADE)
        past_copy_keep_up(walk);
    /* A record that the copy holds has had its checks. */
    else if (step == STEP_FAILED &&
             (walk->past_copy || walk->site->rule.kind != RULE_MISSING || outgrows_copy(walk)))
        step = past_copy_step(walk);
    return step;
}

/* Why the walk cannot leave its frame. `switched` says that it has come from another stack. */
static enum trc_cut why_cut(const struct walk *walk, size_t count, bool switched)
{
    enum rule_kind kind = walk->site->rule.kind;
    if (kind == RULE_UNREADABLE)
        return TRC_CUT_FILE;
    if (walk->past_copy && walk->chain.next == walk->chain.end && count >= LONG_CHAIN)
        return TRC_CUT_DEPTH;
    if (walk_doubts_frame_pointer(walk))
        return TRC_CUT_GENERATED;
    if (lacks_register(walk))
        return TRC_CUT_REGISTERS;
    if (kind == RULE_SWITCH || switched)
        return TRC_CUT_SWITCH;
    if (walk->past_copy || outgrows_copy(walk))
        return TRC_CUT_COPY;
    if (kind != RULE_MISSING && kind != RULE_INFERRED)
        return TRC_CUT_INVALID;
    return walk_in_generated(walk) ? TRC_CUT_GENERATED : TRC_CUT_TABLES;
}

static bool has_switched(const struct walk *walk)
{
    const struct machine_state *state = &walk->state;
    enum rule_kind left = walk->inner->rule.kind;
    return left == RULE_SWITCH ||
           (left == RULE_SIGNAL &&
            state->registers.values[walk->arch->sp] - state->stack_start > FRAME_SIZE_MAX);
}

size_t unwind_stack(struct unwinder *unwinder, const struct unwind_space *space,
                    const struct unwind_sample *sample, struct trc_frame *frames, size_t capacity,
                    enum trc_cut *cut)
{
    const struct unwind_registers *registers = &sample->registers;
    const struct unwind_arch *arch = registers->arch;
    *cut = TRC_CUT_DEPTH;
    if (capacity == 0)
        return 0;
    frames[0] = (struct trc_frame){space->find(space->context, registers->pc), registers->pc};
    if (sample->bottoms)
        sample->bottoms[0] = arch ? registers->values[arch->sp] : 0;
    *cut = arch ? TRC_CUT_FILE : TRC_CUT_REGISTERS;
    if (!arch || !frames[0].mapping)
        return 1;
    rule_cache_trim(&unwinder->cache);
    struct walk walk = {
        .cache = &unwinder->cache,
        .space = space,
        .arch = arch,
        .state = {*registers, sample->stack, registers->values[arch->sp]},
        .is_blind = registers->known == UINT64_C(1) << arch->sp,
        .frame = frames[0],
        .site = rule_cache_site(&unwinder->cache, space, arch, &frames[0]),
    };
    if (sample->chain_count && machine_register(&walk.state, arch->fp, &walk.chain.fp))
        walk.chain = (struct chain_cursor){sample->chain, sample->chain + sample->chain_count,
                                           walk.chain.fp, true};
    size_t count = 1, certain = SIZE_MAX;
    bool switched = false;
    enum step step;
    while ((step = step_on(&walk)) == STEP_MADE && count < capacity) {
        if (certain != SIZE_MAX && count - certain >= CONFIRMING_STEPS &&
            walk.site->rule.kind != RULE_MISSING)
            certain = SIZE_MAX;
        if (walk.guessed)
            certain = MIN_OF(certain, count);
        switched |= has_switched(&walk);
        frames[count] = walk.frame;
        if (sample->bottoms)
            sample->bottoms[count] = walk.past_copy ? 0 : walk.state.registers.values[arch->sp];
        /* A handler returns to the first instruction of its trampoline, which no call precedes. */
        frames[count++].is_return &= walk.site->rule.kind != RULE_SIGNAL;
    }
    if (step == STEP_END || (walk.past_copy && (walk.site->flags & SITE_IN_STARTER))) {
        *cut = TRC_CUT_NONE;
        return count;
    }
    *cut = step == STEP_MADE ? TRC_CUT_DEPTH
           : certain < count ? TRC_CUT_TABLES
                             : why_cut(&walk, count, switched);
    return MIN_OF(count, certain);
}

size_t unwind_check_chain(struct unwinder *unwinder, const struct unwind_space *space,
                          const struct unwind_arch *arch, struct trc_frame *frames, size_t count,
                          enum trc_cut *cut)
{
    rule_cache_trim(&unwinder->cache);
    return bare_chain_check(&unwinder->cache, space, arch, frames, count, cut);
}
