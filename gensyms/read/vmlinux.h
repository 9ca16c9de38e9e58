/*
 * Where a vmlinux is in a running kernel. A boot's load address is that of _text, or of _stext
 * where kallsyms leaves _text out, and on some machines the two are apart.
 */
#pragma once

#include "gensyms/read/elf_object.h"

struct vmlinux_anchors {
    uint64_t text, stext; /* link-time; equal when there is only one */
    bool lists_text;      /* its kallsyms would have _text */
};

/* False when the file is no kernel, or has no symbols. */
bool vmlinux_read_anchors(const struct elf_object *object, struct vmlinux_anchors *anchors);
/* The one that stands for the load address of a boot that is not known. */
uint64_t vmlinux_likely_anchor(const struct vmlinux_anchors *anchors);
/* What to add to link-time addresses in the boot with this load address. */
uint64_t vmlinux_slide(const struct vmlinux_anchors *anchors, uint64_t load_address);
