/* x86 through Zydis, which knows AVX-512 and Knights Corner. */
#include "postproc/code/arch.h"

#ifdef HAVE_ZYDIS

#include <Zydis/Zydis.h>

enum {
    OPCODE_FWAIT = 0x9b,
    STACK_POINTER = 4,
    MODRM_REGISTER = 3
};

struct x86_decoder {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
};

static struct error *x86_open(uint16_t machine, void **opened)
{
    struct x86_decoder *x86 = *opened = must_calloc(1, sizeof *x86);
    if (machine == EM_386)
        ZydisDecoderInit(&x86->decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&x86->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&x86->decoder, ZYDIS_DECODER_MODE_KNC, machine == EM_K1OM);

    static const ZydisFormatterProperty unpadded[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(&x86->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&x86->formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (size_t i = 0; i < COUNT_OF(unpadded); i++)
        ZydisFormatterSetProperty(&x86->formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
    return NULL;
}

static bool is_rip_relative(const ZydisDecodedInstruction *decoded)
{
    return decoded->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 &&
           (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded->raw.modrm.mod == 0 &&
           decoded->raw.modrm.rm == 5;
}

static bool is_epilogue(const ZydisDecodedInstruction *decoded)
{
    /* On i386 the same addition also drops a call's arguments. */
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ADD && decoded->raw.rex.W)
        return (decoded->opcode == 0x81 || decoded->opcode == 0x83) && !decoded->raw.rex.B &&
               decoded->raw.modrm.mod == MODRM_REGISTER && decoded->raw.modrm.rm == STACK_POINTER;
    return decoded->mnemonic == ZYDIS_MNEMONIC_POP || decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded, bool direct)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_STOP;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_INDIRECT;
    default:
        if (decoded->meta.category == ZYDIS_CATEGORY_RET ||
            decoded->meta.category == ZYDIS_CATEGORY_SYSRET)
            return FLOW_LEAVE;
        return direct ? FLOW_JUMP : FLOW_NEXT;
    }
}

static void describe(const ZydisDecodedInstruction *decoded, struct instruction *instruction)
{
    uint64_t next = instruction->address + instruction->size;
    for (size_t i = 0; i < COUNT_OF(decoded->raw.imm); i++) {
        if (!decoded->raw.imm[i].is_relative)
            continue;
        instruction->has_target = true;
        instruction->target = next + decoded->raw.imm[i].value.u;
        if (decoded->machine_mode != ZYDIS_MACHINE_MODE_LONG_64)
            instruction->target &= UINT32_MAX;
    }
    if (is_rip_relative(decoded))
        instruction->reference = next + (uint64_t)decoded->raw.disp.value;
    instruction->flow = flow_of(decoded, instruction->has_target);
    instruction->conditional =
        instruction->flow == FLOW_JUMP && decoded->mnemonic != ZYDIS_MNEMONIC_JMP;
    instruction->padding = decoded->mnemonic == ZYDIS_MNEMONIC_NOP;
    instruction->epilogue = is_epilogue(decoded);
}

static bool x86_decode(void *decoder, struct bytes code, struct instruction *instruction,
                       struct buffer *text)
{
    struct x86_decoder *x86 = decoder;
    /* Assemblers write fstcw and its kin as fwait plus an x87 opcode, and count them as one. */
    size_t waits = code.size > 2 && code.data[0] == OPCODE_FWAIT && (code.data[1] & 0xf8) == 0xd8;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&x86->decoder, &context, code.data + waits,
                                                  code.size - waits, &decoded)))
        return false;
    instruction->size = decoded.length + waits;
    describe(&decoded, instruction);
    if (!text)
        return true;

    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    char line[256];
    if (ZYAN_FAILED(ZydisDecoderDecodeOperands(&x86->decoder, &context, &decoded, operands,
                                               decoded.operand_count)) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(
            &x86->formatter, &decoded, operands, decoded.operand_count_visible, line, sizeof line,
            instruction->address + waits, NULL)))
        return false;
    if (waits)
        buffer_append_text(text, "fwait; ");
    buffer_append_text(text, line);
    return true;
}

static struct work x86_measure(void *decoder, struct bytes code)
{
    struct x86_decoder *x86 = decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&x86->decoder, code.data, code.size, &decoded, operands)))
        return (struct work){WORK_UNKNOWN};
    return work_of_x86(&decoded, operands);
}

const struct code_arch code_x86 = {EM_X86_64, .open = x86_open, .decode = x86_decode, .close = free,
                                   .measure = x86_measure};

#endif
