/* An ELF file as memory: its sections at a layer's addresses, with the relocations that matter. */
#pragma once

#include "common/jumps/jumps.h"
#include "gensyms/code/capture.h"

struct memory_section {
    uint64_t start;
    struct bytes bytes; /* the file's */
    size_t index;       /* in the file; 0 for a load segment of a file without sections */
    bool executable;
};

/* A relocation's result: the bits of `mask` in the `width` bytes at `address`. */
struct memory_patch {
    uint64_t address, value, mask;
    uint8_t width;
};

/* It borrows the request. */
struct elf_memory {
    const struct code_request *request;
    VECTOR(struct memory_section) sections; /* by address */
    VECTOR(struct memory_patch) patches;    /* by address; read when first needed */
    bool patches_read;
    size_t unreadable; /* executable sections */
};

void elf_memory_open(const struct code_request *request, struct elf_memory *memory);
void elf_memory_free(struct elf_memory *memory);

const struct memory_section *elf_memory_section(const struct elf_memory *memory, uint64_t address);
/* Appends up to `size` bytes of the section that holds `address`, and returns how many. */
size_t elf_memory_read(struct elf_memory *memory, uint64_t address, size_t size,
                       struct buffer *out);
/* The ranges that ARM's mapping symbols mark as data inside code, sorted and apart. */
void elf_memory_data_in_code(const struct elf_memory *memory, code_range_vector *ranges);
