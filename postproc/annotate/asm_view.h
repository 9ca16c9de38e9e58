/* The columns of the asm view, for its builder and its printer. */
#pragma once

#include "postproc/views/view.h"

enum asm_column {
    ASM_MODULE,
    ASM_ADDRESS,
    ASM_FUNCTION,
    ASM_OFFSET,
    ASM_PATH,
    ASM_LINE,
    ASM_TEXT,
    ASM_INLINES,
    ASM_OUTER_PATH,
    ASM_OUTER_LINE,
    ASM_TARGET,
    ASM_LOOP_DEPTH,
    ASM_LOOP_HEADER,
    ASM_SKID_AMBIGUOUS,
    ASM_STARTS_LISTING,
    ASM_COLUMN_COUNT,
};

view_printer asm_view_print;
