#include "common/base/error.h"

/* `cause` may be NULL. */
static struct error *error_join(const char *message, const char *cause, int errnum, bool usage)
{
    size_t size = strlen(message) + (cause ? strlen(cause) + 2 : 0) + 1;
    struct error *error = must_malloc(sizeof *error + size);
    error->errnum = errnum;
    error->usage = usage;
    char *end = stpcpy(error->message, message);
    if (cause)
        stpcpy(stpcpy(end, ": "), cause);
    return error;
}

struct error *error_new(const char *format, ...)
{
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    return error_join(message, NULL, 0, false);
}

struct error *error_usage(const char *format, ...)
{
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    return error_join(message, NULL, 0, true);
}

struct error *error_errno(int errnum, const char *format, ...)
{
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    return error_join(message, strerror(errnum), errnum, false);
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
    if (!cause)
        return NULL;
    AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
    struct error *error = error_join(message, cause->message, cause->errnum, cause->usage);
    error_free(cause);
    return error;
}

void error_free(struct error *error)
{
    free(error);
}
