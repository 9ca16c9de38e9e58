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

static void scan_arm64(const struct scan *scan, struct patterns *found)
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

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    uint32_t word = word_at(scan, at);
    *distance = signed_bits(word, 0, 26) * 4;
    return word >> 26 == 0x25 ? BRANCH_CALL : word >> 26 == 5 ? BRANCH_JUMP : BRANCH_NONE;
}

/* Any byte is an offset into a large function, so without a count the targets must start blocks. */
static bool starts_block(const struct code_image *image, uint64_t target)
{
    AUTO_BUFFER struct buffer storage = {0};
    struct scan scan = scan_part(image, (struct code_part){target - 4, target}, &storage);
    uint32_t word = scan_uint(&scan, 0, 4);
    return (word & 0x1c000000) == 0x14000000;
}

const struct jump_arch jumps_arm64 = {EM_AARCH64, scan_arm64, branch_at, 4,
                                      .starts_block = starts_block};
