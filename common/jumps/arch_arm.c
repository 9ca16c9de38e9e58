#include "common/jumps/patterns.h"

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
    literals[reg] = scan_uint(scan, pool - (scan->address + pool) % 4, 4);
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

static void scan_arm(const struct scan *scan, struct patterns *found)
{
    if (scan->thumb) {
        scan_thumb(scan, found);
        return;
    }
    uint32_t literals[16] = {0};
    for (size_t at = 0; at < scan->code.size; at += 4) {
        uint32_t word = scan_uint(scan, at, 4), always = word & 0x0fffffff;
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

const struct jump_arch jumps_arm = {EM_ARM, scan_arm};
