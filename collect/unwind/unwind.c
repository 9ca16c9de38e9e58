#include "collect/unwind/unwind.h"

#include "collect/unwind/code.h"
#include "collect/unwind/machine_state.h"
#include "collect/unwind/rule_cache.h"

#define PUSHES_TRIED 8
#define CONFIRMING_STEPS 4

struct unwinder {
    struct rule_cache cache;
};

/* One stack being unwound. */
struct walk {
    struct rule_cache *cache;
    const struct unwind_space *space;
    const struct unwind_arch *arch;
    struct machine_state state;
    struct trc_frame frame; /* the one that `state` belongs to */
    const struct site *site;
    /* An arm64 frame record does not say where its frame ends, so sp may be too low. */
    bool sp_is_bound;
    bool guessed; /* the last step holds only if the stack then ends well, or goes on for a while */
};

enum step {
    STEP_MADE,
    STEP_END,
    STEP_FAILED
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

static const struct trc_keyed_mapping *mapping_of(const struct walk *walk, uint64_t address)
{
    const struct trc_keyed_mapping *last = walk->frame.mapping;
    if (last && address - last->start < last->size)
        return last;
    return walk->space->find(walk->space->context, address);
}

/* The frame at a code address, less the Thumb bit or an authentication code. */
static struct trc_frame frame_at(const struct walk *walk, uint64_t address, bool is_return)
{
    static const unsigned address_bits[] = {48, 47, 42, 39, 36};
    address &= ~(uint64_t)walk->arch->mode_mask;
    struct trc_frame frame = {mapping_of(walk, address - is_return), address, is_return};
    for (size_t i = 0; !frame.mapping && walk->arch->signs_returns && i < COUNT_OF(address_bits);
         i++) {
        /* The stack is near the top of the address space, which rules the narrower sizes out. */
        if (walk->state.stack_start >> address_bits[i])
            break;
        frame.address = address & ((UINT64_C(1) << address_bits[i]) - 1);
        frame.mapping = mapping_of(walk, frame.address - is_return);
    }
    return frame;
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
    struct trc_frame frame = frame_at(walk, pc, rule->kind != RULE_SIGNAL);
    if (!frame.mapping)
        return STEP_FAILED;
    const struct site *site = rule_cache_site(walk->cache, walk->space, arch, &frame);
    if (rule->kind == RULE_INFERRED && site->rule.kind != RULE_SIGNAL &&
        (!(site->flags & SITE_FOLLOWS_CALL) || (site->flags & refused)))
        return STEP_FAILED;
    restore_registers(walk, rule, sp);
    registers->pc = frame.address;
    walk->frame = frame;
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
    struct trc_frame caller = frame_at(walk, link, true);
    if (!caller.mapping || caller.mapping == walk->frame.mapping)
        return false;
    if (!chain || !value_of(walk, &chain->cfa, &cfa) ||
        !machine_load(&walk->state, cfa + (uint64_t)chain->return_address.offset, &chained))
        return true;
    return frame_at(walk, chained, true).address != caller.address;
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
        if (!machine_load(&walk->state, sp, &word) || !mapping_of(walk, word))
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

static enum step step_without_rule(struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    struct rule chain, entry;
    bool generated = walk->frame.mapping->module->info.kind == MODULE_GENERATED;
    bool interrupted = !walk->frame.is_return;
    bool chained = code_chain_rule(arch, &chain) && (arch->chain != CHAIN_GENERATED || generated) &&
                   !(walk->site->flags & SITE_FRAMELESS);
    if (arch->link == SLOT_NONE && (interrupted || !generated) && step_past_frameless(walk))
        return STEP_MADE;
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

size_t unwind_stack(struct unwinder *unwinder, const struct unwind_space *space,
                    const struct unwind_registers *registers, struct bytes stack,
                    struct trc_frame *frames, size_t capacity, bool *complete)
{
    const struct unwind_arch *arch = registers->arch;
    *complete = false;
    if (capacity == 0)
        return 0;
    frames[0] = (struct trc_frame){space->find(space->context, registers->pc), registers->pc};
    if (!arch || !frames[0].mapping)
        return 1;
    rule_cache_trim(&unwinder->cache);
    struct walk walk = {
        .cache = &unwinder->cache,
        .space = space,
        .arch = arch,
        .state = {*registers, stack, registers->values[arch->sp]},
        .frame = frames[0],
        .site = rule_cache_site(&unwinder->cache, space, arch, &frames[0]),
    };
    size_t count = 1, certain = SIZE_MAX;
    enum step step;
    while ((step = step_out(&walk)) == STEP_MADE && count < capacity) {
        if (certain != SIZE_MAX && count - certain >= CONFIRMING_STEPS &&
            walk.site->rule.kind != RULE_MISSING)
            certain = SIZE_MAX;
        if (walk.guessed)
            certain = MIN_OF(certain, count);
        frames[count] = walk.frame;
        /* A handler returns to the first instruction of its trampoline, which no call precedes. */
        frames[count++].is_return &= walk.site->rule.kind != RULE_SIGNAL;
    }
    *complete = step == STEP_END;
    return *complete ? count : MIN_OF(count, certain);
}

bool unwind_is_outermost(struct unwinder *unwinder, const struct unwind_space *space,
                         const struct trc_frame *frame)
{
    if (!frame->mapping || module_is_addressed(frame->mapping->module->info.kind))
        return false;
    rule_cache_trim(&unwinder->cache);
    const struct site *site = rule_cache_site(&unwinder->cache, space, NULL, frame);
    return site->rule.kind == RULE_OUTERMOST || (site->flags & SITE_IN_STARTER);
}
