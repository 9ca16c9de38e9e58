/* JSON that is valid whatever bytes went in, and safe inside an HTML script element. */
#pragma once

#include "common/base/buffer.h"

#define JSON_SCHEMA 1

struct table;

/* With its quotes; NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_append_string(struct buffer *out, const char *text);
void json_append_integer(struct buffer *out, uint64_t value);
/* null when it is not finite. */
void json_append_number(struct buffer *out, double value);
/* "0x…", with its quotes. */
void json_append_address(struct buffer *out, uint64_t address);
/* One row as an object, as in --format json. */
void json_append_row(struct buffer *out, const struct table *table, size_t row);
/* An array of strings. */
void json_append_strings(struct buffer *out, const char *const *texts, size_t count);
