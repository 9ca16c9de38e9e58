#include "common/jumps/patterns.h"

#define LOOK_BACK 32

static void scan_s390(const struct scan *scan, struct patterns *found)
{
    uint32_t registers = 0; /* of the last indexed load, while it is near */
    size_t loaded_at = 0;
    for (size_t at = 0, size; at < scan->code.size; at += size) {
        unsigned half = scan_uint(scan, at, 2), first = half >> 8;
        unsigned index = half & 15, base = scan_uint(scan, at + 2, 1) >> 4;
        unsigned last = first == 0xe3 ? scan_uint(scan, at + 5, 1) : 0;
        size = first < 0x40 ? 2 : first < 0xc0 ? 4 : 6;
        if ((last == 0x04 || last == 0x08 || last == 0x14 || last == 0x18 || last == 0x47) &&
            index && base) { /* lg, ag, lgf, agf, bic */
            registers = 1u << index | 1u << base;
            loaded_at = at;
        }
        if ((half & 0xff0f) == 0xc000) /* larl */
            patterns_add_address(found, scan, at, bits(half, 4, 4),
                                 scan->address + at +
                                     signed_bits(scan_uint(scan, at + 2, 4), 0, 32) * 2);
        else if (bits(half, 4, 4) == 15 &&
                 ((first == 0x07 && index && index != 14) || first == 0x47 || last == 0x47))
            vector_push(&found->jumps, (struct table_jump){
                                           .at = scan->address + at,
                                           .registers = at - loaded_at <= LOOK_BACK ? registers : 0,
                                           .formats = {format_absolute(scan->image),
                                                       format_relative(8), format_relative(4)}});
    }
}

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    unsigned opcode = scan_uint(scan, at, 2) & 0xff0f;
    *distance = signed_bits(scan_uint(scan, at + 2, 4), 0, 32) * 2;
    return opcode == 0xc005 ? BRANCH_CALL : opcode == 0xc004 ? BRANCH_JUMP : BRANCH_NONE;
}

const struct jump_arch jumps_s390 = {EM_S390, scan_s390, branch_at, 6};
