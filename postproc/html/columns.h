/*
 * The bulk of the page's data, as columns of LEB128 numbers that each start with their length.
 * script/decode.js reads them, in the order of the functions here.
 */
#pragma once

#include "postproc/html/rows.h"

/* Numbers the catalog's stacks, and adds their locations to it. */
void columns_put_stacks(struct catalog *catalog, struct buffer *out);
/* `loop_at` has the page's loop, or PROFILE_NONE, for each of the catalog's locations. */
void columns_put_locations(struct catalog *catalog, const uint32_t *loop_at, struct buffer *out);
void columns_put_rows(const struct rows *rows, struct buffer *out);
