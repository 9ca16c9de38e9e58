/*
 * 32-bit ARM registers as formulas over the registers and stack of the frame being left, and the
 * .ARM.exidx table, whose instructions act on them.
 */
#pragma once

#include "collect/unwind/arm_decode.h"
#include "collect/unwind/layout.h"
#include "collect/unwind/rule.h"

#define ARM_PUSHES_MAX 24

struct arm_frame {
    struct rule_value registers[16]; /* unknown when the base is SLOT_NONE */
    /* Words that code which has yet to run will push. */
    struct {
        struct rule_value address, value;
    } pushed[ARM_PUSHES_MAX];
    size_t push_count;
};

/* Every register is itself. */
void arm_frame_start(struct arm_frame *frame);
void arm_frame_execute(struct arm_frame *frame, const struct arm_instruction *instruction);
/* Leaves the function that holds `address`, as its table entry says. False when it has none. */
bool arm_frame_unwind(struct arm_frame *frame, const struct layout *layout,
                      const struct elf_source *file, uint64_t address);
/* The rule for a frame that has returned, with pc and sp now the caller's. */
bool arm_frame_rule(const struct arm_frame *frame, struct rule *rule);
