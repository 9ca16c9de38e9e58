#include "postproc/profile/short_names.h"

#include <ctype.h>

#include "common/base/text.h"
#include "postproc/profile/outlined.h"

/* Rather than grow past this to differ from its namesakes, a name gets a number. */
#define DISTINCT_LENGTH_MAX 56

struct detail {
    unsigned templates; /* how many levels of arguments stay */
    bool parameters;
};

/* What namesakes try, in turn. */
static const struct detail levels[] = {{0}, {0, true}, {1, false}, {1, true}, {2, false}};

static bool starts_word(const char *name, const char *at, const char *word)
{
    return text_starts_with(at, word) &&
           (at == name || !(isalnum((unsigned char)at[-1]) || at[-1] == '_'));
}

/* The length of "operator<<" or the like at `at`, whose brackets pair with nothing; or 0. */
static size_t operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "->*", "<<",
                                        ">>", "<=",  ">=",  "->",  "<",   ">"};
    if (*at != 'o' || !starts_word(name, at, "operator"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_starts_with(at + strlen("operator"), signs[i]))
            return strlen("operator") + strlen(signs[i]);
    return 0;
}

/* The bracket that closes the one at `open`, or NULL. Within parentheses, < may be a comparison. */
static const char *closing_bracket(const char *open)
{
    size_t angles = 0, parentheses = 0;
    for (const char *at = open; *at; at += MAX_OF(operator_length(open, at), (size_t)1)) {
        if (*at == '(' || (*at == ')' && parentheses))
            parentheses += *at == '(' ? 1 : -1;
        else if (!parentheses && (*at == '<' || (*at == '>' && at[-1] != '-')))
            angles += *at == '<' ? 1 : -1;
        if (!angles && !parentheses)
            return at;
    }
    return NULL;
}

static size_t noise_length(const char *name, const char *at)
{
    static const char *const noise[] = {
        "(anonymous namespace)::", "__cxx11::", "__1::", "__detail::"};
    if (text_starts_with(at, "[abi:") && strchr(at, ']'))
        return (size_t)(strchr(at, ']') + 1 - at);
    for (size_t i = 0; (*at == '(' || *at == '_') && i < COUNT_OF(noise); i++)
        if (starts_word(name, at, noise[i]))
            return strlen(noise[i]);
    return 0;
}

static const char *after_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        at += text_starts_with(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
    return at;
}

static void append_collapsed(struct buffer *out, const char *name, struct detail detail)
{
    unsigned depth = 0;
    for (const char *at = name; *at;) {
        size_t noise = noise_length(name, at), sign = operator_length(name, at);
        bool is_lambda = text_starts_with(at, "<lambda("); /* as GCC's debug information has it */
        bool collapses = (*at == '<' && (is_lambda || depth >= detail.templates)) ||
                         (*at == '(' && (depth || !detail.parameters));
        const char *close = collapses && !noise ? closing_bracket(at) : NULL;
        if (noise) {
            at += noise;
        } else if (close) {
            buffer_append_text(out, is_lambda ? "{lambda}" : *at == '<' ? "<...>" : "");
            at = *at == '<' ? close + 1 : after_qualifiers(close + 1);
        } else if (collapses) {
            buffer_append_text(out, at);
            return;
        } else {
            depth += *at == '<';
            depth -= depth && *at == '>' && at[-1] != '-';
            if (*at != ' ' || at[1] != '>')
                buffer_append(out, at, MAX_OF(sign, (size_t)1));
            at += MAX_OF(sign, (size_t)1);
        }
    }
}

/* Rust's "<Type as Trait>::method" is "Type::method". NULL for any other name. */
static char *without_trait(const char *name)
{
    const char *close = *name == '<' ? closing_bracket(name) : NULL, *end = name + 1;
    if (!close || !text_starts_with(close, ">::"))
        return NULL;
    for (; end < close && !text_starts_with(end, " as "); end++)
        if ((*end == '<' || *end == '(') && !(end = closing_bracket(end)))
            return NULL;
    return must_format("%.*s%s", (int)(MIN_OF(end, close) - name - 1), name + 1, close + 1);
}

static const char *fortran_separator(const char *name)
{
    return text_starts_with(name, "__") ? strstr(name + 2, "_MOD_") : NULL;
}

static void append_with(struct buffer *out, const char *name, struct detail detail)
{
    const char *separator = fortran_separator(name);
    AUTO_FREE char *method = without_trait(name);
    if (separator)
        buffer_printf(out, "%.*s::%s", (int)(separator - name - 2), name + 2,
                      separator + strlen("_MOD_"));
    else
        append_collapsed(out, method ? method : name, detail);
}

/* In Go's "main.(*Type).Method" the parentheses are not parameters. */
static bool can_shorten(const char *name)
{
    const char *bracket = strpbrk(name, "<(");
    if (!bracket)
        return fortran_separator(name);
    return *bracket == '<' || bracket == name || !strchr(". ", bracket[-1]) || strstr(name, "::");
}

void short_name_append(struct buffer *out, const char *name)
{
    size_t start = out->size;
    if (can_shorten(name))
        append_with(out, name, (struct detail){0});
    if (out->size == start)
        buffer_append_text(out, name);
}

/* The pool's number for the function's name in that much detail; 0 for one that is too long. */
static uint32_t form_of(struct string_pool *forms, const char *name, size_t level)
{
    AUTO_BUFFER struct buffer text = {0};
    if (level)
        append_with(&text, name, levels[level]);
    else
        short_name_append(&text, name);
    return level && text.size > DISTINCT_LENGTH_MAX ? 0
                                                    : string_pool_add(forms, buffer_text(&text));
}

/* Settles those of `open` whose form at this level no other name has, and leaves the rest there. */
static void settle(struct profile *profile, u32_vector *open, size_t level, struct map *taken)
{
    AUTO_STRING_POOL struct string_pool forms = {0};
    AUTO_VECTOR u32_vector numbers = {0};
    /* By form: its one name, or "" when there are more. */
    AUTO_FREE const char **owners = must_calloc(open->count + 1, sizeof *owners);
    vector_each (index, open) {
        const char *name = profile->functions.items[*index].name;
        uint32_t form = form_of(&forms, name, level);
        vector_push(&numbers, form);
        owners[form] = !owners[form] || owners[form] == name ? name : "";
    }
    open->count = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        struct profile_function *function = &profile->functions.items[open->items[i]];
        uint32_t form = numbers.items[i];
        const char *text =
            form && forms.strings.items && *owners[form]
                ? string_pool_intern(&profile->strings, string_pool_get(&forms, form))
                : NULL;
        uint32_t owner = text ? map_intern(taken, (uintptr_t)text, 0, open->items[i]) : 0;
        if (text && profile->functions.items[owner].name == function->name)
            function->short_name = text;
        else
            open->items[open->count++] = open->items[i];
    }
}

static void number_the_rest(struct profile *profile, const u32_vector *open)
{
    AUTO_MAP struct map counts = {0}, numbers = {0};
    AUTO_BUFFER struct buffer text = {0};
    vector_each (index, open) {
        struct profile_function *function = &profile->functions.items[*index];
        text.size = 0;
        short_name_append(&text, function->name);
        uint32_t *number = map_at(&numbers, (uintptr_t)function->name, 0);
        if (*number == MAP_NONE) {
            uint32_t *count =
                map_at(&counts, string_pool_add(&profile->strings, buffer_text(&text)), 0);
            *number = *count = *count == MAP_NONE ? 1 : *count + 1;
        }
        buffer_printf(&text, " #%u", *number);
        function->short_name = string_pool_intern(&profile->strings, buffer_text(&text));
    }
}

/* V8 marks the tier after the kind, as in "JS:*f app.js:3:10". */
static const char *without_tier(struct profile *profile, const char *name)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_starts_with(name, kinds[i]))
            continue;
        name += strlen(kinds[i]);
        name += strspn(name, "*~^+'");
        const char *place = strstr(name, " /");
        AUTO_FREE char *text = must_format("%s%.*s%s", *name == ' ' ? "(anonymous)" : "",
                                           (int)(place ? (size_t)(place - name) + 1 : strlen(name)),
                                           name, place ? text_base_name(place) : "");
        return string_pool_intern(&profile->strings, text);
    }
    return name;
}

/* Every Python file has a "<module>", and many a "<lambda>". */
static const char *with_file(struct profile *profile, const struct profile_function *function)
{
    const char *path = function->path ? function->path : "", *file = text_base_name(path);
    if (text_equal(file, "__init__.py") && file > path) {
        const char *slash = memrchr(path, '/', (size_t)(file - path) - 1);
        file = slash ? slash + 1 : path;
    }
    AUTO_FREE char *text = must_format("%s %s", function->name, file);
    return string_pool_intern(&profile->strings, text);
}

void short_names_assign(struct profile *profile)
{
    AUTO_VECTOR u32_vector open = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *function = &profile->functions.items[i];
        enum module_kind kind = profile->modules.items[function->module].info.kind;
        bool generated = kind == MODULE_GENERATED;
        if (function->name && kind == MODULE_INTERPRETED && *function->name == '<')
            function->short_name = with_file(profile, function);
        else if (function->name && !generated && kind != MODULE_INTERPRETED &&
                 !profile->naming.no_demangle && can_shorten(function->name))
            vector_push(&open, i);
        else
            function->short_name = function->name && generated
                                       ? without_tier(profile, function->name)
                                       : function->name;
    }
    AUTO_MAP struct map taken = {0};
    for (uint32_t i = 0; open.count && i < profile->functions.count; i++)
        if (profile->functions.items[i].short_name)
            map_intern(&taken, (uintptr_t)profile->functions.items[i].short_name, 0, i);
    for (size_t level = 0; open.count && level < COUNT_OF(levels); level++)
        settle(profile, &open, level, &taken);
    number_the_rest(profile, &open);
    outlined_name_regions(profile);
    vector_each (function, &profile->functions)
        if (profile->naming.short_labels && function->name)
            function->label = function->short_name;
}
