/* Stands in front of the program's allocator, whichever it is, and passes every call on. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "preload/preload.h"

#define PUBLIC __attribute__((visibility("default")))
#define JOIN(a, b, c) JOIN_NOW(a, b, c)
#define JOIN_NOW(a, b, c) a##b##c
#define QUOTE(name) QUOTE_NOW(name)
#define QUOTE_NOW(name) #name

/* How C++ mangles size_t. */
#if __SIZEOF_SIZE_T__ == 8
#define SIZE m
#else
#define SIZE j
#endif

// clang-format off
#define EACH_FUNCTION(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(posix_memalign) X(memalign) X(aligned_alloc) X(valloc) \
    X(pvalloc)
#define EACH_NEW(X, start) \
    X(JOIN(start, SIZE, ), (size_t size), (size), 0) \
    X(JOIN(start, SIZE, RKSt9nothrow_t), (size_t size, void *tag), (size, tag), 0) \
    X(JOIN(start, SIZE, St11align_val_t), (size_t size, size_t to), (size, to), to) \
    X(JOIN(start, SIZE, St11align_val_tRKSt9nothrow_t), (size_t size, size_t to, void *tag), (size, to, tag), to)
#define EACH_DELETE(X, start) \
    X(JOIN(start, , ), (void *block), (block), 0) \
    X(JOIN(start, SIZE, ), (void *block, size_t size), (block, size), 0) \
    X(JOIN(start, , RKSt9nothrow_t), (void *block, void *tag), (block, tag), 0) \
    X(JOIN(start, , St11align_val_t), (void *block, size_t to), (block, to), 0) \
    X(JOIN(start, SIZE, St11align_val_t), (void *block, size_t size, size_t to), (block, size, to), 0) \
    X(JOIN(start, , St11align_val_tRKSt9nothrow_t), (void *block, size_t to, void *tag), (block, to, tag), 0)
#define EACH_OPERATOR(NEW, DELETE) \
    EACH_NEW(NEW, _Znw) EACH_NEW(NEW, _Zna) EACH_DELETE(DELETE, _ZdlPv) EACH_DELETE(DELETE, _ZdaPv)

#define DECLARE_NEW(name, parameters, ...) PUBLIC void *name parameters;
#define DECLARE_DELETE(name, parameters, ...) PUBLIC void name parameters;
EACH_OPERATOR(DECLARE_NEW, DECLARE_DELETE)

#define MEMBER(name, ...) __typeof__(name) *name;
static struct {
    EACH_FUNCTION(MEMBER) EACH_OPERATOR(MEMBER, MEMBER)
} next;

/* An old dlsym() allocates, and makes do when that fails. */
__attribute__((constructor, noinline)) static void start(void)
{
    static bool has_started;
    if (has_started)
        return;
    int saved = errno;
    has_started = true;
#define FIND(name, ...) next.name = dlsym(RTLD_NEXT, QUOTE(name));
    EACH_FUNCTION(FIND) EACH_OPERATOR(FIND, FIND)
    while (dlerror())
        continue;
    sampler_start();
    errno = saved;
}
// clang-format on

#define HAS_NEXT(name) (LIKELY(next.name) || (start(), next.name))

static inline void *count(void *block, size_t size)
{
    if (LIKELY(size < bytes_left))
        bytes_left -= size;
    else if (block)
        sampler_take(block, size);
    return block;
}

/* One function of an allocator may call another through this library, which has counted then. */
#define COUNT_ONCE(call, size)                                                                     \
    ({                                                                                             \
        size_t before = bytes_left;                                                                \
        void *made = (call);                                                                       \
        bytes_left == before ? count(made, size) : made;                                           \
    })

__attribute__((noinline)) static void forget_if_sampled(void *block)
{
    struct heap_notice freed;
    if (sampler_withdraw(block, &freed))
        sampler_send(&freed);
}

static inline void forget(void *block)
{
    if (!LIKELY(!may_be_sampled(block)))
        forget_if_sampled(block);
}

__attribute__((noinline)) static void *malloc_slowly(size_t size)
{
    return HAS_NEXT(malloc) ? count(next.malloc(size), size) : NULL;
}

/* These two are the usual ones, and end in jumps. Nothing is left to count before start(). */
PUBLIC void *malloc(size_t size)
{
    if (!LIKELY(size < bytes_left))
        return malloc_slowly(size);
    bytes_left -= size;
    return next.malloc(size);
}

__attribute__((noinline)) static void free_slowly(void *block)
{
    forget(block);
    if (HAS_NEXT(free))
        next.free(block);
}

PUBLIC void free(void *ptr)
{
    if (LIKELY(next.free && !may_be_sampled(ptr)))
        next.free(ptr);
    else
        free_slowly(ptr);
}

PUBLIC void *calloc(size_t nmemb, size_t size)
{
    return HAS_NEXT(calloc) ? COUNT_ONCE(next.calloc(nmemb, size), nmemb * size) : NULL;
}

PUBLIC void *realloc(void *ptr, size_t size)
{
    struct heap_notice freed;
    if (!HAS_NEXT(realloc))
        return NULL;
    bool was_sampled = may_be_sampled(ptr) && sampler_withdraw(ptr, &freed);
    size_t before = bytes_left;
    void *moved = next.realloc(ptr, size);
    if (was_sampled && (moved || !size || !sampler_remember(ptr)))
        sampler_send(&freed);
    return bytes_left == before ? count(moved, size) : moved;
}

PUBLIC int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int status = ENOMEM;
    if (HAS_NEXT(posix_memalign))
        COUNT_ONCE((status = next.posix_memalign(memptr, alignment, size)) ? NULL : *memptr, size);
    return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are given whole lists
#define DEFINE_ALIGNED(name, parameters, arguments)                                                \
    PUBLIC void *name parameters                                                                   \
    {                                                                                              \
        return HAS_NEXT(name) ? COUNT_ONCE(next.name arguments, size) : NULL;                      \
    }
DEFINE_ALIGNED(memalign, (size_t alignment, size_t size), (alignment, size))
DEFINE_ALIGNED(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
DEFINE_ALIGNED(valloc, (size_t size), (size))
DEFINE_ALIGNED(pvalloc, (size_t size), (size))

/* A C++ library that came with dlopen() is not next in line. Its operators would do just this. */
static void *plain_new(size_t size, size_t to)
{
    return to ? memalign(to, size + !size) : malloc(size + !size);
}

/* Only the real operator can call the handler and throw. */
static void *real_operator(const char *name)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    library = library ? library : dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? dlsym(library, name) : NULL;
    if (!found)
        abort();
    return found;
}

#define DEFINE_NEW(name, parameters, arguments, alignment)                                         \
    void *name parameters                                                                          \
    {                                                                                              \
        if (HAS_NEXT(name))                                                                        \
            return COUNT_ONCE(next.name arguments, size);                                          \
        void *block = plain_new(size, alignment);                                                  \
        return block ? block : ((__typeof__(name) *)real_operator(QUOTE(name)))arguments;          \
    }
#define DEFINE_DELETE(name, parameters, arguments, ...)                                            \
    void name parameters                                                                           \
    {                                                                                              \
        forget(block);                                                                             \
        if (HAS_NEXT(name))                                                                        \
            next.name arguments;                                                                   \
        else                                                                                       \
            free(block);                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
EACH_OPERATOR(DEFINE_NEW, DEFINE_DELETE)
