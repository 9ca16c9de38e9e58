#include "postproc/code/arch.h"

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

static void classify(struct run_state *state, struct cursor *in, struct instruction *out)
{
    (void)state;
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

const struct code_arch code_s390 = {EM_S390, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, classify};
