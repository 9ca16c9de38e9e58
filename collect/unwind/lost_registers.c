#include "collect/unwind/lost_registers.h"

#include <unistd.h>

enum {
    STRIDE = 4096,
    FUNCTION_SIZE_MAX = 64 << 10,
    PROLOGUE_SIZE = 128,
    /* A function may test its arguments before it makes a frame. */
    ENTRY_SIZE_MAX = 512,
    STACK_ALIGNMENT = 16,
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

/* GCC, which builds the C library, puts a frame's record at its bottom. */
bool lost_registers_step_over_link(struct walk *walk)
{
    static const struct site entry = {.flags = SITE_FOLLOWS_CALL, .rule.kind = RULE_MISSING};
    const struct unwind_arch *arch = walk->arch;
    const struct rule *rule = &walk->site->rule;
    uint64_t sp = walk->state.registers.values[arch->sp] + (uint64_t)rule->cfa.offset, outer, word;
    if (arch->chain != CHAIN_FLOATING || walk->frame.is_return || rule->kind != RULE_EXACT ||
        rule->cfa.base != arch->sp || !machine_load(&walk->state, sp, &outer) || outer <= sp ||
        outer - sp > UINT32_MAX || !machine_load(&walk->state, sp + arch->word, &word))
        return false;
    struct trc_frame caller = walk_frame_at(walk, word, true);
    const struct site *site = caller.mapping ? site_at(walk, caller) : NULL;
    if (!site || !(site->flags & SITE_FOLLOWS_CALL) || !site->callee)
        return false;
    struct trc_frame called = walk_frame_at(
        walk, caller.address + (uint64_t)(int32_t)(site->callee - site->address) + 1, true);
    if (!called.mapping)
        return false;
    unwind_registers_set(&walk->state.registers, arch->sp, sp);
    unwind_registers_set(&walk->state.registers, arch->fp, sp);
    walk->inner = walk->site;
    walk->site = &entry;
    walk->frame = called;
    walk->guessed = true;
    return true;
}
