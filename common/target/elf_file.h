/* An ELF file's header and section table, decoded. Private to this folder. */
#pragma once

#include "common/target/elf_image.h"

struct elf_file {
    struct elf_source source;
    uint64_t size; /* of the source, from the ELF header on */
    unsigned word; /* 4 or 8 bytes */
    bool big_endian;
    uint16_t type, machine;
    uint64_t entry;
    uint64_t segments_at, sections_at;
    uint32_t segment_size, segment_count;
    uint32_t section_size, section_count, names_section;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, size, alignment;
};

struct elf_section {
    uint32_t name, type, link;
    uint64_t flags, address, offset, size, alignment;
};

/* A stretch of a file that is kept in memory and moves as it is asked for other parts. */
struct elf_window {
    const struct elf_file *file;
    size_t read_ahead;
    uint64_t at;
    struct buffer bytes;
};

void elf_window_free(struct elf_window *window);
#define AUTO_ELF_WINDOW CLEANUP(elf_window_free)
/*
 * A cursor over `size` bytes at `offset`, good until the next call. It has failed already when the
 * file does not hold them.
 */
struct cursor elf_window_at(struct elf_window *window, uint64_t offset, size_t size);

/* A section table that lies outside the file gives a section_count of 0. */
struct error *elf_file_open(struct elf_source source, struct elf_file *file) MUST_CHECK;
bool elf_file_holds(const struct elf_file *file, uint64_t offset, uint64_t size);
bool elf_file_segment(struct elf_window *window, uint32_t index, struct elf_segment *segment);
bool elf_file_section(struct elf_window *window, uint32_t index, struct elf_section *section);
