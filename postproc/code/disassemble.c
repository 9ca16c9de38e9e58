#include "postproc/code/disassemble.h"

#include <inttypes.h>

#include "postproc/code/capstone.h"

struct disassembler {
    const struct machine *machine;
    const struct code_arch *arch;
    void *decoder;             /* the architecture's own, */
    struct capstone *capstone; /* or else this */
    struct run_state state;
    bool big_endian;
    bool unrelocated; /* a kernel module, whose branches to other modules are not filled in */
};

static struct error *open_decoder(struct disassembler *disassembler, uint16_t number)
{
    static const struct code_arch *const all[] = {&code_x86,     &code_arm64, &code_arm,
                                                  &code_powerpc, &code_s390,  &code_riscv};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i]->family != disassembler->machine->family)
            continue;
        const struct code_arch *arch = disassembler->arch = all[i];
        cs_mode order = disassembler->big_endian ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
        return arch->open
                   ? arch->open(number, &disassembler->decoder)
                   : capstone_open(arch->capstone, arch->mode | order, &disassembler->capstone);
    }
    return number == EM_NONE ? error_new("its machine type is not known")
                             : error_new("there is no decoder for ELF machine type %u", number);
}

struct error *disassembler_open(const struct module_info *module, struct disassembler **opened)
{
    AUTO(disassembler) struct disassembler *disassembler = must_calloc(1, sizeof *disassembler);
    disassembler->machine = machine_of(module->machine);
    disassembler->big_endian =
        machine_code_is_big_endian(disassembler->machine, module->big_endian);
    disassembler->unrelocated = module->kind == MODULE_KMOD;
    if (module->machine == EM_RISCV && module->bits == 32)
        return error_new("disassembly is unavailable: there is no decoder for 32-bit RISC-V");
    TRY(error_wrap(open_decoder(disassembler, module->machine), "disassembly is unavailable"));
    *opened = TAKE(disassembler);
    return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    if (disassembler->decoder)
        disassembler->arch->close(disassembler->decoder);
    capstone_free(disassembler->capstone);
    free(disassembler);
}

void disassembler_start(struct disassembler *disassembler, bool thumb)
{
    if (!disassembler->machine->thumb)
        return;
    disassembler->state = (struct run_state){thumb};
    capstone_start(disassembler->capstone, thumb);
}

static bool classify(struct disassembler *disassembler, struct bytes code,
                     struct instruction *instruction)
{
    struct cursor in = {code.data, code.size, .big_endian = disassembler->big_endian};
    disassembler->arch->classify(&disassembler->state, &in, instruction);
    instruction->size = in.at;
    return !in.failure;
}

/* A displacement that the module loader has yet to fill in points at the branch or just past it. */
static void drop_blank_target(struct instruction *instruction, bool unaligned)
{
    uint64_t distance = instruction->target - instruction->address;
    bool blank = unaligned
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
    void *decoder = disassembler->decoder;
    bool unaligned = disassembler->machine->alignment == 1;
    *instruction = (struct instruction){.address = address};
    bool sized = decoder ? disassembler->arch->decode(decoder, code, instruction, text)
                         : classify(disassembler, code, instruction);
    if (!sized)
        *instruction = (struct instruction){
            .address = address, .size = unaligned ? 1 : code.size, .undecoded = true};
    if (disassembler->unrelocated)
        drop_blank_target(instruction, unaligned);
    if (!text)
        return;
    code.size = instruction->size;
    if (sized && !decoder)
        instruction->undecoded = !capstone_decode(disassembler->capstone, code, address, text);
    if (instruction->undecoded)
        disassemble_as_bytes(code, text);
}

struct work disassembler_measure(struct disassembler *disassembler, struct bytes code)
{
    const struct code_arch *arch = disassembler->arch;
    AUTO_BUFFER struct buffer text = {0};
    if (arch->measure)
        return arch->measure(disassembler->decoder, code);
    if (arch->measure_text && capstone_decode(disassembler->capstone, code, 0, &text))
        return arch->measure_text(buffer_text(&text));
    return (struct work){WORK_UNKNOWN};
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
    if (disassembler->machine->thumb)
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
