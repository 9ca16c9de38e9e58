/* Where loading, selecting and views leave what the user should know. A zeroed one is empty. */
#pragma once

#include "common/base/string_pool.h"

struct warnings {
    struct string_pool texts; /* `texts.strings` lists them in order, without repeats */
};

void warnings_free(struct warnings *warnings);
#define AUTO_WARNINGS CLEANUP(warnings_free)

void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
void warnings_add_all(struct warnings *warnings, const string_vector *texts);
