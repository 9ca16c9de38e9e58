/* Finds the .debug_frame of a stripped module in its detached debug file. */
#pragma once

#include "collect/unwind/layout.h"

/* A descriptor of a file that is shown to be the module's, with its layout in *found; or -1. */
int detached_frames_open(const struct layout *layout, const struct elf_source *file,
                         struct layout *found);
