/*
 * Of a blocked thread, /proc gives only the stack pointer and the program counter. These steps get
 * past a frame whose rule needs the frame pointer or the link register.
 */
#pragma once

#include "collect/unwind/walk.h"

/* Sets the frame pointer, where the code and the stack agree on it. */
bool lost_registers_find_pointer(struct walk *walk);
/* Moves from a function that has saved nothing to the entry of the one that called it. */
bool lost_registers_step_over_link(struct walk *walk);
