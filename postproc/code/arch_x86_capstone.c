/* x86 in a build without Zydis, through Capstone's smaller set of instructions. */
#include "postproc/code/arch.h"

#ifndef HAVE_ZYDIS

#include "common/base/text.h"
#include "postproc/code/capstone.h"

struct x86_decoder {
    struct capstone *capstone;
    struct buffer line;
};

static struct error *x86_open(uint16_t machine, void **opened)
{
    if (machine == EM_K1OM)
        return error_new("Knights Corner needs a tprof that was built with Zydis 4");
    struct capstone *capstone;
    TRY(capstone_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, &capstone));
    *opened = must_copy(&(struct x86_decoder){capstone}, sizeof(struct x86_decoder));
    return NULL;
}

static void x86_close(void *decoder)
{
    struct x86_decoder *x86 = decoder;
    capstone_free(x86->capstone);
    buffer_free(&x86->line);
    free(x86);
}

static void describe(const char *line, struct instruction *instruction)
{
    static const char *const prefixes[] = {"bnd ", "notrack ", "repz ", "rep "};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(line, prefixes[i]))
            line += strlen(prefixes[i]);
    const char *operand = strchr(line, ' '), *rip = strstr(line, "[rip ");
    bool calls = text_starts_with(line, "call ");
    bool jumps = line[0] == 'j' || text_starts_with(line, "loop");
    if (rip) {
        uint64_t distance = strtoull(rip + strlen("[rip + "), NULL, 0);
        instruction->reference = instruction->address + instruction->size +
                                 (rip[strlen("[rip ")] == '-' ? 0 - distance : distance);
    }
    instruction->has_target = (calls || jumps) && operand &&
                              text_parse_hex(text_bytes(operand + 1), &instruction->target);
    if (calls)
        instruction->flow = FLOW_CALL;
    else if (jumps)
        instruction->flow = instruction->has_target ? FLOW_JUMP : FLOW_INDIRECT;
    else if (text_starts_with(line, "ret") || text_starts_with(line, "iret"))
        instruction->flow = FLOW_LEAVE;
    else if (text_starts_with(line, "ud") || text_equal(line, "int3"))
        instruction->flow = FLOW_STOP;
    instruction->conditional = jumps && !text_starts_with(line, "jmp ");
    instruction->padding = text_starts_with(line, "nop");
    instruction->epilogue = text_starts_with(line, "pop ") || text_equal(line, "leave") ||
                            text_starts_with(line, "add rsp,");
}

static bool x86_decode(void *decoder, struct bytes code, struct instruction *instruction,
                       struct buffer *text)
{
    struct x86_decoder *x86 = decoder;
    x86->line.size = 0;
    instruction->size = capstone_decode(x86->capstone, code, instruction->address, &x86->line);
    if (!instruction->size)
        return false;
    describe(buffer_text(&x86->line), instruction);
    if (text)
        buffer_append(text, x86->line.data, x86->line.size);
    return true;
}

const struct code_arch code_x86 = {EM_X86_64, .open = x86_open, .decode = x86_decode,
                                   .close = x86_close};

#endif
