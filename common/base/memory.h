/*
 * Allocation that cannot fail, and resources that their scope releases.
 *
 * Running out of memory ends the program with a message. Sizes read from files are checked against
 * the formats' limits before they get here.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Passes on what a library allocated. */
void *must_exist(void *block) NEVER_NULL;
void *must_malloc(size_t size) NEVER_NULL;
void *must_calloc(size_t count, size_t size) NEVER_NULL;
void *must_realloc(void *block, size_t count, size_t size) NEVER_NULL;
void *must_copy(const void *bytes, size_t size) NEVER_NULL;
char *must_strdup(const char *text) NEVER_NULL;
char *must_strndup(const char *text, size_t size) NEVER_NULL;
char *must_format(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *must_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;

/* In a function that ends with `format, ...`: the formatted text, for the caller to free. */
#define FORMAT_ARGUMENTS(format)                                                                   \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = must_vformat(format, arguments_);                                            \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

/* `CLEANUP(buffer_free) struct buffer b = {0};` calls buffer_free(&b) at the end of the scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(memory_free_at)
#define AUTO_CLOSE CLEANUP(memory_close_at)

/* After DEFINE_AUTO(thing, thing_free), `AUTO(thing) struct thing *t` frees a non-null t. */
#define DEFINE_AUTO(type, release)                                                                 \
    static inline void type##_release_at(struct type **at)                                         \
    {                                                                                              \
        if (*at)                                                                                   \
            release(*at);                                                                          \
    }
#define AUTO(type) CLEANUP(type##_release_at)

/* Hands a scoped pointer or descriptor on, so that the scope no longer releases it. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

void memory_free_at(void *pointer_variable);
/* Closes *fd unless it is negative, and sets it to -1. errno is kept. */
void memory_close_at(int *fd);
