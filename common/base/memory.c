#include "common/base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void *must_exist(void *block)
{
    if (block)
        return block;
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    _exit(1);
}

/* Large tables are read at random, and with small pages most of that time goes to the TLB. */
static void *prefer_huge_pages(void *block, size_t size)
{
#ifdef MADV_HUGEPAGE
    if (size >= 4 << 20) {
        /* The whole mapping, since realloc() cannot move one that is advised in part. */
        size_t before = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
    }
#endif
    return block;
}

void *must_malloc(size_t size)
{
    return prefer_huge_pages(must_exist(malloc(size ? size : 1)), size);
}

void *must_calloc(size_t count, size_t size)
{
    void *block = must_exist(count && size ? calloc(count, size) : calloc(1, 1));
    return prefer_huge_pages(block, count * size);
}

void *must_realloc(void *block, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / size)
        return must_exist(NULL);
    block = must_exist(realloc(block, count && size ? count * size : 1));
    return prefer_huge_pages(block, count * size);
}

void *must_copy(const void *bytes, size_t size)
{
    void *copy = must_malloc(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *must_strdup(const char *text)
{
    return must_exist(strdup(text));
}

char *must_strndup(const char *text, size_t size)
{
    return must_exist(strndup(size ? text : "", size));
}

char *must_vformat(const char *format, va_list arguments)
{
    char *text;
    return must_exist(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
    return FORMAT_ARGUMENTS(format);
}

void memory_free_at(void *pointer_variable)
{
    void *block;
    memcpy(&block, pointer_variable, sizeof block);
    free(block);
}

void memory_close_at(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
