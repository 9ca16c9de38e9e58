#include "postproc/profile/names.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "common/base/text.h"

/* The demangler takes stack in proportion to its input, so a longer name gets a thread. */
#define SHORT_SYMBOL_MAX 2048
#define STACK_PER_BYTE 1024

enum form {
    FORM_PLAIN,
    FORM_EXACT,
    FORM_FUNCTION,
};

void names_free(struct names *names)
{
    map_free(&names->seen);
    vector_free(&names->results);
    buffer_free(&names->scratch);
}

static bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static bool is_mangled_d(const char *symbol)
{
    return symbol[0] == '_' && symbol[1] == 'D' && isdigit((unsigned char)symbol[2]) &&
           strlen(symbol) <= SHORT_SYMBOL_MAX;
}

static bool cut_ending(const char *text, size_t *length, const char *ending)
{
    size_t size = strlen(ending);
    if (*length <= size || memcmp(text + *length - size, ending, size))
        return false;
    *length -= size;
    return true;
}

static bool cut_number(const char *text, size_t *length)
{
    size_t at = *length;
    while (at && isdigit((unsigned char)text[at - 1]))
        at--;
    if (at == *length || !cut_ending(text, &at, "."))
        return false;
    *length = at;
    return true;
}

static bool cut_clone_suffix(const char *symbol, size_t *length)
{
    static const char *const numbered[] = {".cold",     ".isra",   ".constprop",  ".part",
                                           ".lto_priv", ".llvm",   ".clone",      ".localalias",
                                           ".__uniq",   ".__part", ".specialized"};
    size_t at = *length;
    if (!cut_number(symbol, &at))
        return cut_ending(symbol, length, ".cold") || cut_ending(symbol, length, ".localalias");
    /* A bare number is part of many a Go name and of "._omp_fn.1", but not of a mangled name. */
    bool is_clone = is_mangled(symbol) && (!memchr(symbol, '.', at) || symbol[at - 1] == 'E' ||
                                           isdigit((unsigned char)symbol[at - 1]));
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        if (cut_ending(symbol, &at, numbered[i])) {
            is_clone = true;
            break;
        }
    }
    if (is_clone)
        *length = at;
    return is_clone;
}

struct demangling {
    char *symbol;
    struct buffer *out;
    size_t taken; /* how much of the symbol `out` stands for */
    jmp_buf too_long;
};

/* Back-references let a short symbol expand without bound. */
static void append_piece(const char *piece, size_t size, void *context)
{
    struct demangling *demangling = context;
    if (demangling->out->size + size > STRING_MAX)
        longjmp(demangling->too_long, 1);
    buffer_append(demangling->out, piece, size);
}

static void *demangle_here(void *context)
{
    struct demangling *demangling = context;
    char *symbol = demangling->symbol;
    if (setjmp(demangling->too_long))
        return NULL;
    symbol[strcspn(symbol, "@")] = '\0';
    if (symbol[1] == 'D') {
        AUTO_FREE char *name = dlang_demangle(symbol, DMGL_DLANG);
        buffer_append_text(demangling->out, name ? name : "");
        demangling->taken = name ? strlen(symbol) : 0;
        return NULL;
    }
    if (rust_demangle_callback(symbol, 0, append_piece, demangling)) {
        demangling->taken = strlen(symbol);
        return NULL;
    }
    /* A dot starts a suffix, except that the type of a GCC coroutine's frame has one inside. */
    int flags = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    char *end = strchrnul(symbol, '.');
    while (text_starts_with(end, ".Frame"))
        end = strchrnul(end + 1, '.');
    *end = '\0';
    demangling->out->size = 0;
    if (cplus_demangle_v3_callback(symbol, flags, append_piece, demangling))
        demangling->taken = (size_t)(end - symbol);
    return NULL;
}

/* Leaves in `out` the demangled start of `symbol`, and returns how much of `symbol` that took. */
static size_t demangle(char *symbol, struct buffer *out)
{
    struct demangling demangling = {symbol, out};
    size_t length = strlen(symbol);
    if (length <= SHORT_SYMBOL_MAX) {
        demangle_here(&demangling);
        return demangling.taken;
    }
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (!pthread_attr_setstacksize(&attributes, (length + 1024) * STACK_PER_BYTE) &&
        !pthread_create(&thread, &attributes, demangle_here, &demangling))
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return demangling.taken;
}

static const char *convert(struct names *names, const char *symbol, enum form form)
{
    if (form == FORM_PLAIN)
        return symbol;
    size_t length = strlen(symbol), stem = length, taken = 0;
    while (cut_clone_suffix(symbol, &stem))
        continue;
    if (form == FORM_FUNCTION)
        length = stem;
    names->scratch.size = 0;
    if (!names->keep_mangled && (is_mangled(symbol) || is_mangled_d(symbol))) {
        AUTO_FREE char *copy = must_strndup(symbol, stem);
        taken = demangle(copy, &names->scratch);
    }
    if (!taken)
        names->scratch.size = 0;
    buffer_append(&names->scratch, symbol + taken, length - taken);
    return buffer_text(&names->scratch);
}

static const char *look_up(struct names *names, const char *symbol, enum form form)
{
    if (!symbol)
        return NULL;
    uint32_t next = (uint32_t)names->results.count;
    uint32_t index = map_intern(&names->seen, (uintptr_t)symbol, form, next);
    if (index == next) {
        const char *text = convert(names, symbol, form);
        uint32_t known = names->known ? string_pool_find(names->known, text) : 0;
        vector_push(&names->results, known ? string_pool_get(names->known, known)
                                           : string_pool_intern(names->pool, text));
    }
    return names->results.items[index];
}

const char *names_exact(struct names *names, const char *symbol)
{
    return look_up(names, symbol, FORM_EXACT);
}

const char *names_function(struct names *names, const char *symbol)
{
    return look_up(names, symbol, FORM_FUNCTION);
}

const char *names_plain(struct names *names, const char *text)
{
    return look_up(names, text, FORM_PLAIN);
}

size_t names_length_without_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>}@"))
        return strlen(name);
    int depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            return (size_t)(at - name);
    }
    return strlen(name);
}

/* Whether `typed` is the name's end, from the start of one of its scopes. */
static bool is_scoped_end(const char *typed, const char *name, size_t length)
{
    size_t size = strlen(typed);
    if (size > length || memcmp(name + length - size, typed, size))
        return false;
    return size == length || (length - size >= 2 && !memcmp(name + length - size - 2, "::", 2));
}

bool names_match(const char *typed, const char *name)
{
    size_t length = names_length_without_parameters(name);
    if (is_scoped_end(typed, name, strlen(name)) || is_scoped_end(typed, name, length))
        return true;
    AUTO_FREE char *bare = must_malloc(length + 1);
    size_t size = 0, depth = 0;
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '<' || name[i] == '[')
            depth++;
        else if (depth && (name[i] == '>' || name[i] == ']'))
            depth--;
        else if (!depth)
            bare[size++] = name[i];
    }
    return !depth && is_scoped_end(typed, bare, size);
}
