/* The columns of the source view, for its builder and its printer. */
#pragma once

#include "postproc/views/view.h"

enum source_column {
    SOURCE_COLUMN_FUNCTION,
    SOURCE_COLUMN_MODULE,
    SOURCE_COLUMN_PATH,
    SOURCE_COLUMN_LINE,
    SOURCE_COLUMN_TEXT,
    SOURCE_COLUMN_INLINED,
    SOURCE_COLUMN_CALLS,
    SOURCE_COLUMN_CHANGED,
    SOURCE_COLUMN_REMARK, /* on the first row of a function's lines in one file */
    SOURCE_COLUMN_COUNT,
};

view_printer source_view_print;
