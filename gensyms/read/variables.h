/* The names of the variables that threads waited on. */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/read/elf_object.h"

/* Adds a row for each variable of `file` that holds one of the sorted link-time `addresses`. */
void variables_add(const struct elf_object *file, const u64_vector *addresses,
                   struct syms_builder *builder);
