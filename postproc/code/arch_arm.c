#include "postproc/code/arch.h"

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

static void classify(struct run_state *state, struct cursor *in, struct instruction *out)
{
    if (!state->thumb) {
        classify_arm(cursor_u32(in), out);
        return;
    }
    uint32_t half = cursor_u16(in);
    if (state->predicated) {
        state->predicated--;
        out->conditional = true;
    }
    if (half >= 0xe800)
        classify_wide_thumb(half << 16 | cursor_u16(in), out);
    else if ((half & 0xff00) == 0xbf00 && bits(half, 0, 4)) /* it */
        state->predicated = 4 - __builtin_ctz(half);
    else
        classify_narrow_thumb(half, out);
}

const struct code_arch code_arm = {EM_ARM, CS_ARCH_ARM, CS_MODE_ARM, classify};
