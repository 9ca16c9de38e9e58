/* Text as one field of a CSV or TSV file, which no spreadsheet takes for a formula. */
#pragma once

#include "common/base/buffer.h"

/* `separator` is a comma or a tab. NULL gives an empty field. */
void delimited_append_text(struct buffer *out, const char *text, char separator);
