/* The fields of a dump's lines. Each function prints a space and `name=value`. */
#pragma once

#include <stdio.h>

#include "common/module/identity.h"

void dump_number(FILE *out, const char *name, uint64_t value);
void dump_signed(FILE *out, const char *name, int64_t value);
void dump_address(FILE *out, const char *name, uint64_t value);
void dump_hex(FILE *out, const char *name, const uint8_t *bytes, size_t size);
/* NULL prints as "". */
void dump_string(FILE *out, const char *name, const char *text);
void dump_bytes(FILE *out, const char *name, struct bytes bytes);
void dump_identity(FILE *out, const char *name, const struct identity *identity);
/* Ends the line, and adds one for each segment. */
void dump_module(FILE *out, const struct module_info *module);
void dump_end_line(FILE *out);
