/* The instructions of one machine function, its cold parts included. A zeroed routine is empty. */
#pragma once

#include "postproc/code/source.h"

#define ROUTINE_NONE UINT32_MAX

/* Bytes that were captured without a gap. */
struct routine_run {
    uint64_t start, end;
    size_t at; /* in `bytes` */
    bool thumb;
};

struct routine {
    struct outline outline;
    bool guessed; /* the parts were found by following the flow, so the entry is not known */
    bool is_plt_stub;
    bool partial;                    /* some of the parts' bytes were not captured */
    VECTOR(struct routine_run) runs; /* by address */
    struct buffer bytes;
    VECTOR(struct instruction) instructions; /* by address */
};

void routine_free(struct routine *routine);
#define AUTO_ROUTINE CLEANUP(routine_free)

/*
 * Completes the outline, which has at least its first part, and decodes it. `anchors` are sorted
 * addresses at which instructions are known to start; they matter where data is mixed into code.
 */
void routine_decode(struct routine *routine, const struct code_source *source,
                    const u64_vector *anchors);

/* The instruction that holds the address, or ROUTINE_NONE. */
uint32_t routine_find(const struct routine *routine, uint64_t address);
/* Appends an instruction's text. Thumb's IT blocks need the calls in order of address. */
void routine_append_text(const struct routine *routine, struct disassembler *disassembler,
                         uint32_t index, struct buffer *text);
struct work routine_work(const struct routine *routine, struct disassembler *disassembler,
                         uint32_t index);
/* Whether the source has no byte that differs from the routine's. */
bool routine_matches(const struct routine *routine, const struct code_source *source);

static inline bool instruction_falls_through(const struct instruction *instruction)
{
    return instruction->conditional || instruction->flow == FLOW_NEXT ||
           instruction->flow == FLOW_CALL;
}
