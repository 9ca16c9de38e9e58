/* The values of --since and --until. */
#pragma once

#include "common/base/error.h"

#define DATES_DAY (UINT64_C(86400) * 1000000)

/*
 * An ISO 8601 date or an age, as microseconds since 1970 and at least 1. *is_day says that it was a
 * date without a time.
 */
struct error *dates_parse(const char *option, const char *text, uint64_t *time, bool *is_day)
    MUST_CHECK;
