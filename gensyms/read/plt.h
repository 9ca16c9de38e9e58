/*
 * Names PLT stubs as NAME@plt. Each stub is decoded to find its GOT entry, whose relocation gives
 * the name, so nothing is assumed about the order or size of a linker's stubs.
 */
#pragma once

#include "gensyms/read/symbols.h"

/* `symbols` has been through symbols_choose(), and needs it again. The names go to `arena`. */
void plt_add_stubs(const struct elf_object *object, struct arena *arena, symbol_vector *symbols);
