#include "gensyms/read/symbols.h"

static bool has_suffix(struct bytes name, const char *suffix)
{
    size_t size = strlen(suffix);
    return name.size >= size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

enum symbol_kind symbols_kind_of_label(struct bytes name)
{
    static const struct {
        const char *suffix;
        enum symbol_kind kind;
    } known[] = {
        {"_etext", SYMBOL_BOUNDARY},    {"_einittext", SYMBOL_BOUNDARY},
        {"_text_end", SYMBOL_BOUNDARY}, {"_stext", SYMBOL_MARKER},
        {"_sinittext", SYMBOL_MARKER},  {"_text_start", SYMBOL_MARKER},
    };
    if (!name.size || name.data[0] != '_')
        return SYMBOL_LABEL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (has_suffix(name, known[i].suffix))
            return known[i].kind;
    return name.size == strlen("_text") && has_suffix(name, "_text") ? SYMBOL_MARKER : SYMBOL_LABEL;
}

static size_t leading_underscores(struct bytes name)
{
    size_t count = 0;
    while (count < name.size && name.data[count] == '_')
        count++;
    return count;
}

/* A weak `read` is the public name of a global `__read`, so underscores outweigh binding. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    const int orders[] = {
        COMPARE(a->kind, b->kind),
        COMPARE(MIN_OF(a->reach, SYMBOL_WEAK), MIN_OF(b->reach, SYMBOL_WEAK)),
        COMPARE(a->size != 0, b->size != 0),
        COMPARE(leading_underscores(b->name), leading_underscores(a->name)),
        COMPARE(a->reach, b->reach),
        COMPARE(b->name.size, a->name.size),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i] > 0;
    int order = memcmp(a->name.data, b->name.data, a->name.size);
    if (order)
        return order < 0;
    return a->file && (!b->file || strcmp(a->file, b->file) < 0);
}

static int compare_starts(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

static void sort_by_start(symbol_vector *symbols)
{
    for (size_t i = 1; i < symbols->count; i++) {
        if (symbols->items[i].start < symbols->items[i - 1].start) {
            vector_sort(symbols, compare_starts);
            return;
        }
    }
}

void symbols_choose(symbol_vector *symbols)
{
    sort_by_start(symbols);
    size_t kept = 0;
    vector_each (symbol, symbols) {
        struct symbol *best = kept ? &symbols->items[kept - 1] : NULL;
        if (!best || best->start != symbol->start) {
            symbols->items[kept++] = *symbol;
            continue;
        }
        uint64_t size = MAX_OF(best->size, symbol->size);
        if (is_better(symbol, best))
            *best = *symbol;
        best->size = size;
    }
    symbols->count = kept;
}

const struct symbol *symbols_at(const symbol_vector *symbols, uint64_t address)
{
    struct symbol key = {.start = address};
    if (!symbols->count)
        return NULL;
    return bsearch(&key, symbols->items, symbols->count, sizeof key, compare_starts);
}

/* Where the frame around `address` ends, or else where the next one starts. */
static uint64_t frame_limit(const range_vector *frames, size_t *next, uint64_t address)
{
    while (*next < frames->count && frames->items[*next].end <= address)
        ++*next;
    if (*next == frames->count)
        return UINT64_MAX;
    const struct range *frame = &frames->items[*next];
    return frame->start <= address ? frame->end : frame->start;
}

/* Adds what lies between `from` and `until` of the sized symbols that are still open. */
static void add_open_parts(symbol_vector *open, uint64_t from, uint64_t until, symbol_vector *out)
{
    while (open->count && from < until) {
        struct symbol part = *vector_last(open);
        uint64_t end = part.start + part.size;
        if (end > from) {
            part.owner = from == part.start ? 0 : part.start;
            part.start = from;
            from = MIN_OF(end, until);
            part.size = from - part.start;
            vector_push(out, part);
        }
        if (end <= until)
            open->count--;
    }
}

static bool is_open_at(const symbol_vector *open, uint64_t address)
{
    for (size_t i = open->count; i > 0; i--)
        if (address - open->items[i - 1].start < open->items[i - 1].size)
            return true;
    return false;
}

void symbols_bound(symbol_vector *symbols, const range_vector *frames)
{
    /* Hand-written code has functions inside functions. The inner one takes its own bytes. */
    AUTO_VECTOR symbol_vector open = {0};
    symbol_vector out = {0};
    vector_reserve(&out, symbols->count);
    uint64_t done = 0;
    size_t next_frame = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol symbol = symbols->items[i];
        if (symbol.kind == SYMBOL_BOUNDARY || symbol.limit <= symbol.start ||
            (!symbol.size && is_open_at(&open, symbol.start)))
            continue;
        if (!symbol.size) {
            uint64_t next = i + 1 < symbols->count ? symbols->items[i + 1].start : UINT64_MAX;
            uint64_t frame = frame_limit(frames, &next_frame, symbol.start);
            symbol.size = MIN_OF(next, frame) - symbol.start;
        }
        symbol.size = MIN_OF(symbol.size, MIN_OF(symbol.limit - symbol.start, UINT32_MAX));
        add_open_parts(&open, done, symbol.start, &out);
        done = symbol.start;
        vector_push(&open, symbol);
    }
    add_open_parts(&open, done, UINT64_MAX, &out);
    vector_free(symbols);
    *symbols = out;
}
