/* Does the linker's work on the debug sections of a relocatable file, such as a kernel module. */
#pragma once

#include "gensyms/read/elf_object.h"

/*
 * Applies the relocations of `target` to `bytes`, a copy of it. A loaded section is at its
 * address in `placement`, or else at the one in its header; references to a section that has
 * neither get the address that marks discarded code.
 */
struct error *debug_relocate(const struct elf_object *elf, const struct object_section *target,
                             const struct placement *placement, uint8_t *bytes, size_t size)
    MUST_CHECK;
