/*
 * A small ELF image in memory that holds only a module's frame sections, for libdw to read.
 *
 * Given the real file, libdw would load all of its debug sections, and refuse a machine that it
 * does not know. The image starts as untouched pages, so what is never filled in costs no memory.
 */
#pragma once

#include "collect/unwind/layout.h"
#include "common/target/elf_handle.h"

#define FRAME_IMAGE_SECTIONS_MAX 2

struct frame_section {
    const char *name;
    uint64_t flags;
    struct extent source;
    uint8_t *bytes; /* set by frame_image_open(): zeros, for the caller to fill */
};

struct frame_image {
    uint8_t *bytes;
    size_t size;
    struct elf_handle handle;
};

bool frame_image_open(struct frame_image *image, const struct unwind_arch *arch,
                      struct frame_section *sections, size_t count);
/* A zeroed image is left alone. */
void frame_image_close(struct frame_image *image);
