#include "postproc/code/arch.h"

static void classify(struct run_state *state, struct cursor *in, struct instruction *out)
{
    (void)state;
    uint32_t word = cursor_u32(in);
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

const struct code_arch code_arm64 = {EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, classify,
                                     .measure_text = work_of_arm64};
