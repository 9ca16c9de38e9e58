/*
 * x86 instructions. Zydis decodes them, AVX-512 and Knights Corner included. A build without Zydis
 * has Capstone's smaller set instead.
 */
#pragma once

#include "postproc/code/disassemble.h"

struct x86_decoder;

/* `machine` is EM_386, EM_X86_64 or MACHINE_K1OM. */
struct error *x86_open(uint16_t machine, struct x86_decoder **opened) MUST_CHECK;
void x86_free(struct x86_decoder *x86);
/* Fills in an instruction whose address is set, and appends its text unless `text` is NULL. */
bool x86_decode(struct x86_decoder *x86, struct bytes code, struct instruction *instruction,
                struct buffer *text);
