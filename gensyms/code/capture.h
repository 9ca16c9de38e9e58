/*
 * Copies machine code from an ELF file into a snapshot layer, so that tprof can disassemble it and
 * find its loops without the file.
 */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/read/elf_object.h"

/* Everything is borrowed for the call. */
struct code_request {
    const struct elf_object *elf; /* the file that holds the code: not a debug-only one */
    const struct elf_object
        *symbols; /* the debug file, for ARM's mapping symbols when `elf` is stripped; or NULL */
    /* The sampled addresses as the layer counts them, in any order. Give the address of a call,
     * not its return address, where the two are known apart. */
    const uint64_t *addresses;
    size_t address_count;
    bool everything; /* all executable sections, in place of `addresses` */
    struct placement placement;
};

/*
 * Call it once the layer's function rows are complete; they may be in any order. It adds code and
 * cover rows for each function that holds an address, with its cold parts and jump tables, and for
 * a window around an address that no function holds. With `everything` it sets SYMS_DETAIL_CODE in
 * the header's covers_all. A file without code adds nothing, and damage becomes a layer warning.
 */
void code_capture(const struct code_request *request, struct syms_builder *builder);
