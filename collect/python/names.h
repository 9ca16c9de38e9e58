/* The Python functions of a run, which all its readers share. Any thread may call these. */
#pragma once

#include "formats/trc/interpreted.h"

struct python_names *python_names_new(void) NEVER_NULL;
/* Accepts NULL. */
void python_names_free(struct python_names *names);

/* The function's number, or 0 when there are too many. */
uint32_t python_names_add(struct python_names *names, struct interpreted_function function);
void python_names_warn(struct python_names *names, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves the encoded functions that are new since the last call to `out`, and gives a warning or
 * NULL. */
char *python_names_take(struct python_names *names, struct buffer *out);
