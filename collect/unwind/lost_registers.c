#include "collect/unwind/lost_registers.h"

#include <unistd.h>

enum {
    STRIDE = 4096,
    FUNCTION_SIZE_MAX = 64 << 10,
    PROLOGUE_SIZE = 128,
    /* A function may test its arguments before it makes a frame. */
    ENTRY_SIZE_MAX = 512,
    STACK_ALIGNMENT = 16,
    S390_AREA = 160, /* at the bottom of each frame, for its callees to save registers in */
    S390_LINK = 112,
};

static size_t read_code(const struct walk *walk, uint64_t address, uint8_t *code, size_t size)
{
    const struct trc_keyed_mapping *mapping = walk->frame.mapping;
    struct elf_source file = {.fd = -1};
    if (!walk->space->lend_file(walk->space->context, mapping, &file))
        return 0;
    off_t offset = (off_t)(file.offset + mapping->offset + (address - mapping->start));
    return (size_t)MAX_OF(pread(file.fd, code, size, offset), 0);
}

static const struct site *site_at(const struct walk *walk, struct trc_frame frame)
{
    return rule_cache_site(walk->cache, walk->space, walk->arch, &frame);
}

/* Where the nearest code before the frame's sets the pointer that its tables then go by; or 0. */
static uint64_t find_prologue(const struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    const struct trc_keyed_mapping *mapping = walk->frame.mapping;
    uint8_t code[STRIDE];
    for (uint64_t end = walk->frame.address;
         end > mapping->start + 2 && walk->frame.address - end < FUNCTION_SIZE_MAX;) {
        uint64_t start = end - MIN_OF(end - mapping->start, STRIDE);
        size_t size = read_code(walk, start, code, (size_t)(end - start));
        for (size_t at; (at = arch->code.last_prologue((struct bytes){code, size})) < size;
             size = at + 2)
            if (site_at(walk, (struct trc_frame){mapping, start + at})->rule.cfa.base == arch->sp &&
                (site_at(walk, (struct trc_frame){mapping, start + at + 2})->flags & SITE_CHAINED))
                return start + at;
        end = start + 2;
    }
    return 0;
}

/* The bytes between the two pointers, unless the frame has grown since its prologue. */
static uint64_t usual_depth(const struct walk *walk, uint64_t prologue)
{
    const struct rule *rule = &walk->site->rule;
    int64_t saved = 0, record = 2 * walk->arch->word;
    for (unsigned i = 0; i < rule->saved_count; i++)
        if (rule->saved[i].base == SLOT_CFA)
            saved = MAX_OF(saved, -rule->saved[i].offset - record);
    uint8_t code[PROLOGUE_SIZE];
    size_t size =
        read_code(walk, prologue, code, MIN_OF(sizeof code, walk->frame.address - prologue));
    uint64_t depth = (uint64_t)saved + walk->arch->code.reserved((struct bytes){code, size});
    return walk->frame.is_return
               ? (depth + record + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT - record
               : depth;
}

/*
 * Locals hold stale return addresses. One is believed where the prologue puts it, and further up
 * only if its call is a direct one to this function.
 */
bool lost_registers_find_pointer(struct walk *walk)
{
    const struct unwind_arch *arch = walk->arch;
    uint64_t prologue =
        arch->code.reserved && (walk->site->flags & SITE_CHAINED) ? find_prologue(walk) : 0;
    if (!prologue)
        return false;
    uint32_t linked = walk->site->address - (uint32_t)(walk->frame.address - prologue);
    uint64_t usual = walk->state.registers.values[arch->sp] + usual_depth(walk, prologue), word;
    for (uint64_t fp = usual; machine_load(&walk->state, fp + arch->word, &word);
         fp += arch->word) {
        struct trc_frame caller = walk_frame_at(walk, word, true);
        const struct site *site = caller.mapping ? site_at(walk, caller) : NULL;
        if (site && (site->flags & SITE_FOLLOWS_CALL) &&
            (fp == usual || (caller.mapping->module == walk->frame.mapping->module &&
                             linked - site->callee < ENTRY_SIZE_MAX))) {
            unwind_registers_set(&walk->state.registers, arch->fp, fp);
            return true;
        }
    }
    return false;
}

/* The call that a return address on the stack follows, or NULL. */
static const struct site *call_before(struct walk *walk, uint64_t slot, struct trc_frame *caller)
{
    uint64_t word;
    if (!machine_load(&walk->state, slot, &word))
        return NULL;
    *caller = walk_frame_at(walk, word, true);
    const struct site *site = caller->mapping ? site_at(walk, *caller) : NULL;
    return site && (site->flags & SITE_FOLLOWS_CALL) ? site : NULL;
}

static uint64_t target_of(struct trc_frame caller, const struct site *site)
{
    return caller.address + (uint64_t)(int32_t)(site->callee - site->address);
}

/* GCC, which builds the C library, puts a frame's record at its bottom. Returns the link's slot. */
static uint64_t find_floating_link(struct walk *walk, uint64_t sp)
{
    uint64_t outer;
    return machine_load(&walk->state, sp, &outer) && outer > sp && outer - sp <= UINT32_MAX
               ? sp + walk->arch->word
               : 0;
}

/* Whether the function that a call goes to makes a frame of that size, or is a stub of the PLT. */
static bool calls_frame_of(const struct walk *walk, struct trc_frame caller,
                           const struct site *site, int32_t size)
{
    struct walk there = *walk;
    uint8_t code[2];
    uint64_t target = target_of(caller, site);
    there.frame = caller;
    if (target - caller.mapping->start >= caller.mapping->size)
        return false;
    if (caller.mapping->module != walk->frame.mapping->module)
        return read_code(&there, target, code, 2) == 2 && code[0] == 0xc0 && code[1] == 0x10;
    for (uint64_t at = target; at < MIN_OF(target + ENTRY_SIZE_MAX, walk->frame.address + 1);
         at += 2) {
        int32_t made = site_at(walk, (struct trc_frame){caller.mapping, at})->rule.cfa.offset;
        if (made != S390_AREA)
            return made == size;
    }
    return false;
}

/* A stale pair is of a function that its caller is no longer calling. */
static bool is_live_on_s390(struct walk walk, uint64_t sp, struct trc_frame frame,
                            const struct site *site)
{
    struct trc_frame caller;
    int32_t size = site->rule.cfa.offset;
    const struct site *call =
        site->rule.kind == RULE_EXACT && site->rule.cfa.base == walk.arch->sp
            ? call_before(&walk, sp + (uint64_t)size - S390_AREA + S390_LINK, &caller)
            : NULL;
    walk.frame = frame;
    return call && (!call->callee || calls_frame_of(&walk, caller, call, size));
}

/*
 * On s390x a function saves the link and the stack pointer in its caller's frame, so the slot holds
 * its own address. A large frame may hold stale pairs as well. Moves *sp to the caller's.
 */
static uint64_t find_saved_link(struct walk *walk, uint64_t *sp)
{
    uint64_t word;
    for (*sp += S390_AREA; machine_load(&walk->state, *sp + S390_LINK + 8, &word); *sp += 8) {
        struct trc_frame caller;
        const struct site *site = word == *sp ? call_before(walk, *sp + S390_LINK, &caller) : NULL;
        if (site)
            return is_live_on_s390(*walk, *sp, caller, site) ? *sp + S390_LINK : 0;
    }
    return 0;
}

bool lost_registers_step_over_link(struct walk *walk)
{
    static const struct site chained = {.flags = SITE_FOLLOWS_CALL, .rule.kind = RULE_MISSING};
    static const struct site linked = {
        .flags = SITE_FOLLOWS_CALL,
        .rule = {
            .kind = RULE_EXACT,
            .cfa = {.base = 15, .offset = 2 * S390_AREA},
            .return_address = {.base = SLOT_CFA, .offset = S390_LINK - S390_AREA, .load = true}}};
    const struct unwind_arch *arch = walk->arch;
    const struct rule *rule = &walk->site->rule;
    uint64_t sp =
        walk->state.registers.values[arch->sp] + (uint64_t)rule->cfa.offset - arch->cfa_above_sp;
    if (walk->frame.is_return || rule->kind != RULE_EXACT || rule->cfa.base != arch->sp)
        return false;
    uint64_t slot = arch->chain == CHAIN_FLOATING ? find_floating_link(walk, sp)
                    : arch->machine == EM_S390    ? find_saved_link(walk, &sp)
                                                  : 0;
    struct trc_frame caller;
    const struct site *site = slot ? call_before(walk, slot, &caller) : NULL;
    if (!site || !site->callee)
        return false;
    struct trc_frame called = walk_frame_at(walk, target_of(caller, site) + 1, true);
    if (!called.mapping)
        return false;
    /* On s390x the function is given the least frame that it can have. */
    unwind_registers_set(&walk->state.registers, arch->sp, sp - arch->cfa_above_sp);
    if (arch->fp != SLOT_NONE)
        unwind_registers_set(&walk->state.registers, arch->fp, sp);
    walk->inner = walk->site;
    walk->site = arch->machine == EM_S390 ? &linked : &chained;
    walk->frame = called;
    walk->guessed = true;
    return true;
}
