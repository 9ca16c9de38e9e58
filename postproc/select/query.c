#include "postproc/select/query.h"

#include <inttypes.h>

#include "postproc/profile/advice.h"

struct words {
    struct buffer *out;
    bool quoted;
};

static void add(struct words words, const char *option, const char *value)
{
    buffer_printf(words.out, "%s%s%s", words.out->size ? " " : "", option, value ? " " : "");
    if (value)
        (words.quoted ? advice_append_word : buffer_append_text)(words.out, value);
}

static void add_names(struct words words, const char *option, const string_vector *names)
{
    vector_each (name, names)
        add(words, option, *name);
}

static void add_ranges(struct words words, const char *option, const range_vector *ranges)
{
    vector_each (range, ranges) {
        add(words, option, NULL);
        buffer_printf(words.out, " %" PRIu64, range->first);
        if (range->last != range->first)
            buffer_printf(words.out, "-%" PRIu64, range->last);
    }
}

void query_append_filters(const struct query *query, bool quoted, struct buffer *out)
{
    const struct filters *filters = &query->filters;
    struct words words = {out, quoted};
    if (filters->time)
        add(words, "--time", filters->time);
    add_names(words, "-p", &filters->commands);
    add_ranges(words, "-P", &filters->pids);
    add_ranges(words, "--rank", &filters->ranks);
    add_names(words, "--function", &filters->functions);
    add_names(words, "--module", &filters->modules);
    add_names(words, "--thread", &filters->threads);
    if (filters->labels.count)
        add(words, "--reason", filters->labels.items->value);
    add_names(words, "--under", &query->under);
    add_names(words, "--fold", &query->folded);
    if (query->own_code)
        add(words, "--own-code", NULL);
}
