/*
 * Decodes one instruction at a time, for any machine that a snapshot may come from. A disassembler
 * is for one thread at a time.
 */
#pragma once

#include "formats/syms/reader.h"
#include "postproc/code/work.h"
#include "postproc/profile/names.h"

#define INSTRUCTION_SIZE_MAX 15

/* Where control goes. A conditional instruction may also go on to the next one. */
enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_INDIRECT, /* a jump through a register or memory */
    FLOW_LEAVE,    /* a return, or a jump that is known to leave the function */
    FLOW_STOP,     /* a trap, or a call that does not return */
    FLOW_DATA,     /* not an instruction: a table or a constant */
};

struct instruction {
    uint64_t address;
    uint64_t target;    /* of a direct jump or call */
    uint64_t reference; /* an address that an operand gives relative to the instruction, or 0 */
    enum flow flow;
    uint8_t size;
    uint8_t literal_size; /* how many bytes it loads from `reference`, where those lie in code */
    bool has_target;
    bool conditional;
    bool undecoded; /* shown as bytes */
    bool padding;   /* does nothing */
    bool epilogue;  /* gives back the stack frame, or part of it */
};

struct disassembler;

/* The error says that disassembly is unavailable for the module's machine, and why. */
struct error *disassembler_open(const struct module_info *module, struct disassembler **opened)
    MUST_CHECK;
void disassembler_free(struct disassembler *disassembler);
DEFINE_AUTO(disassembler, disassembler_free)

/* Starts a new run of instructions. `thumb` matters only on 32-bit ARM. */
void disassembler_start(struct disassembler *disassembler, bool thumb);
/*
 * Decodes the instruction at the start of `code`, which must not be empty, and appends its text
 * unless `text` is NULL. What does not decode is an `undecoded` instruction of at least one byte.
 */
void disassembler_next(struct disassembler *disassembler, struct bytes code, uint64_t address,
                       struct instruction *instruction, struct buffer *text);

/* Of the instruction that is all of `code`. */
struct work disassembler_measure(struct disassembler *disassembler, struct bytes code);
/* Appends ".byte 0x…, 0x…". */
void disassemble_as_bytes(struct bytes code, struct buffer *text);
/* Whether ARM code that has no symbol looks like Thumb. `code` starts at a multiple of four. */
bool disassemble_looks_like_thumb(struct bytes code);
/* Appends " <function+0x10>" when a function holds the instruction's target or reference. */
void disassemble_name_target(const struct instruction *instruction, const struct syms_stack *stack,
                             uint64_t time, struct names *names, struct buffer *text);

/*
 * For --lookup: appends the instruction at `address`, with its target named. False when the
 * snapshot holds no code there.
 */
bool disassemble_at(struct disassembler *disassembler, const struct syms_stack *stack,
                    uint64_t address, uint64_t time, struct names *names, struct buffer *text);
