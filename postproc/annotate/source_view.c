#include "postproc/annotate/source_view.h"

#include "postproc/annotate/coverage.h"
#include "postproc/profile/explain.h"
#include "postproc/views/source_file.h"

static const struct column_spec columns[SOURCE_COLUMN_COUNT] = {
    [SOURCE_COLUMN_FUNCTION] = {"function", NULL, COLUMN_TEXT},
    [SOURCE_COLUMN_MODULE] = {"module", NULL, COLUMN_TEXT},
    [SOURCE_COLUMN_PATH] = {"path", NULL, COLUMN_TEXT},
    [SOURCE_COLUMN_LINE] = {"line", NULL, COLUMN_INTEGER},
    [SOURCE_COLUMN_TEXT] = {"text", NULL, COLUMN_TEXT},
    [SOURCE_COLUMN_INLINED] = {"inlined", NULL, COLUMN_FLAG},
    [SOURCE_COLUMN_CALLS] = {"calls", NULL, COLUMN_TEXT},
    [SOURCE_COLUMN_CHANGED] = {"changed", NULL, COLUMN_FLAG},
    [SOURCE_COLUMN_REMARK] = {NULL, NULL, COLUMN_TEXT},
};

/* A sampled line of a function. */
struct line {
    struct profile_frame frame;
    uint32_t counted;  /* its row in the aggregate */
    uint32_t position; /* its function's among those asked for */
    bool at_home;      /* it is in the file that declares the function */
    bool inlined;
};

struct source_builder {
    const struct selection *selection;
    const struct view_settings *settings;
    struct table *table;
    uint32_t *positions; /* for each function: its place from 1, or 0 */
    VECTOR(struct line) lines;
    struct map rows;  /* from a frame to its line */
    u64_vector calls; /* sorted pairs of a line's row and a function that was inlined there */
    struct aggregate *counts;
    struct source_files files;
    struct string_pool missing;
};

static uint32_t row_of_frame(struct source_builder *builder, struct profile_frame frame)
{
    if (!builder->positions[frame.function])
        return PROFILE_NONE;
    if (!frame.path || !frame.line)
        frame = (struct profile_frame){.function = frame.function};
    uint32_t row = map_intern(&builder->rows, map_pair(frame.function, frame.line),
                              (uintptr_t)frame.path, builder->lines.count);
    if (row == builder->lines.count)
        vector_push(
            &builder->lines,
            (struct line){frame, row, builder->positions[frame.function],
                          frame.path ==
                              builder->selection->profile->functions.items[frame.function].path,
                          true});
    return row;
}

static void rows_of_lines(void *context, const struct profile *profile, uint32_t index,
                          u32_vector *rows)
{
    struct source_builder *builder = context;
    const struct profile_location *location = &profile->locations.items[index];
    const struct profile_frame *frames = profile_frames(profile, location);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        uint32_t row = row_of_frame(builder, frames[i]);
        if (row != PROFILE_NONE || i == 0)
            vector_push(rows, row);
        if (row == PROFILE_NONE)
            continue;
        builder->lines.items[row].inlined &= i + 1 < location->frame_count;
        if (i)
            vector_push(&builder->calls, map_pair(row, frames[i - 1].function));
    }
}

/* A function's own file comes first, and its samples without a line last. */
static int compare_lines(const void *a, const void *b)
{
    const struct line *left = a, *right = b;
    if (left->position != right->position)
        return COMPARE(left->position, right->position);
    if (left->frame.path == right->frame.path)
        return COMPARE(left->frame.line, right->frame.line);
    if (!left->frame.path || !right->frame.path)
        return left->frame.path ? -1 : 1;
    return left->at_home != right->at_home ? COMPARE(right->at_home, left->at_home)
                                           : strcmp(left->frame.path, right->frame.path);
}

static const char *describe_calls(struct source_builder *builder, uint32_t counted)
{
    const u64_vector *calls = &builder->calls;
    size_t end = u64_count_at_most(calls->items, calls->count, map_pair(counted, UINT32_MAX));
    size_t at = end;
    while (at && calls->items[at - 1] >> 32 == counted)
        at--;
    AUTO_BUFFER struct buffer text = {0};
    for (; at < end; at++)
        buffer_printf(
            &text, "%s%s", text.size ? ", " : "",
            builder->selection->profile->functions.items[(uint32_t)calls->items[at]].label);
    return text.size ? arena_string(&builder->table->arena, buffer_text(&text)) : NULL;
}

/* The sampled lines of one function in one file. */
struct excerpt {
    const struct line *first, *end;
    const struct source_file *file; /* NULL for samples without a line */
    bool inlined, changed;
};

/* `sampled` is NULL for a line of context. */
static void add_row(struct source_builder *builder, const struct excerpt *excerpt, uint32_t number,
                    const struct line *sampled)
{
    struct table *table = builder->table;
    const struct profile_frame *frame = &excerpt->first->frame;
    const struct profile_function *function =
        &builder->selection->profile->functions.items[frame->function];
    size_t row = table_add_row(table, frame->function,
                               sampled ? aggregate_self(builder->counts, sampled->counted) : NULL,
                               sampled ? aggregate_total(builder->counts, sampled->counted) : NULL);
    table_set_text(table, row, SOURCE_COLUMN_FUNCTION, function->name);
    table_set_text(table, row, SOURCE_COLUMN_MODULE,
                   builder->selection->profile->modules.items[function->module].name);
    table_set_text(table, row, SOURCE_COLUMN_PATH, frame->path);
    if (number)
        table_set_integer(table, row, SOURCE_COLUMN_LINE, number);
    if (number && number <= excerpt->file->lines.count)
        table_set_text(table, row, SOURCE_COLUMN_TEXT,
                       arena_string(&table->arena, excerpt->file->lines.items[number - 1]));
    table_set_flag(table, row, SOURCE_COLUMN_INLINED, excerpt->inlined);
    if (sampled)
        table_set_text(table, row, SOURCE_COLUMN_CALLS, describe_calls(builder, sampled->counted));
    table_set_flag(table, row, SOURCE_COLUMN_CHANGED, excerpt->changed);
}

static void add_rows(struct source_builder *builder, const struct excerpt *excerpt)
{
    uint64_t context = builder->settings->context_lines, next = 1;
    uint64_t last = excerpt->file ? excerpt->file->lines.count : 0;
    for (const struct line *line = excerpt->first; line < excerpt->end; line++) {
        uint64_t number = line->frame.line;
        uint64_t following = line + 1 < excerpt->end ? line[1].frame.line : UINT64_MAX;
        /* A gap of one line would take as much room as the line. */
        if (line == excerpt->first || next + 1 + context < number)
            next = number > context ? number - context : 1;
        for (; next < number && next <= last; next++)
            add_row(builder, excerpt, next, NULL);
        add_row(builder, excerpt, number, line);
        for (next = number + 1; next <= number + context && next < following && next <= last;
             next++)
            add_row(builder, excerpt, next, NULL);
    }
}

/* Says what is wrong with the excerpt's text, in a warning and for its title. */
static const char *judge_text(struct source_builder *builder, struct excerpt *excerpt)
{
    const struct selection *selection = builder->selection;
    const struct profile *profile = selection->profile;
    const struct profile_frame *frame = &excerpt->first->frame;
    uint32_t module = profile->functions.items[frame->function].module;
    if (!frame->path) {
        const char *why = explain_no_lines(profile, module, selection->texts);
        if (why && module != PROFILE_NO_MAPPING)
            warnings_add(selection->warnings, "%s has no source lines: %s",
                         profile->modules.items[module].name, why);
        return "no source lines";
    }
    const struct source_file *file = excerpt->file =
        source_files_get(&builder->files, module, frame->path);
    if (file->state == SOURCE_MISSING) {
        string_pool_add(&builder->missing, frame->path);
        return "source not found";
    }
    bool too_short =
        file->state != SOURCE_VERIFIED && excerpt->end[-1].frame.line > file->lines.count;
    excerpt->changed = source_file_changed(file) || too_short;
    if (!excerpt->changed)
        return NULL;
    warnings_add(selection->warnings,
                 "%s has changed since %s was built (%s), so its text may not fit the lines",
                 file->origin ? file->origin : frame->path, profile->modules.items[module].name,
                 file->state == SOURCE_NEWER     ? "it is newer"
                 : file->state != SOURCE_DIFFERS ? "it ends before a sampled line"
                 : file->origin                  ? "its checksum differs"
                                                 : "as gensyms found");
    return "source changed since the build";
}

static void add_excerpts(struct source_builder *builder)
{
    const struct line *end = builder->lines.items + builder->lines.count;
    for (struct excerpt excerpt = {.end = builder->lines.items}; excerpt.end < end;) {
        excerpt = (struct excerpt){excerpt.end, excerpt.end, .inlined = true};
        for (; excerpt.end < end && excerpt.end->position == excerpt.first->position &&
               excerpt.end->frame.path == excerpt.first->frame.path;
             excerpt.end++)
            excerpt.inlined &= excerpt.end->inlined;
        const char *remark = judge_text(builder, &excerpt);
        size_t first_row = table_row_count(builder->table);
        add_rows(builder, &excerpt);
        table_set_text(builder->table, first_row, SOURCE_COLUMN_REMARK, remark);
    }
}

static void warn_missing(struct source_builder *builder)
{
    const string_vector *paths = &builder->missing.strings;
    if (!paths->count)
        return;
    AUTO_FREE char *more = must_format(" and %zu more", paths->count - 1);
    warnings_add(builder->selection->warnings,
                 "source not found: %s%s; give -M DIR or --source-map OLD=NEW, or run gensyms "
                 "with --source",
                 paths->items[0], paths->count > 1 ? more : "");
}

static void fill_table(const struct selection *selection, const struct view_settings *settings,
                       const u32_vector *functions, struct table *table)
{
    const struct profile *profile = selection->profile;
    struct source_builder builder = {selection, settings, table,
                                     must_calloc(profile->functions.count, sizeof(uint32_t)),
                                     .files = {profile, settings}};
    table_add_columns(table, columns, SOURCE_COLUMN_COUNT);
    for (size_t i = 0; i < functions->count; i++)
        builder.positions[functions->items[i]] = i + 1;
    builder.counts = aggregate_new(selection, rows_of_lines, &builder);
    aggregate_count_all(builder.counts);
    u64_vector_sort_unique(&builder.calls);
    size_t sampled = 0;
    vector_each (row, aggregate_rows(builder.counts))
        builder.lines.items[sampled++] = builder.lines.items[*row];
    builder.lines.count = sampled;
    vector_sort(&builder.lines, compare_lines);
    if (sampled)
        add_excerpts(&builder);
    warn_missing(&builder);
    free(builder.positions);
    vector_free(&builder.lines);
    map_free(&builder.rows);
    vector_free(&builder.calls);
    aggregate_free(builder.counts);
    source_files_free(&builder.files);
    string_pool_free(&builder.missing);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_VECTOR u32_vector functions = {0};
    coverage_choose(selection, settings, COVER_SOURCE_BODIES, &functions);
    coverage_keep_top(settings, &functions);
    fill_table(selection, settings, &functions, table);
    coverage_explain_none(selection->profile, settings, &functions, table);
}

const struct view view_source = {"source", build, source_view_print,
                                 .traits = VIEW_LIMITS_ITSELF | VIEW_HAS_LINES, .pages = true};
