/* Instruction boundaries are unknown here, so every offset is tried; tables.c checks the finds. */
#include "common/jumps/patterns.h"

enum {
    LOOK_BACK = 32,
    SCALE_4 = 2,
    SCALE_8 = 3,
    NO_BASE = 5
};

static unsigned byte_at(const struct scan *scan, size_t offset)
{
    return offset < scan->code.size ? scan->code.data[offset] : 0;
}

static uint64_t displacement(const struct scan *scan, size_t offset)
{
    return signed_bits(scan_uint(scan, offset, 4), 0, 32);
}

/* The bits of the REX prefix before the opcode at `offset`. */
static unsigned rex_of(const struct scan *scan, size_t offset)
{
    unsigned prefix = byte_at(scan, offset - 1);
    return (prefix & 0xf0) == 0x40 ? prefix & 15 : 0;
}

/* Whether the opcode at `offset` has an operand [base + index << scale + displacement]. */
static bool is_indexed(const struct scan *scan, size_t offset, unsigned scale)
{
    unsigned modrm = byte_at(scan, offset + 1);
    return (modrm & 7) == 4 && modrm >> 6 != 3 && byte_at(scan, offset + 2) >> 6 == scale;
}

/* Of an indexed operand: it has a 32-bit displacement in place of a base register. */
static bool lacks_base(const struct scan *scan, size_t offset)
{
    return byte_at(scan, offset + 1) >> 6 == 0 && (byte_at(scan, offset + 2) & 7) == NO_BASE;
}

static bool is_indirect_jump(const struct scan *scan, size_t offset)
{
    unsigned modrm = byte_at(scan, offset + 1);
    bool fixed_slot = (modrm & 0xc7) == 5;
    return byte_at(scan, offset) == 0xff && bits(modrm, 3, 3) == 4 && !fixed_slot;
}

/* Takes the table from the indexed operand of the opcode at `offset`. */
static void take_operand_64(const struct scan *scan, size_t offset, struct table_jump *jump)
{
    if (lacks_base(scan, offset))
        jump->table = displacement(scan, offset + 3) + scan->image->slide;
    else
        jump->registers = 1u << ((rex_of(scan, offset) & 1) << 3 | (byte_at(scan, offset + 2) & 7));
}

static struct table_jump describe_jump_64(const struct scan *scan, size_t offset)
{
    struct table_jump jump = {.at = scan->address + offset,
                              .formats = {format_absolute(scan->image)}};
    if (is_indexed(scan, offset, SCALE_8)) {
        take_operand_64(scan, offset, &jump);
        return jump;
    }
    if (byte_at(scan, offset + 1) >> 6 != 3)
        return jump;
    for (size_t at = offset - 1; at < offset && offset - at <= LOOK_BACK; at--) {
        unsigned opcode = byte_at(scan, at);
        bool wide = rex_of(scan, at) & 8;
        if (wide && opcode == 0x63 && is_indexed(scan, at, SCALE_4)) { /* movsxd */
            jump.formats[0] = format_relative(4);
            take_operand_64(scan, at, &jump);
            return jump;
        }
        if (wide && opcode == 0x8b && is_indexed(scan, at, SCALE_8)) { /* mov */
            take_operand_64(scan, at, &jump);
            return jump;
        }
    }
    /* Unoptimised code scales the index by itself. */
    jump.formats[1] = format_relative(4);
    return jump;
}

static void scan_x86_64(const struct scan *scan, struct patterns *found)
{
    uint64_t slide = scan->image->slide;
    for (size_t at = 0; at < scan->code.size; at++) {
        unsigned opcode = byte_at(scan, at), modrm = byte_at(scan, at + 1), rex = rex_of(scan, at);
        if (opcode == 0x8d && rex & 8 && (modrm & 0xc7) == 5) /* lea reg, [rip + n] */
            patterns_add_address(found, scan, at, (rex & 4) << 1 | bits(modrm, 3, 3),
                                 scan->address + at + 6 + displacement(scan, at + 2));
        else if ((opcode & 0xf8) == 0xb8) /* mov reg, n */
            patterns_add_address(found, scan, at, (rex & 1) << 3 | (opcode & 7),
                                 scan_uint(scan, at + 1, rex & 8 ? 8 : 4) + slide);
        else if (opcode == 0xc7 && rex & 8 && (modrm & 0xf8) == 0xc0) /* likewise, sign-extended */
            patterns_add_address(found, scan, at, (rex & 1) << 3 | (modrm & 7),
                                 displacement(scan, at + 2) + slide);
        else if (opcode == 0x8b && is_indexed(scan, at, SCALE_8) && lacks_base(scan, at))
            patterns_add_address(found, scan, at, (rex & 4) << 1 | bits(modrm, 3, 3),
                                 displacement(scan, at + 3) + slide);
        else if (is_indirect_jump(scan, at))
            vector_push(&found->jumps, describe_jump_64(scan, at));
    }
}

/* Position-independent code adds a constant to the address that a call has just pushed. */
static uint64_t got_after_call(const struct scan *scan, size_t offset)
{
    size_t next = offset + 5, add = next;
    if (displacement(scan, offset + 1) == 0 && (byte_at(scan, add) & 0xf8) == 0x58) /* pop */
        add++;
    if (byte_at(scan, add) == 0x05)
        return scan->address + next + displacement(scan, add + 1);
    if (byte_at(scan, add) == 0x81 && (byte_at(scan, add + 1) & 0xf8) == 0xc0 &&
        byte_at(scan, add + 1) != 0xc4)
        return scan->address + next + displacement(scan, add + 2);
    return 0;
}

/* The table that the operand of the opcode at `offset` indexes, or 0. */
static uint64_t table_of_operand_32(const struct scan *scan, size_t offset, uint64_t got)
{
    unsigned modrm = byte_at(scan, offset + 1);
    if (is_indexed(scan, offset, SCALE_4) && lacks_base(scan, offset))
        return (displacement(scan, offset + 3) + scan->image->slide) & UINT32_MAX;
    if (got && (modrm & 0xc7) == 0x84)
        return (got + displacement(scan, offset + 3)) & UINT32_MAX;
    return 0;
}

static struct table_jump describe_jump_32(const struct scan *scan, size_t offset, uint64_t got)
{
    struct table_jump jump = {.at = scan->address + offset,
                              .table = table_of_operand_32(scan, offset, got),
                              .formats = {format_absolute(scan->image)}};
    if (byte_at(scan, offset + 1) >> 6 != 3)
        return jump;
    for (size_t at = offset - 7; !jump.table && at < offset && offset - at <= LOOK_BACK; at--)
        if (byte_at(scan, at) == 0x8b || byte_at(scan, at) == 0x03) /* mov, add */
            jump.table = table_of_operand_32(scan, at, got);
    if (got && jump.table)
        jump.formats[1] = (struct table_format){ORIGIN_LABEL, got, 4, .is_signed = true};
    return jump;
}

static void scan_i386(const struct scan *scan, struct patterns *found)
{
    for (size_t at = 0; at < scan->code.size; at++) {
        unsigned opcode = byte_at(scan, at), modrm = byte_at(scan, at + 1);
        uint64_t table = opcode == 0x8b ? table_of_operand_32(scan, at, found->base) : 0;
        if (opcode == 0xe8 && !found->base)
            found->base = got_after_call(scan, at);
        else if (table)
            patterns_add_address(found, scan, at, bits(modrm, 3, 3), table);
        else if (opcode == 0x8d && found->base && modrm >> 6 == 2 && (modrm & 7) != 4) /* lea */
            patterns_add_address(found, scan, at, bits(modrm, 3, 3),
                                 found->base + displacement(scan, at + 2));
        else if (is_indirect_jump(scan, at))
            vector_push(&found->jumps, describe_jump_32(scan, at, found->base));
    }
}

static void scan_x86(const struct scan *scan, struct patterns *found)
{
    (scan->image->machine == EM_386 ? scan_i386 : scan_x86_64)(scan, found);
}

static enum branch_kind branch_at(const struct scan *scan, size_t at, uint64_t *distance)
{
    const uint8_t *code = scan->code.data + at;
    bool conditional = at && code[-1] == 0x0f && (code[0] & 0xf0) == 0x80;
    if (!conditional && code[0] != 0xe8 && code[0] != 0xe9)
        return BRANCH_NONE;
    *distance = 5 + signed_bits(scan_uint(scan, at + 1, 4), 0, 32);
    return code[0] == 0xe8 ? BRANCH_CALL : BRANCH_JUMP;
}

const struct jump_arch jumps_x86 = {EM_X86_64, scan_x86, branch_at, 5, .splits_unnamed = true};
