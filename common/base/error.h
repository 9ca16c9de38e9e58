/*
 * The one way to fail: return an error that carries its message, or NULL for success.
 *
 * Whoever receives an error owns it, and returns, wraps or frees it. A message starts in lower
 * case, has no full stop, and names the cause and, where there is one, the fix.
 */
#pragma once

#include "common/base/memory.h"

struct error {
    int errnum; /* the errno behind it, or 0 */
    bool usage; /* the command line is at fault */
    char message[];
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MUST_CHECK NEVER_NULL;
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2) MUST_CHECK NEVER_NULL;
/* "MESSAGE: strerror(errnum)" */
struct error *error_errno(int errnum, const char *format, ...) PRINTF_LIKE(2, 3)
    MUST_CHECK NEVER_NULL;
/* Consumes `cause` and returns "MESSAGE: cause". A null cause gives NULL. */
struct error *error_wrap(struct error *cause, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;
void error_free(struct error *error);
DEFINE_AUTO(error, error_free)

/* Frees the error and tells whether there was one: for attempts that have a fallback. */
static inline bool error_discard(struct error *error)
{
    bool failed = error != NULL;
    error_free(error);
    return failed;
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)
