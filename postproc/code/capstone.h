/* The text of instructions, through Capstone. */
#pragma once

#include "postproc/code/arch.h"

struct capstone;

/* Loads the library on first use, and fails when it is not installed. */
struct error *capstone_open(cs_arch architecture, cs_mode mode, struct capstone **opened)
    MUST_CHECK;
void capstone_free(struct capstone *capstone);

/* Switches between ARM and Thumb, and forgets an open IT block. */
void capstone_start(struct capstone *capstone, bool thumb);
/* Appends the first instruction's text and returns its size; 0 when Capstone does not know it. */
size_t capstone_decode(struct capstone *capstone, struct bytes code, uint64_t address,
                       struct buffer *text);
