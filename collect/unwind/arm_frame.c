#include "collect/unwind/arm_frame.h"

#include "common/base/cursor.h"

#define EXIDX_CANNOT_UNWIND 1
#define EXIDX_INLINE 0x80000000U
#define EXIDX_WORDS_MAX 16
#define EXIDX_FINISH 0xb0

void arm_frame_start(struct arm_frame *frame)
{
    for (uint8_t n = 0; n < 16; n++)
        frame->registers[n] = rule_sum(n == ARM_PC ? SLOT_NONE : n, 0);
    frame->push_count = 0;
}

static struct rule_value plus(struct rule_value value, int32_t amount)
{
    if (value.load && amount)
        return rule_sum(SLOT_NONE, 0);
    value.offset = (int32_t)((uint32_t)value.offset + (uint32_t)amount);
    return value;
}

static struct rule_value load(const struct arm_frame *frame, struct rule_value address)
{
    if (address.load)
        return rule_sum(SLOT_NONE, 0);
    for (size_t i = frame->push_count; i-- > 0;)
        if (frame->pushed[i].address.base == address.base &&
            frame->pushed[i].address.offset == address.offset)
            return frame->pushed[i].value;
    return rule_load(address.base, address.offset);
}

static void push(struct arm_frame *frame, uint32_t registers, int32_t amount)
{
    struct rule_value at = frame->registers[ARM_SP] = plus(frame->registers[ARM_SP], -amount);
    for (unsigned n = 0; n < 16; n++) {
        if (!(registers >> n & 1))
            continue;
        if (frame->push_count == ARM_PUSHES_MAX) {
            frame->registers[ARM_SP].base = SLOT_NONE;
            return;
        }
        frame->pushed[frame->push_count].address = at;
        frame->pushed[frame->push_count++].value = frame->registers[n];
        at = plus(at, 4);
    }
}

static void pop(struct arm_frame *frame, uint32_t registers, int32_t amount)
{
    struct rule_value at = frame->registers[ARM_SP];
    frame->registers[ARM_SP] = plus(at, amount);
    for (unsigned n = 0; n < 16; n++) {
        if (registers >> n & 1) {
            frame->registers[n] = load(frame, at);
            at = plus(at, 4);
        }
    }
}

static void pop_list(struct arm_frame *frame, uint32_t registers)
{
    pop(frame, registers, 4 * __builtin_popcount(registers));
}

void arm_frame_execute(struct arm_frame *frame, const struct arm_instruction *instruction)
{
    struct rule_value *rd = &frame->registers[instruction->rd];
    struct rule_value sum = plus(frame->registers[instruction->rn], instruction->amount);
    switch (instruction->operation) {
    case ARM_ADD:
        *rd = sum;
        break;
    case ARM_LOAD:
        *rd = load(frame, sum);
        break;
    case ARM_CONSTANT:
    case ARM_CLOBBER:
        *rd = rule_sum(SLOT_NONE, 0);
        break;
    case ARM_PUSH:
        push(frame, instruction->registers, instruction->amount);
        break;
    case ARM_POP:
        pop(frame, instruction->registers, instruction->amount);
        break;
    case ARM_CALL:
        frame->registers[ARM_LR] = rule_sum(SLOT_NONE, 0);
        break;
    default:
        break;
    }
}

/* A word that cannot be read counts as "cannot unwind". */
static uint32_t word_at(const struct layout *layout, const struct elf_source *file,
                        uint64_t address)
{
    uint8_t bytes[4];
    struct cursor in = cursor_over(
        (struct bytes){bytes, layout_read_at(layout, file, address, bytes, sizeof bytes)});
    return in.size == sizeof bytes ? cursor_u32(&in) : EXIDX_CANNOT_UNWIND;
}

/* Follows a 31-bit offset that is stored at `address`. */
static uint32_t relative(uint64_t address, uint32_t word)
{
    return (uint32_t)address + ((word & 0x7fffffff) | (word & 0x40000000) << 1);
}

/* The address of the second word of the function's row in the index, or 0. */
static uint64_t find_row(const struct layout *layout, const struct elf_source *file,
                         uint64_t address)
{
    uint64_t low = 0, high = layout->exidx.size / 8, found = 0;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2, row = layout->exidx.address + 8 * middle;
        if (relative(row, word_at(layout, file, row)) <= address) {
            found = row + 4;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/* Gathers the function's unwinding instructions, and returns how many bytes they take. */
static size_t read_program(const struct layout *layout, const struct elf_source *file,
                           uint64_t address, uint8_t program[4 * EXIDX_WORDS_MAX])
{
    uint64_t at = find_row(layout, file, address);
    uint32_t word = at ? word_at(layout, file, at) : EXIDX_CANNOT_UNWIND;
    if (word == EXIDX_CANNOT_UNWIND)
        return 0;
    if (!(word & EXIDX_INLINE)) {
        at = relative(at, word);
        word = word_at(layout, file, at);
    }
    unsigned bytes_left = 3, more_words = 0;
    if (!(word & EXIDX_INLINE)) { /* a personality routine, then GCC's layout */
        at += 4;
        word = word_at(layout, file, at);
        more_words = word >> 24;
    } else if (word >> 24 != 0x80) {
        bytes_left = 2;
        more_words = word >> 16 & 0xff;
    }
    if (more_words >= EXIDX_WORDS_MAX)
        return 0;
    size_t size = 0;
    for (;; bytes_left = 4) {
        while (bytes_left > 0)
            program[size++] = (uint8_t)(word >> 8 * --bytes_left);
        if (more_words-- == 0)
            return size;
        at += 4;
        word = word_at(layout, file, at);
    }
}

/* One instruction of the ARM exception handling ABI. False for those that refuse or are spare. */
static bool run_instruction(struct arm_frame *frame, uint8_t code, struct cursor *in)
{
    if (code < 0x80) {
        int32_t amount = 4 * (code & 0x3f) + 4;
        pop(frame, 0, code & 0x40 ? -amount : amount);
    } else if (code < 0x90) {
        uint32_t registers = (uint32_t)(code & 15) << 12 | (uint32_t)cursor_u8(in) << 4;
        pop_list(frame, registers);
        return registers != 0;
    } else if (code < 0xa0) {
        frame->registers[ARM_SP] = frame->registers[code & 15];
    } else if (code < 0xb0) {
        pop_list(frame, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << ARM_LR : 0));
    } else if (code == 0xb1) {
        pop_list(frame, cursor_u8(in) & 15);
    } else if (code == 0xb2) {
        pop(frame, 0, 0x204 + 4 * (int32_t)cursor_uvar_max(in, 1 << 24));
    } else if (code == 0xb3 || code == 0xc8 || code == 0xc9) { /* floating-point registers */
        pop(frame, 0, 8 * ((cursor_u8(in) & 15) + 1) + (code == 0xb3 ? 4 : 0));
    } else if ((code & 0xf8) == 0xb8 || (code & 0xf8) == 0xd0) {
        pop(frame, 0, 8 * ((code & 7) + 1) + (code < 0xc0 ? 4 : 0));
    } else {
        return false;
    }
    return true;
}

bool arm_frame_unwind(struct arm_frame *frame, const struct layout *layout,
                      const struct elf_source *file, uint64_t address)
{
    uint8_t program[4 * EXIDX_WORDS_MAX];
    struct cursor in =
        cursor_over((struct bytes){program, read_program(layout, file, address, program)});
    struct arm_frame left = *frame;
    if (in.size == 0)
        return false;
    while (cursor_left(&in)) {
        uint8_t code = cursor_u8(&in);
        if (code == EXIDX_FINISH)
            break;
        if (!run_instruction(&left, code, &in) || in.failure)
            return false;
    }
    if (left.registers[ARM_PC].base == SLOT_NONE)
        left.registers[ARM_PC] = left.registers[ARM_LR];
    *frame = left;
    return true;
}

bool arm_frame_rule(const struct arm_frame *frame, struct rule *rule)
{
    *rule = (struct rule){.kind = RULE_INFERRED,
                          .cfa = frame->registers[ARM_SP],
                          .return_address = frame->registers[ARM_PC]};
    for (uint8_t n = 4; n < 12; n++) {
        struct rule_value value = frame->registers[n];
        if (value.base != n || value.offset || value.load)
            rule_save(rule, n, value);
    }
    return rule->cfa.base != SLOT_NONE && rule->return_address.base != SLOT_NONE;
}
