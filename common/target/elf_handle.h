/* Opens an ELF image with libelf. For the target's tools only: tprof does not link libelf. */
#pragma once

#include <gelf.h>

#include "common/target/elf_image.h"

/* A zeroed one is closed. It borrows the source's memory or descriptor. */
struct elf_handle {
    Elf *elf;
    struct bytes mapped; /* around an image inside an archive */
};

/* Without `map` a whole file is read on demand, so one that is cut short cannot end the program. */
bool elf_handle_open(struct elf_source source, bool map, struct elf_handle *handle);
void elf_handle_close(struct elf_handle *handle);
