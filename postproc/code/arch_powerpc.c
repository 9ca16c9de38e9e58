#include "postproc/code/arch.h"

static void classify(struct run_state *state, struct cursor *in, struct instruction *out)
{
    (void)state;
    uint32_t word = cursor_u32(in);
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

const struct code_arch code_powerpc = {EM_PPC64, CS_ARCH_PPC, CS_MODE_64, classify};
