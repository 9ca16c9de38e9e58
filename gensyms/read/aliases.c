#include "gensyms/read/aliases.h"

#include "common/base/map.h"

/* Thousands of trivial instances of templates may be one. */
#define ALIASES_MAX 64

static bool is_mangled(struct bytes name)
{
    return name.size > 2 && name.data[0] == '_' && (name.data[1] == 'Z' || name.data[1] == 'R');
}

/* In C, a weak symbol or one with an underscore is how a library gives a function another name. */
static bool is_a_definition(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_FUNCTION && symbol->size && symbol->name.size &&
           symbol->reach != SYMBOL_OLD_VERSION &&
           (is_mangled(symbol->name) ||
            (symbol->reach != SYMBOL_WEAK && symbol->name.data[0] != '_'));
}

static size_t stem_size(struct bytes name)
{
    const uint8_t *dot = memchr(name.data, '.', name.size);
    return dot ? (size_t)(dot - name.data) : name.size;
}

/* But for a clone's suffix, and the variants of a C++ constructor or destructor. */
static bool are_alike(struct bytes a, struct bytes b)
{
    size_t size = stem_size(a);
    bool alike = size == stem_size(b);
    for (size_t i = 0; alike && i < size; i++)
        alike = a.data[i] == b.data[i] ||
                (is_mangled(a) && i && (a.data[i - 1] == 'C' || a.data[i - 1] == 'D') &&
                 MAX_OF(a.data[i], b.data[i]) <= '5');
    return alike;
}

void aliases_add(const symbol_vector *all, const symbol_vector *chosen, uint64_t bias,
                 struct syms_builder *builder)
{
    AUTO_MAP struct map added = {0}, counts = {0};
    vector_each (symbol, all) {
        const struct symbol *main =
            is_a_definition(symbol) ? symbols_at(chosen, symbol->start) : NULL;
        if (!main || main->name.data == symbol->name.data || !is_a_definition(main) ||
            main->size != symbol->size || are_alike(main->name, symbol->name))
            continue;
        uint32_t name = string_pool_add_sized(&builder->strings, (const char *)symbol->name.data,
                                              symbol->name.size);
        uint32_t next = (uint32_t)added.count, *count = map_at(&counts, symbol->start, 0);
        *count = *count == MAP_NONE ? 0 : *count;
        if (*count == ALIASES_MAX || map_intern(&added, symbol->start, name, next) != next)
            continue;
        ++*count;
        vector_push(&builder->mentions,
                    (struct syms_mention_row){symbol->start + bias, SYMS_MENTION_ALIAS, name});
        builder->header.flags |= SYMS_LAYER_FOLDS;
    }
}
