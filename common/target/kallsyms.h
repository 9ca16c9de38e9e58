/* Lines of /proc/kallsyms, of a copy of it, or of a System.map, and the identity that they give. */
#pragma once

#include "common/module/identity.h"

#define KALLSYMS_DIGEST_SYMBOLS 256

/* Points into the line. */
struct kallsyms_symbol {
    uint64_t address; /* 0 when hidden */
    char type;        /* nm's letter */
    struct bytes name;
    struct bytes module; /* without its brackets; empty for the kernel's own */
};

/* `line` has no end and no blanks around it, as text_next_line() gives it. */
bool kallsyms_parse_line(struct bytes line, struct kallsyms_symbol *symbol);
/*
 * A quicker way for a line just as the kernel prints its own symbols: takes it, with its newline,
 * off the front of `text`. Any other line is left there.
 */
bool kallsyms_take_plain_line(struct bytes *text, struct kallsyms_symbol *symbol);
bool kallsyms_is_named(const struct kallsyms_symbol *symbol, const char *name);

/* What the first lines say of a kernel and its boot. Start from a zeroed one. */
struct kallsyms_start {
    uint64_t text, stext; /* _text and _stext, or 0 */
    uint64_t digest, count;
    bool visible; /* some text symbol has an address */
};

/* Takes the file's symbols in order. False once it has seen enough; more then change nothing. */
bool kallsyms_start_add(struct kallsyms_start *start, const struct kallsyms_symbol *symbol);
/* `build_id` may be empty. `boot_id`, which may be NULL, stands in when addresses are hidden. */
struct identity kallsyms_identity(const struct kallsyms_start *start, struct bytes build_id,
                                  const char *boot_id);
