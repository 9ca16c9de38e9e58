/* DWARF's forms: how one attribute's value is stored. */
#pragma once

#include <dwarf.h>

#include "common/base/cursor.h"

/* An index into .debug_addr and an offset: the high and the low half of the value's number. */
#define FORM_LLVM_ADDRX_OFFSET 0x2001

/* What the sizes of forms depend on. */
struct debug_encoding {
    uint8_t version, address_size, offset_size;
};

struct debug_value {
    uint32_t form;
    uint64_t number;
    /* In the section: a string, DW_FORM_data16, or an expression of `number` bytes. */
    const uint8_t *data;
};

#define DEBUG_SIZE_VARIES (-1)

/* In bytes, or DEBUG_SIZE_VARIES, which is also the answer for an unknown form. */
int debug_form_size(uint64_t form, struct debug_encoding encoding);
/* An unknown form fails the cursor. Blocks are passed over. */
struct debug_value debug_value_read(struct cursor *in, uint32_t form,
                                    struct debug_encoding encoding);

/*
 * Reads the length that starts a unit or a table, and returns a cursor that ends where that does
 * and keeps the section's offsets. `in` moves past it.
 */
struct cursor debug_take_table(struct cursor *in, uint8_t *offset_size);
