#include "postproc/compare/stable_name.h"

#include <ctype.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

enum {
    FIRST_NUMBER_SHIFT = 40,
    RUST_HASH_DIGITS = 16,
};

/* What comes before the line or the serial number of a function that has no name of its own. */
static const char *const NUMBERED[] = {
    "{lambda:",  /* GCC's inlined lambdas */
    "#",         /* {lambda(int)#2}, {unnamed type#1}, Rust's {closure#0} */
    "$_",        /* Clang's lambdas */
    "._omp_fn.", /* OpenMP's regions, by GCC */
    ".omp_outlined.",
    ".omp_outlined..",
    ".omp_outlined_debug__.", /* and by Clang */
    ".func",
    ".gowrap",
    ".deferwrap", /* Go */
    "$$Lambda$",  /* Java */
};

static void add_position(struct stable_name *stable, uint64_t number)
{
    uint64_t rest = (UINT64_C(1) << FIRST_NUMBER_SHIFT) - 1;
    stable->position =
        stable->position ? (stable->position & ~rest) | ((stable->position * 1021 + number) & rest)
                         : (number + 1) << FIRST_NUMBER_SHIFT;
}

static bool follows_marker(const char *name, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(NUMBERED); i++) {
        size_t size = strlen(NUMBERED[i]);
        if ((size_t)(at - name) >= size && !memcmp(at - size, NUMBERED[i], size))
            return true;
    }
    /* Java's lambda$main$0 */
    return at > name && at[-1] == '$' && strstr(name, "lambda$");
}

/* The length of what differs between builds or runs and says nothing, or 0. */
static size_t noise_at(const char *at)
{
    if (text_starts_with(at, "/0x"))
        return 3 + strspn(at + 3, HEX_DIGITS);
    if (text_starts_with(at, "::h") && strspn(at + 3, HEX_DIGITS) == RUST_HASH_DIGITS)
        return 3 + RUST_HASH_DIGITS;
    return 0;
}

/* Takes ":LINE" or ":LINE:COLUMN" off the end of a place. Returns where the path ends. */
static const char *take_line(struct stable_name *stable, const char *start, const char *end)
{
    const char *numbers = end;
    for (int i = 0; i < 2; i++) {
        const char *at = numbers;
        while (at > start && isdigit((unsigned char)at[-1]))
            at--;
        if (at < numbers && at > start && at[-1] == ':')
            numbers = at - 1;
    }
    for (const char *at = numbers; at < end; at += 1 + strspn(at + 1, DIGITS))
        add_position(stable, strtoull(at + 1, NULL, 10));
    return numbers;
}

static void append_native(struct buffer *out, struct stable_name *stable, const char *name)
{
    static const char lambda_at[] = "(lambda at ";
    for (const char *at = name; *at;) {
        size_t digits = strspn(at, DIGITS), noise = noise_at(at);
        if (noise) {
            at += noise;
        } else if (text_starts_with(at, lambda_at) && strchr(at, ')')) {
            buffer_append_text(out, "(lambda");
            take_line(stable, at, strchr(at, ')'));
            at = strchr(at, ')');
        } else if (digits && !isalpha((unsigned char)at[digits]) && follows_marker(name, at)) {
            add_position(stable, strtoull(at, NULL, 10));
            buffer_put_u8(out, '?');
            at += digits;
        } else {
            buffer_append(out, at, MAX_OF(digits, 1));
            at += MAX_OF(digits, 1);
        }
    }
}

/* V8 writes "KIND:TIERname PATH:LINE:COLUMN". The name may be empty, and both may hold spaces. */
static bool append_javascript(struct buffer *out, struct stable_name *stable, const char *name,
                              struct string_pool *pool)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !text_starts_with(name, kinds[kind]))
        kind++;
    if (kind == COUNT_OF(kinds))
        return false;
    name += strlen(kinds[kind]);
    name += strspn(name, "*~^+'");
    const char *place = strstr(name, " /");
    place = place ? place : strstr(name, " file:");
    place = place ? place : strrchr(name, ' ');
    buffer_printf(out, "JS:%.*s", (int)(place ? (size_t)(place - name) : strlen(name)), name);
    if (place) {
        place++;
        const char *end = take_line(stable, place, place + strlen(place));
        stable->path =
            string_pool_get(pool, string_pool_add_sized(pool, place, (size_t)(end - place)));
    }
    return true;
}

/* CPython writes "py::name:PATH". */
static bool append_python(struct buffer *out, struct stable_name *stable, const char *name,
                          struct string_pool *pool)
{
    const char *colon = text_starts_with(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    if (!colon)
        return false;
    buffer_append(out, name, (size_t)(colon - name));
    stable->path = string_pool_intern(pool, colon + 1);
    return true;
}

struct stable_name stable_name_of(const char *name, bool generated, struct string_pool *pool)
{
    struct stable_name stable = {0};
    AUTO_BUFFER struct buffer out = {0};
    if (!generated || !(append_javascript(&out, &stable, name, pool) ||
                        append_python(&out, &stable, name, pool))) {
        if (!name[strcspn(name, DIGITS)])
            return (struct stable_name){name};
        append_native(&out, &stable, name);
    }
    stable.name = string_pool_intern(pool, buffer_text(&out));
    return stable;
}
