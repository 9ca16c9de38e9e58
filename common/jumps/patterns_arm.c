#include "common/jumps/patterns.h"

enum {
    LOOK_BACK = 12 * 4,
    BRANCH_REACH = 4096,
    CONDITION_HS = 2,
    CONDITION_HI = 8
};

static uint32_t word_at(const struct scan *scan, size_t offset)
{
    return scan_uint(scan, offset, 4);
}

static bool is_conditional_branch(uint32_t word)
{
    return (word & 0xff000010) == 0x54000000;
}

static bool ends_block(uint32_t word)
{
    return (word & 0xfc000000) == 0x14000000 || (word & 0xff3f0000) == 0xd61f0000;
}

/* The count of cases that the comparison before the unsigned branch at `offset` lets through. */
static uint32_t count_from_check(const struct scan *scan, size_t offset)
{
    unsigned condition = word_at(scan, offset) & 14;
    if (condition != CONDITION_HI && condition != CONDITION_HS)
        return 0;
    for (size_t at = offset - 4; at < offset && offset - at <= LOOK_BACK; at -= 4)
        if ((word_at(scan, at) & 0x7fc0001f) == 0x7100001f) /* cmp reg, #n */
            return bits(word_at(scan, at), 10, 12) + (condition == CONDITION_HI);
    return 0;
}

/* The range check either falls into the jump's block or branches to it. */
static uint32_t count_cases(const struct scan *scan, size_t jump)
{
    size_t block = jump;
    for (; block >= 4 && jump - block < LOOK_BACK; block -= 4) {
        uint32_t word = word_at(scan, block - 4);
        if (is_conditional_branch(word) && !(word & 1))
            return count_from_check(scan, block - 4);
        if ((word & 0x7f7f8000) == 0x12400000 || (word & 0x7f7f8000) == 0x12000000)
            if (bits(word, 10, 5) < 7) /* and reg, reg, #mask */
                return 2u << bits(word, 10, 5);
        if (ends_block(word) || is_conditional_branch(word))
            break;
    }
    for (size_t at = jump > BRANCH_REACH ? jump - BRANCH_REACH : 0; at < jump + BRANCH_REACH;
         at += 4) {
        uint32_t word = word_at(scan, at);
        uint64_t target = at + signed_bits(word, 5, 19) * 4;
        if (is_conditional_branch(word) && word & 1 && block <= target && target < jump)
            return count_from_check(scan, at);
    }
    return 0;
}

static uint64_t adr_distance(uint32_t word)
{
    return signed_bits(word, 5, 19) * 4 + bits(word, 29, 2);
}

/* Works back from `br` through `add target, label, entry` and `adr label` to the entry's load. */
static struct table_jump describe_jump(const struct scan *scan, size_t offset)
{
    struct table_jump jump = {.at = scan->address + offset,
                              .formats = {format_absolute(scan->image)}};
    struct table_format format = {.origin = ORIGIN_TABLE};
    unsigned entry = bits(word_at(scan, offset), 5, 5), label = 32;
    for (size_t at = offset - 4; at < offset && offset - at <= LOOK_BACK; at -= 4) {
        uint32_t word = word_at(scan, at);
        bool extends = bits(word, 21, 1);
        if (ends_block(word))
            break;
        if (word >> 24 == 0x8b && label == 32 && bits(word, 0, 5) == entry) { /* add */
            label = bits(word, 5, 5);
            entry = bits(word, 16, 5);
            format.shift = bits(word, 10, 2);
            format.is_signed = extends && bits(word, 15, 1);
        } else if ((word & 0x9f000000) == 0x10000000 && bits(word, 0, 5) == label &&
                   format.origin == ORIGIN_TABLE) { /* adr */
            format.origin = ORIGIN_LABEL;
            format.label = scan->address + at + adr_distance(word);
        } else if ((word & 0x3f200c00) == 0x38200800 && bits(word, 22, 2) && !jump.registers &&
                   (bits(word, 0, 5) == entry || bits(word, 0, 5) == label)) { /* ldr, indexed */
            jump.registers = 1u << bits(word, 5, 5);
            format.width = 1u << (word >> 30);
            format.is_signed |= bits(word, 23, 1);
        }
    }
    if (label != 32 && jump.registers) {
        format.count = format.width < 4 ? count_cases(scan, offset) : 0;
        jump.formats[0] = format;
    }
    return jump;
}

void scan_arm64(const struct scan *scan, struct patterns *found)
{
    uint64_t pages[32] = {0};
    bool has_page[32] = {0};
    for (size_t at = 0; at < scan->code.size; at += 4) {
        uint32_t word = word_at(scan, at);
        unsigned reg = bits(word, 0, 5), source = bits(word, 5, 5);
        uint64_t pc = scan->address + at;
        bool is_adrp = (word & 0x9f000000) == 0x90000000;
        has_page[reg] |= is_adrp;
        if (is_adrp)
            pages[reg] = (pc & ~(uint64_t)0xfff) + (adr_distance(word) << 12);
        else if ((word & 0x9f000000) == 0x10000000 && pc + adr_distance(word) - scan->address >=
                                                          scan->code.size) /* adr, not of a label */
            patterns_add_address(found, scan, at, reg, pc + adr_distance(word));
        else if ((word & 0xffc00000) == 0x91000000 && has_page[source]) /* add reg, page, #n */
            patterns_add_address(found, scan, at, reg, pages[source] + bits(word, 10, 12));
        else if ((word & 0xfffffc1f) == 0xd61f0000) /* br */
            vector_push(&found->jumps, describe_jump(scan, at));
    }
}

/* A switch's table follows its jump. A table of labels is elsewhere. */
static void add_jumps(const struct scan *scan, size_t offset, size_t table, struct patterns *found)
{
    struct table_jump jump = {.at = scan->address + offset,
                              .table = (scan->address + table + 3) & ~(uint64_t)3,
                              .formats = {format_absolute(scan->image), format_relative(4)}};
    vector_push(&found->jumps, jump);
    vector_push(&found->jumps, (struct table_jump){jump.at, .formats = {jump.formats[0]}});
}

/* `literals` holds what each register was last loaded with. */
static void note_literal(const struct scan *scan, size_t offset, unsigned reg, size_t pool,
                         uint32_t *literals, struct patterns *found)
{
    literals[reg] = word_at(scan, pool - (scan->address + pool) % 4);
    patterns_add_address(found, scan, offset, reg, literals[reg] + scan->image->slide);
}

static void scan_thumb(const struct scan *scan, struct patterns *found)
{
    uint32_t literals[16] = {0};
    for (size_t at = 0; at < scan->code.size; at += 2) {
        uint32_t half = scan_uint(scan, at, 2), next = scan_uint(scan, at + 2, 2);
        uint64_t pc = scan->address + at + 4;
        unsigned reg = bits(half, 7, 1) << 3 | bits(half, 0, 3);
        if (half == 0xe8df && (next & 0xffe0) == 0xf000) { /* tbb, tbh */
            struct table_format format = {ORIGIN_TABLE, .width = 1 + bits(next, 4, 1), .shift = 1};
            vector_push(&found->jumps, (struct table_jump){pc - 4, pc, .formats = {format}});
        } else if ((half & 0xfff0) == 0xf850 && (next & 0xfff0) == 0xf020) { /* ldr pc, indexed */
            add_jumps(scan, at, at + 4, found);
        } else if (((half & 0xff87) == 0x4700 || (half & 0xff87) == 0x4687) &&
                   bits(half, 3, 4) != 14) { /* bx, mov pc */
            add_jumps(scan, at, at + 2, found);
        } else if ((half & 0xf800) == 0x4800) {
            note_literal(scan, at, bits(half, 8, 3), at + 4 + bits(half, 0, 8) * 4, literals,
                         found);
        } else if (half == 0xf8df) {
            note_literal(scan, at, next >> 12, at + 4 + bits(next, 0, 12), literals, found);
        } else if ((half & 0xff78) == 0x4478) { /* add reg, pc */
            patterns_add_address(found, scan, at, reg, pc + literals[reg]);
        }
    }
}

void scan_arm(const struct scan *scan, struct patterns *found)
{
    if (scan->thumb) {
        scan_thumb(scan, found);
        return;
    }
    uint32_t literals[16] = {0};
    for (size_t at = 0; at < scan->code.size; at += 4) {
        uint32_t word = word_at(scan, at), always = word & 0x0fffffff;
        uint64_t pc = scan->address + at + 8;
        if ((always & ~15u) == 0x008ff100) /* add pc, pc, index, lsl #2 */
            vector_push(&found->jumps, (struct table_jump){pc - 8, pc, .to_branches = true});
        else if ((always & ~15u) == 0x079ff100) /* ldr pc, [pc, index, lsl #2] */
            add_jumps(scan, at, at + 8, found);
        else if ((always & 0xfff0fff0) == 0x0790f100 || (always & 0xfff0fff0) == 0x0080f000 ||
                 (((always & ~15u) == 0x012fff10 || (always & ~15u) == 0x01a0f000) &&
                  bits(word, 0, 4) != 14)) /* ldr, add, bx or mov to pc */
            add_jumps(scan, at, at + 4, found);
        else if ((always & 0xffff0000) == 0x059f0000)
            note_literal(scan, at, bits(word, 12, 4), at + 8 + bits(word, 0, 12), literals, found);
        else if ((always & 0xffff0ff0) == 0x008f0000) /* add reg, pc, reg */
            patterns_add_address(found, scan, at, bits(word, 12, 4), pc + literals[word & 15]);
    }
}
