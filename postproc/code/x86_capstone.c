#include "postproc/code/x86.h"

#ifndef HAVE_ZYDIS

#include <elf.h>

#include "common/base/text.h"
#include "common/jumps/jumps.h"
#include "postproc/code/capstone.h"

struct x86_decoder {
    struct capstone *capstone;
    struct buffer line;
};

struct error *x86_open(uint16_t machine, struct x86_decoder **opened)
{
    if (machine == MACHINE_K1OM)
        return error_new("Knights Corner needs a tprof that was built with Zydis 4");
    struct capstone *capstone;
    TRY(capstone_open(SET_X86, machine == EM_386 ? 32 : 64, false, &capstone));
    *opened = must_calloc(1, sizeof **opened);
    (*opened)->capstone = capstone;
    return NULL;
}

void x86_free(struct x86_decoder *x86)
{
    if (!x86)
        return;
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

bool x86_decode(struct x86_decoder *x86, struct bytes code, struct instruction *instruction,
                struct buffer *text)
{
    x86->line.size = 0;
    instruction->size = capstone_decode(x86->capstone, code, instruction->address, &x86->line);
    if (!instruction->size)
        return false;
    describe(buffer_text(&x86->line), instruction);
    if (text)
        buffer_append(text, x86->line.data, x86->line.size);
    return true;
}

#endif
