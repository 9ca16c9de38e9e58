/* Writing JSON for the page, with the commas put in as they are needed. */
#pragma once

#include "common/base/buffer.h"

/* In each of these, a NULL key makes an element of an array. `bracket` is '{' or '['. */
void members_open(struct buffer *out, const char *key, char bracket);
void members_close(struct buffer *out, char bracket);
/* Made printable, as for a terminal. NULL gives the empty string. */
void members_text(struct buffer *out, const char *key, const char *text);
void members_integer(struct buffer *out, const char *key, int64_t value);
void members_number(struct buffer *out, const char *key, double value);
void members_flag(struct buffer *out, const char *key, bool value);
/* Only the key: the caller appends the value. */
void members_key(struct buffer *out, const char *key);
