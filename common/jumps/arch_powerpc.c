#include "common/jumps/patterns.h"

enum {
    TOC_REGISTER = 2,
    ADDI = 14,
    ADDIS = 15,
    LOAD_DOUBLE = 58,
    LOOK_BACK = 32
};

/* The global entry computes the TOC's address from its own, or loads it whole. */
static uint64_t toc_of_entry(const struct scan *scan)
{
    uint32_t first = scan_uint(scan, 0, 4), second = scan_uint(scan, 4, 4);
    uint64_t constant = (signed_bits(first, 0, 16) << 16) + signed_bits(second, 0, 16);
    if (second >> 16 != 0x3842)
        return 0;
    if (first >> 16 == 0x3c4c)
        return scan->address + constant;
    return first >> 16 == 0x3c40 ? constant + scan->image->slide : 0;
}

static void add_powerpc_jump(const struct scan *scan, size_t offset, struct patterns *found)
{
    struct table_jump jump = {.at = scan->address + offset,
                              .formats = {format_relative(4), format_absolute(scan->image)}};
    /* gcc puts a switch's table right after the jump. */
    size_t table = offset + 4;
    while (scan_uint(scan, table, 4) == 0x60000000 || scan_uint(scan, table, 4) == 0x60420000)
        table += 4;
    vector_push(&found->jumps, (struct table_jump){jump.at, scan->address + table,
                                                   .formats = {format_relative(4)}});
    for (size_t at = offset - 4; !jump.registers && at < offset && offset - at <= LOOK_BACK;
         at -= 4) {
        uint32_t word = scan_uint(scan, at, 4), load = word & 0xfc0007fe;
        if (load == 0x7c0002aa || load == 0x7c00002e || load == 0x7c00002a) /* lwax, lwzx, ldx */
            jump.registers = 1u << bits(word, 16, 5) | 1u << bits(word, 11, 5);
    }
    vector_push(&found->jumps, jump);
}

static void scan_powerpc(const struct scan *scan, struct patterns *found)
{
    if (!found->base)
        found->base = toc_of_entry(scan);
    uint64_t highs[32] = {[TOC_REGISTER] = found->base};
    for (size_t at = 0; at < scan->code.size; at += 4) {
        uint32_t word = scan_uint(scan, at, 4);
        unsigned opcode = word >> 26, reg = bits(word, 21, 5), source = bits(word, 16, 5);
        uint64_t low = signed_bits(word, 0, 16), address;
        if (word == 0x4e800420) { /* bctr */
            add_powerpc_jump(scan, at, found);
        } else if (reg == TOC_REGISTER || !highs[source]) {
            continue;
        } else if (opcode == ADDIS && source == TOC_REGISTER) {
            highs[reg] = found->base + (low << 16);
        } else if (opcode == ADDI) {
            patterns_add_address(found, scan, at, reg, highs[source] + low);
        } else if (opcode == LOAD_DOUBLE && low % 4 == 0 &&
                   image_read_pointer(scan->image, highs[source] + low, &address)) {
            patterns_add_address(found, scan, at, reg, address);
            vector_last(&found->addresses)->pointer = highs[source] + low;
        }
    }
}

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    uint32_t word = scan_uint(scan, at, 4);
    *distance = signed_bits(word, 2, 24) * 4;
    return word >> 26 != 18 ? BRANCH_NONE : word & 1 ? BRANCH_CALL : BRANCH_JUMP;
}

const struct jump_arch jumps_powerpc = {EM_PPC64, scan_powerpc, branch_at, 4};
