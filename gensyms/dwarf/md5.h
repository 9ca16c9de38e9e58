/* MD5 (RFC 1321), which DWARF 5 uses to tell whether a source file is the one that was compiled. */
#pragma once

#include "formats/syms/syms.h"

void debug_md5(struct bytes data, uint8_t digest[SYMS_MD5_SIZE]);
