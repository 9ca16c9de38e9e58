#include "postproc/code/classify.h"

#include "common/jumps/bits.h"

static void branch(struct instruction *instruction, enum flow flow, uint64_t distance,
                   bool conditional)
{
    instruction->flow = flow;
    instruction->has_target = true;
    instruction->target = instruction->address + distance;
    instruction->conditional |= conditional;
}

static void load_literal(struct instruction *instruction, uint64_t pc, bool up, uint32_t distance,
                         unsigned size)
{
    instruction->reference = (pc & ~(uint64_t)3) + (up ? distance : 0 - (uint64_t)distance);
    instruction->literal_size = size;
}

static void classify_arm64(uint32_t word, struct instruction *out)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        branch(out, word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 0, 26) * 4, false);
    else if ((word & 0xff000000) == 0x54000000) /* b.cond */
        branch(out, FLOW_JUMP, signed_bits(word, 5, 19) * 4, bits(word, 0, 4) < 14);
    else if ((word & 0x7e000000) == 0x34000000) /* cbz, cbnz */
        branch(out, FLOW_JUMP, signed_bits(word, 5, 19) * 4, true);
    else if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
        branch(out, FLOW_JUMP, signed_bits(word, 5, 14) * 4, true);
    else if ((word & 0xfeff0000) == 0xd61f0000) /* br */
        out->flow = FLOW_INDIRECT;
    else if ((word & 0xfeff0000) == 0xd63f0000) /* blr */
        out->flow = FLOW_CALL;
    else if ((word & 0xff1f0000) == 0xd61f0000) /* ret, eret */
        out->flow = FLOW_LEAVE;
    else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
        out->flow = FLOW_STOP;
    else if ((word & 0x3b000000) == 0x18000000) /* ldr from a literal */
        load_literal(out, out->address + signed_bits(word, 5, 19) * 4, true, 0,
                     bits(word, 30, 2) == 1 ? 8 : 4);
    out->padding = word == 0xd503201f;
    out->epilogue = (word & 0xffffffdf) == 0xd61f0200 || /* br x16 or x17, kept for tail calls */
                    (word & 0xffc003e0) == 0xa8c003e0 || /* ldp …, [sp], #n */
                    (word & 0xff8003ff) == 0x910003ff;   /* add sp, sp, #n */
}

static void classify_arm(uint32_t word, struct instruction *out)
{
    unsigned condition = word >> 28;
    uint64_t pc = out->address + 8;
    bool up = bits(word, 23, 1);
    if ((word & 0x0e000000) == 0x0a000000) { /* b, bl, blx */
        bool links = bits(word, 24, 1), exchanges = condition == 15;
        branch(out, links || exchanges ? FLOW_CALL : FLOW_JUMP,
               8 + signed_bits(word, 0, 24) * 4 + (exchanges && links ? 2 : 0), false);
    } else if (condition == 15) {
        return;
    } else if ((word & 0x0ffffff0) == 0x012fff30) { /* blx register */
        out->flow = FLOW_CALL;
    } else if ((word & 0x0fffffff) == 0x012fff1e || (word & 0x0fffffff) == 0x01a0f00e ||
               (word & 0x0e108000) == 0x08108000 || (word & 0x0fffffff) == 0x049df004) {
        out->flow = FLOW_LEAVE; /* bx lr; mov pc, lr; ldm or pop with pc */
    } else if ((word & 0x0ffffff0) == 0x012fff10 || (word & 0x0c50f000) == 0x0410f000 ||
               (word & 0x0ff0f010) == 0x0080f000 || (word & 0x0ffff000) == 0x01a0f000) {
        out->flow = FLOW_INDIRECT;                  /* bx; ldr, add or mov to pc */
    } else if ((word & 0xfff000f0) == 0xe7f000f0) { /* udf */
        out->flow = FLOW_STOP;
    } else if ((word & 0x0f7f0000) == 0x051f0000) { /* ldr from a literal */
        load_literal(out, pc, up, bits(word, 0, 12), 4);
    } else if ((word & 0x0f3f0e00) == 0x0d1f0a00) { /* vldr */
        load_literal(out, pc, up, bits(word, 0, 8) * 4, bits(word, 8, 1) ? 8 : 4);
    }
    out->conditional = condition < 14;
    out->padding = word == 0xe320f000 || word == 0xe1a00000;
    out->epilogue = (word & 0x0fff0000) == 0x08bd0000 || (word & 0x0ffff000) == 0x028dd000;
}

static void classify_narrow_thumb(uint32_t half, struct instruction *out)
{
    if ((half & 0xff00) == 0xde00) /* udf */
        out->flow = FLOW_STOP;
    else if ((half & 0xf000) == 0xd000 && bits(half, 8, 4) < 14) /* b.cond */
        branch(out, FLOW_JUMP, 4 + signed_bits(half, 0, 8) * 2, true);
    else if ((half & 0xf800) == 0xe000) /* b */
        branch(out, FLOW_JUMP, 4 + signed_bits(half, 0, 11) * 2, false);
    else if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
        branch(out, FLOW_JUMP, 4 + bits(half, 9, 1) * 64 + bits(half, 3, 5) * 2, true);
    else if (half == 0x4770 || half == 0x46f7 || (half & 0xff00) == 0xbd00)
        out->flow = FLOW_LEAVE;         /* bx lr; mov pc, lr; pop with pc */
    else if ((half & 0xff87) == 0x4780) /* blx register */
        out->flow = FLOW_CALL;
    else if ((half & 0xff87) == 0x4700 || (half & 0xfd87) == 0x4487) /* bx; add or mov to pc */
        out->flow = FLOW_INDIRECT;
    else if ((half & 0xf800) == 0x4800) /* ldr from a literal */
        load_literal(out, out->address + 4, true, bits(half, 0, 8) * 4, 4);
    out->padding = half == 0xbf00 || half == 0x46c0;
    out->epilogue = (half & 0xff00) == 0xbc00 || (half & 0xff80) == 0xb000;
}

static void classify_wide_thumb(uint32_t word, struct instruction *out)
{
    uint32_t sign = bits(word, 26, 1), j1 = bits(word, 13, 1), j2 = bits(word, 11, 1);
    bool up = bits(word, 23, 1);
    if ((word & 0xf8008000) == 0xf0008000 && (word & 0x5000)) { /* b.w, bl, blx */
        uint32_t halves = sign << 23 | (j1 == sign) << 22 | (j2 == sign) << 21 |
                          bits(word, 16, 10) << 11 | bits(word, 0, 11);
        branch(out, word & 0x4000 ? FLOW_CALL : FLOW_JUMP, 4 + signed_bits(halves, 0, 24) * 2,
               false);
        if (!(word & 0x1000))
            out->target &= ~(uint64_t)3;
    } else if ((word & 0xf800d000) == 0xf0008000 && bits(word, 22, 4) < 14) { /* b.cond.w */
        uint32_t halves =
            sign << 19 | j2 << 18 | j1 << 17 | bits(word, 16, 6) << 11 | bits(word, 0, 11);
        branch(out, FLOW_JUMP, 4 + signed_bits(halves, 0, 20) * 2, true);
    } else if ((word & 0xffd08000) == 0xe8908000 || word == 0xf85dfb04) { /* ldm or pop with pc */
        out->flow = FLOW_LEAVE;
    } else if ((word & 0xfff0ffe0) == 0xe8d0f000 || (word & 0xff70f000) == 0xf850f000) {
        out->flow = FLOW_INDIRECT;                  /* tbb, tbh; ldr to pc */
    } else if ((word & 0xff7f0000) == 0xf85f0000) { /* ldr.w from a literal */
        load_literal(out, out->address + 4, up, bits(word, 0, 12), 4);
    } else if ((word & 0xff3f0e00) == 0xed1f0a00) { /* vldr */
        load_literal(out, out->address + 4, up, bits(word, 0, 8) * 4, bits(word, 8, 1) ? 8 : 4);
    }
    out->padding = word == 0xf3af8000;
    out->epilogue = word >> 16 == 0xe8bd;
}

static void classify_thumb(struct classifier *classifier, struct cursor *in,
                           struct instruction *out)
{
    uint32_t half = cursor_u16(in);
    if (classifier->predicated) {
        classifier->predicated--;
        out->conditional = true;
    }
    if (half >= 0xe800)
        classify_wide_thumb(half << 16 | cursor_u16(in), out);
    else if ((half & 0xff00) == 0xbf00 && bits(half, 0, 4)) /* it */
        classifier->predicated = 4 - __builtin_ctz(half);
    else
        classify_narrow_thumb(half, out);
}

static void classify_powerpc(uint32_t word, struct instruction *out)
{
    unsigned opcode = word >> 26, extended = bits(word, 1, 10);
    bool links = word & 1, conditional = (bits(word, 21, 5) & 0x14) != 0x14;
    if (opcode == 18 || opcode == 16) { /* b, bc */
        branch(out, links ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 2, opcode == 18 ? 24 : 14) * 4,
               opcode == 16 && conditional);
        if (word & 2) /* absolute */
            out->target -= out->address;
    } else if (opcode == 19 && (extended == 16 || extended == 528)) { /* bclr, bcctr */
        out->flow = links ? FLOW_CALL : extended == 16 ? FLOW_LEAVE : FLOW_INDIRECT;
        out->conditional = conditional;
    } else if (opcode == 0 || word == 0x7fe00008) { /* a traceback table; trap */
        out->flow = FLOW_STOP;
    }
    out->padding = word == 0x60000000 || word == 0x60420000;
    out->epilogue = (word & 0xffff8000) == 0x38210000 || (word & 0xfc1fffff) == 0x7c0803a6;
}

/* A mask of 0 never branches, and one of 15 always does. */
static void branch_on_mask(struct instruction *out, unsigned mask, uint64_t distance)
{
    out->padding = mask == 0;
    if (mask)
        branch(out, FLOW_JUMP, distance, mask != 15);
}

static bool is_compare_and_branch(unsigned last)
{
    return last == 0x44 || last == 0x45 || last == 0x64 || last == 0x65 || last == 0x76 ||
           last == 0x77 || (last >= 0x7c && last <= 0x7f);
}

static void classify_s390(struct cursor *in, struct instruction *out)
{
    unsigned first = cursor_u8(in), second = cursor_u8(in), mask = second >> 4, low = second & 15;
    uint32_t middle = first >= 0x40 ? cursor_u16(in) : 0, tail = first >= 0xc0 ? cursor_u16(in) : 0;
    uint64_t near = signed_bits(middle, 0, 16) * 2;
    uint64_t far = signed_bits(middle << 16 | tail, 0, 32) * 2;
    if ((first == 0xa7 || first == 0xc0) && low == 4) { /* brc, brcl */
        branch_on_mask(out, mask, first == 0xa7 ? near : far);
    } else if ((first == 0xa7 || first == 0xc0) && low == 5) { /* bras, brasl */
        branch(out, FLOW_CALL, first == 0xa7 ? near : far, false);
    } else if ((first == 0xa7 && (low == 6 || low == 7)) || first == 0x84 || first == 0x85 ||
               (first == 0xec && is_compare_and_branch(tail & 0xff))) { /* brct, brxle, crj */
        branch(out, FLOW_JUMP, near, true);
    } else if (first == 0xcc && low == 6) { /* brcth */
        branch(out, FLOW_JUMP, far, true);
    } else if ((first == 0x07 && low) || first == 0x47 ||
               (first == 0xe3 && (tail & 0xff) == 0x47)) { /* bcr, bc, bic */
        bool returns = first == 0x07 && low == 14;
        out->flow = !mask ? FLOW_NEXT : returns ? FLOW_LEAVE : FLOW_INDIRECT;
        out->conditional = mask != 15;
        out->padding = !mask;
    } else if (first == 0x0d && low) { /* basr */
        out->flow = FLOW_CALL;
    } else if ((first == 0xc0 && low == 0) || first == 0xc4 || first == 0xc6) { /* larl, lgrl */
        out->reference = out->address + far;
    } else if (first == 0) {
        out->flow = FLOW_STOP;
    }
    out->epilogue = first == 0xeb && low == 15 && (tail & 0xff) == 0x04; /* lmg …, %r15 */
}

bool classify(struct classifier *classifier, struct bytes code, struct instruction *instruction)
{
    struct cursor in = cursor_over(code);
    in.big_endian = classifier->big_endian;
    if (classifier->set == SET_ARM64)
        classify_arm64(cursor_u32(&in), instruction);
    else if (classifier->set == SET_ARM)
        classify_arm(cursor_u32(&in), instruction);
    else if (classifier->set == SET_THUMB)
        classify_thumb(classifier, &in, instruction);
    else if (classifier->set == SET_POWERPC)
        classify_powerpc(cursor_u32(&in), instruction);
    else
        classify_s390(&in, instruction);
    instruction->size = in.at;
    return !in.failure;
}
