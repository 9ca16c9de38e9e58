/* Numbers as text, several times as fast as printf, since reports are mostly numbers. */
#pragma once

#include "common/base/buffer.h"

void number_append_unsigned(struct buffer *out, uint64_t value);
void number_append_signed(struct buffer *out, int64_t value);
/* "0x1f" */
void number_append_hex(struct buffer *out, uint64_t value);
/* Rounded to `decimals` places, at most nine. What rounds to zero has no minus sign. */
void number_append_fixed(struct buffer *out, double value, unsigned decimals);
