/* cmocka, the headers that must come before it, and a check for calls that return an error. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/error.h"

static inline void assert_ok(struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}
