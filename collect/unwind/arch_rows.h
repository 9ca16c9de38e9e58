/* Shorthand for the tables of the arch_*.c files. */
#pragma once

#include "collect/unwind/code.h"

#define NO SLOT_NONE
#define PC SLOT_PC
// clang-format off
#define ORDER(slots) {slots, COUNT_OF(slots)}
#define CODE(text) {(const uint8_t *)(text), sizeof(text) - 1}
#define TRAMPOLINES(table) .trampolines = (table), .trampoline_count = COUNT_OF(table)
#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define SIXTEEN_FROM(n) EIGHT_FROM(n), EIGHT_FROM((n) + 8)
#define EIGHT_ABSENT NO, NO, NO, NO, NO, NO, NO, NO
// clang-format on
