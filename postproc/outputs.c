#include "postproc/outputs.h"

#include "common/base/cli.h"
#include "postproc/html/html.h"
#include "postproc/merge/merge.h"

/* Each is a `struct view` in its own file. */
#define EACH_VIEW(ROW)                                                                             \
    ROW(view_summary)                                                                              \
    ROW(view_overview)                                                                             \
    ROW(view_processes)                                                                            \
    ROW(view_threads)                                                                              \
    ROW(view_cpus)                                                                                 \
    ROW(view_ranks)                                                                                \
    ROW(view_modules)                                                                              \
    ROW(view_functions)                                                                            \
    ROW(view_lines)                                                                                \
    ROW(view_source)                                                                               \
    ROW(view_loops)                                                                                \
    ROW(view_addresses)                                                                            \
    ROW(view_asm)                                                                                  \
    ROW(view_unresolved)                                                                           \
    ROW(view_callers)                                                                              \
    ROW(view_tree)                                                                                 \
    ROW(view_waits)                                                                                \
    ROW(view_regions)                                                                              \
    ROW(view_advice)                                                                               \
    ROW(view_runs)                                                                                 \
    ROW(view_samples)
#define DECLARATION(name) extern const struct view name;
#define ADDRESS(name) &(name),

EACH_VIEW(DECLARATION)
const struct view *const all_views[] = {EACH_VIEW(ADDRESS) NULL};

#define SMALL_SHARE 0.5
#define TABULAR (FORMAT_COMPARES | FORMAT_LOOKS_UP)

const struct format all_formats[] = {
    {"text", TABULAR | FORMAT_HAS_FOOT, render_text,
     .wishes = {SMALL_SHARE, SMALL_SHARE, .laid_out = true}, ANSWER_TEXT},
    {"tsv", TABULAR | FORMAT_BY_ENDING, render_tsv, .wishes.code_limit = SMALL_SHARE,
     .answers = ANSWER_TSV},
    {"csv", TABULAR | FORMAT_BY_ENDING, render_csv, .wishes.code_limit = SMALL_SHARE,
     .answers = ANSWER_CSV},
    {"json", TABULAR | FORMAT_BY_ENDING | FORMAT_HAS_FOOT, render_json, .answers = ANSWER_JSON},
    {"emacs", 0, render_emacs, .wishes = {.code_limit = SMALL_SHARE, .openable = true}},
    {"html", FORMAT_COMPARES | FORMAT_BY_ENDING | FORMAT_NARROW, .export = html_write,
     html_write_comparison,
     .needs = {.times = TIMES_ALL, .pages = true, .samples_limit = HTML_TIMED_SAMPLES_MAX}},
    {"folded", .export = export_folded},
    {"pprof", FORMAT_BINARY, .export = export_pprof},
    {"callgrind", .export = export_callgrind},
    {"firefox", .export = export_firefox, .needs.times = TIMES_ALL},
    {"llvm-profile", .export = export_llvm_profile},
    {"order", .export = export_order},
    {"trc", FORMAT_BINARY | FORMAT_TRACE | FORMAT_HAS_FOOT, .export = merge_write,
     .needs = {.times = TIMES_GENERATED, .by_cpu = true, .pages = true, .files = true}},
    {0},
};

static string_vector view_names(unsigned traits)
{
    string_vector names = {0};
    for (const struct view *const *view = all_views; *view; view++)
        if (((*view)->traits & traits) == traits)
            vector_push(&names, (*view)->name);
    return names;
}

static string_vector format_names(unsigned traits)
{
    string_vector names = {0};
    for (const struct format *format = all_formats; format->name; format++)
        if ((format->traits & traits) == traits)
            vector_push(&names, format->name);
    return names;
}

struct error *view_find(const char *name, const struct view **view)
{
    AUTO_VECTOR string_vector names = view_names(0);
    size_t index = 0;
    TRY(cli_choice("view", name, names.items, names.count, &index));
    *view = all_views[index];
    return NULL;
}

struct error *format_find(const char *name, const struct format **format)
{
    AUTO_VECTOR string_vector names = format_names(0);
    size_t index = 0;
    TRY(cli_choice("format", name, names.items, names.count, &index));
    *format = &all_formats[index];
    return NULL;
}

/* Frees `names`. */
static const char *join(string_vector names, const char *prefix, const char *last,
                        struct arena *arena)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(&text, "%s%s%s",
                      !i                    ? ""
                      : i + 1 < names.count ? ", "
                                            : last,
                      prefix, names.items[i]);
    vector_free(&names);
    return arena_string(arena, buffer_text(&text));
}

const char *view_list(unsigned traits, const char *last, struct arena *arena)
{
    return join(view_names(traits), "", last, arena);
}

const char *format_list(unsigned traits, const char *prefix, const char *last, struct arena *arena)
{
    return join(format_names(traits), prefix, last, arena);
}
