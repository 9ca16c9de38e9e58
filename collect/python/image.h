/* What a file that holds CPython says of it. Addresses are link-time ones. */
#pragma once

#include "common/target/elf_image.h"

struct python_image {
    uint64_t runtime, runtime_size;
    uint64_t code_type;
    uint64_t loop, loop_size;
    uint64_t version; /* of a variable, since 3.11 */
    unsigned minor;   /* before that; 8 stands for any older one */
    bool is_unusual;  /* free-threaded, or with objects that are laid out in another way */
    uint64_t base;    /* what the file's first byte would be loaded at */
};

/* False for any other file. Unless it is `thorough`, it may miss releases before 3.10. */
bool python_image_read(struct elf_source source, bool thorough, struct python_image *image);
