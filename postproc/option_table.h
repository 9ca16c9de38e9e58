/* tprof's options, as the parser and --help share them. */
#pragma once

#include "common/base/cli.h"

enum long_option {
    OPTION_VIEW = CLI_FIRST_LONG,
    OPTION_FORMAT,
    OPTION_COLOR,
    OPTION_WIDTH,
    OPTION_TOP,
    OPTION_SORT_EVENT,
    OPTION_FUNCTION,
    OPTION_MODULE,
    OPTION_TIME,
    OPTION_RANK,
    OPTION_NO_INLINE,
    OPTION_NO_DEMANGLE,
    OPTION_INVERTED,
    OPTION_SKID,
    OPTION_SYSROOT,
    OPTION_JIT,
    OPTION_SAVE_SYMS,
    OPTION_SOURCE,
    OPTION_SOURCE_MAP,
    OPTION_CONTEXT,
    OPTION_BASE,
    OPTION_FAIL_ABOVE,
    OPTION_EVENT,
    OPTION_STACKS,
    OPTION_BACKEND,
    OPTION_NO_CODE,
    OPTION_ATTACH,
    OPTION_VIA,
    OPTION_LOOKUP,
    OPTION_DUMP,
    OPTION_VERSION,
};

extern const struct cli_option option_table[];
extern const size_t option_table_size;
