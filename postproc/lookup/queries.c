#include "postproc/lookup/queries.h"

#include <ctype.h>

#include "common/base/text.h"

#define SHOWN_MAX 80

void queries_free(struct queries *queries)
{
    vector_free(&queries->list);
    string_pool_free(&queries->modules);
}

static bool is_padding(uint8_t byte)
{
    return isspace(byte) || byte == '"' || byte == '\'';
}

static struct bytes trim(struct bytes text)
{
    while (text.size && is_padding(text.data[text.size - 1]))
        text.size--;
    for (; text.size && is_padding(text.data[0]); text.size--)
        text.data++;
    return text;
}

static bool add_query(struct queries *queries, struct bytes text)
{
    text = trim(text);
    size_t at = text.size;
    while (at && text.data[at - 1] != ':' && text.data[at - 1] != '+')
        at--;
    struct address_query query = {0};
    if (!text_parse_hex(trim((struct bytes){text.data + at, text.size - at}), &query.address))
        return false;
    struct bytes module = trim((struct bytes){text.data, at ? at - 1 : 0});
    if (module.size)
        query.module =
            string_pool_add_sized(&queries->modules, (const char *)module.data, module.size);
    vector_push(&queries->list, query);
    return true;
}

/* Blanks part several addresses, or else lie inside one module's name. */
static bool add_field(struct queries *queries, struct bytes field)
{
    size_t before = queries->list.count;
    for (struct bytes rest = trim(field); rest.size;) {
        if (!add_query(queries, text_take_word(&rest))) {
            queries->list.count = before;
            return add_query(queries, field);
        }
    }
    return true;
}

static size_t comment_start(struct bytes line)
{
    size_t at = 0;
    while (at < line.size && !(line.data[at] == '#' && (!at || isspace(line.data[at - 1]))))
        at++;
    return at;
}

static struct error *bad_field(struct bytes field, const char *source, size_t line)
{
    static const char advice[] = "is not an address; write [MODULE:]ADDRESS, in hexadecimal";
    int size = (int)MIN_OF(field.size, (size_t)SHOWN_MAX);
    if (source)
        return error_new("%s, line %zu: '%.*s' %s", source, line, size, field.data, advice);
    return error_usage("--lookup: '%.*s' %s", size, field.data, advice);
}

struct error *queries_parse(struct queries *queries, struct bytes text, const char *source)
{
    struct text_lines lines = text_lines_over(text);
    for (struct bytes line; text_next_line(&lines, &line);) {
        line.size = comment_start(line);
        for (size_t start = 0, end = 0; start < line.size; start = ++end) {
            while (end < line.size && line.data[end] != ',' && line.data[end] != ';')
                end++;
            struct bytes field = {line.data + start, end - start};
            if (!add_field(queries, field))
                return bad_field(field, source, lines.number);
        }
    }
    return NULL;
}
