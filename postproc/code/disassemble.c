#include "postproc/code/disassemble.h"

#include <elf.h>
#include <inttypes.h>

#include "common/jumps/jumps.h"
#include "postproc/code/capstone.h"
#include "postproc/code/x86.h"

struct disassembler {
    struct classifier classifier;
    struct x86_decoder *x86;
    struct capstone *capstone;
    bool unrelocated; /* a kernel module, whose branches to other modules are not filled in */
};

static struct error *choose_set(const struct module_info *module, struct classifier *classifier)
{
    switch (module->machine) {
    case EM_386:
    case EM_X86_64:
    case MACHINE_K1OM:
        classifier->set = SET_X86;
        return NULL;
    case EM_AARCH64:
        classifier->set = SET_ARM64;
        return NULL;
    case EM_ARM:
        classifier->set = SET_ARM;
        return NULL;
    case EM_PPC:
    case EM_PPC64:
        *classifier = (struct classifier){SET_POWERPC, module->big_endian};
        return NULL;
    case EM_S390:
        *classifier = (struct classifier){SET_S390, true};
        return NULL;
    case EM_NONE:
        return error_new("its machine type is not known");
    default:
        return error_new("there is no decoder for ELF machine type %u", module->machine);
    }
}

struct error *disassembler_open(const struct module_info *module, struct disassembler **opened)
{
    AUTO(disassembler) struct disassembler *disassembler = must_calloc(1, sizeof *disassembler);
    struct classifier *classifier = &disassembler->classifier;
    struct error *error = choose_set(module, classifier);
    if (!error && classifier->set == SET_X86)
        error = x86_open(module->machine, &disassembler->x86);
    else if (!error)
        error = capstone_open(classifier->set, module->bits, classifier->big_endian,
                              &disassembler->capstone);
    if (error)
        return error_wrap(error, "disassembly is unavailable");
    disassembler->unrelocated = module->kind == MODULE_KMOD;
    *opened = TAKE(disassembler);
    return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    x86_free(disassembler->x86);
    capstone_free(disassembler->capstone);
    free(disassembler);
}

void disassembler_start(struct disassembler *disassembler, bool thumb)
{
    struct classifier *classifier = &disassembler->classifier;
    if (classifier->set != SET_ARM && classifier->set != SET_THUMB)
        return;
    *classifier = (struct classifier){.set = thumb ? SET_THUMB : SET_ARM};
    capstone_start(disassembler->capstone, classifier->set);
}

/* A displacement that the module loader has yet to fill in points at the branch or just past it. */
static void drop_blank_target(struct instruction *instruction, enum instruction_set set)
{
    uint64_t distance = instruction->target - instruction->address;
    bool blank = set == SET_X86
                     ? instruction->size >= 5 && distance <= instruction->size && distance != 0
                     : distance == 0;
    if (!instruction->has_target || !blank)
        return;
    instruction->has_target = false;
    if (instruction->flow == FLOW_JUMP)
        instruction->flow = FLOW_LEAVE;
}

void disassembler_next(struct disassembler *disassembler, struct bytes code, uint64_t address,
                       struct instruction *instruction, struct buffer *text)
{
    enum instruction_set set = disassembler->classifier.set;
    *instruction = (struct instruction){.address = address};
    bool sized = set == SET_X86 ? x86_decode(disassembler->x86, code, instruction, text)
                                : classify(&disassembler->classifier, code, instruction);
    if (!sized)
        *instruction = (struct instruction){
            .address = address, .size = set == SET_X86 ? 1 : code.size, .undecoded = true};
    if (disassembler->unrelocated)
        drop_blank_target(instruction, set);
    if (!text)
        return;
    code.size = instruction->size;
    if (sized && set != SET_X86)
        instruction->undecoded = !capstone_decode(disassembler->capstone, code, address, text);
    if (instruction->undecoded)
        disassemble_as_bytes(code, text);
}

void disassemble_as_bytes(struct bytes code, struct buffer *text)
{
    for (size_t i = 0; i < code.size; i++)
        buffer_printf(text, i ? ", 0x%02x" : ".byte 0x%02x", code.data[i]);
}

bool disassemble_looks_like_thumb(struct bytes code)
{
    /* Most ARM instructions are unconditional, which puts 0xe in their top four bits. */
    size_t words = 0, unconditional = 0;
    for (struct cursor in = cursor_over(code); cursor_left(&in) >= 4;) {
        uint32_t word = cursor_u32(&in);
        words += word != 0;
        unconditional += word >> 28 == 14;
    }
    return unconditional * 2 < words;
}

/* Without a symbol, only the code itself tells ARM from Thumb. */
static bool is_thumb_at(const struct syms_stack *stack, uint64_t address, uint64_t time)
{
    struct syms_function function;
    if (syms_find_function(stack, address, time, &function) &&
        (function.name || function.flags & SYMS_FUNCTION_THUMB))
        return function.flags & SYMS_FUNCTION_THUMB;
    AUTO_BUFFER struct buffer code = {0};
    syms_read_code(stack, address, 128, time, &code);
    return address % 4 || disassemble_looks_like_thumb(buffer_bytes(&code));
}

bool disassemble_at(struct disassembler *disassembler, const struct syms_stack *stack,
                    uint64_t address, uint64_t time, struct names *names, struct buffer *text)
{
    struct syms_code run;
    AUTO_BUFFER struct buffer code = {0};
    if (!syms_find_code(stack, address, time, &run) ||
        !syms_read_code(stack, address, run.flags & SYMS_CODE_DATA ? 4 : INSTRUCTION_SIZE_MAX, time,
                        &code))
        return false;
    if (run.flags & SYMS_CODE_DATA) {
        disassemble_as_bytes(buffer_bytes(&code), text);
        return true;
    }
    enum instruction_set set = disassembler->classifier.set;
    if (set == SET_ARM || set == SET_THUMB)
        disassembler_start(disassembler, is_thumb_at(stack, address, time));
    struct instruction instruction;
    disassembler_next(disassembler, buffer_bytes(&code), address, &instruction, text);
    disassemble_name_target(&instruction, stack, time, names, text);
    return true;
}

void disassemble_name_target(const struct instruction *instruction, const struct syms_stack *stack,
                             uint64_t time, struct names *names, struct buffer *text)
{
    uint64_t address = instruction->has_target ? instruction->target : instruction->reference;
    struct syms_function function;
    if (!address || !syms_find_function(stack, address, time, &function) || !function.name)
        return;
    buffer_printf(text, " <%s", names_exact(names, function.name));
    if (address != function.start)
        buffer_printf(text, "+0x%" PRIx64, address - function.start);
    buffer_append_text(text, ">");
}
