/* The lines view: a row for each source line of each function. Code without lines gets one row. */
#include "postproc/profile/explain.h"
#include "postproc/views/rows.h"
#include "postproc/views/source_file.h"

enum {
    PATH = FUNCTION_COLUMNS,
    LINE,
    START,
    END,
};

static const struct column_spec columns[] = {
    {"path", "Source", COLUMN_TEXT, COLUMN_PATH},
    {"line", "Line", COLUMN_INTEGER},
    {"start", NULL, COLUMN_ADDRESS},
    {"end", NULL, COLUMN_ADDRESS},
};

struct lines {
    struct map index;
    VECTOR(struct profile_frame) frames; /* one for each row */
    struct source_files files;
};

static void rows_of(void *context, const struct profile *profile, uint32_t index, u32_vector *rows)
{
    struct lines *lines = context;
    const struct profile_location *location = &profile->locations.items[index];
    for (uint32_t i = 0; i < location->frame_count; i++) {
        struct profile_frame frame = profile_frames(profile, location)[i];
        uint32_t next = (uint32_t)lines->frames.count;
        uint32_t row = map_intern(&lines->index, (uintptr_t)frame.path,
                                  map_pair(frame.function, frame.line), next);
        if (row == next)
            vector_push(&lines->frames, frame);
        vector_push(rows, row);
    }
}

static bool shows(const struct row_source *source, uint32_t key)
{
    const struct lines *lines = source->context;
    const struct profile_frame *frame = &lines->frames.items[key];
    /* An editor can do nothing with the other rows, and --top should count what it is given. */
    if (source->settings->wishes.openable && !(frame->path && frame->line))
        return false;
    return rows_show_function(source->selection, source->settings, frame->function);
}

/* An editor needs the file as it is here, so there -M and --source-map apply. */
static const char *path_to_show(const struct row_source *source, const struct profile_frame *frame)
{
    const struct view_settings *settings = source->settings;
    if (!settings->wishes.openable ||
        !(settings->source_maps.count || settings->source_directories.count))
        return frame->path;
    struct lines *lines = source->context;
    uint32_t module = source->selection->profile->functions.items[frame->function].module;
    const char *origin = source_files_get(&lines->files, module, frame->path)->origin;
    return origin ? string_pool_intern(source->selection->texts, origin) : frame->path;
}

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    const struct lines *lines = source->context;
    const struct profile_frame *frame = &lines->frames.items[table->keys.items[row]];
    view_set_function(source->selection->profile, table, row, 0, frame->function);
    table_set_text(table, row, PATH, path_to_show(source, frame));
    if (frame->line)
        table_set_integer(table, row, LINE, frame->line);
    rows_set_range(source->selection->profile, table, row, START, frame->function);
}

/* Says why the heaviest code without lines has none. */
static void note_missing_lines(const struct row_source *source, struct table *table)
{
    const struct selection *selection = source->selection;
    const struct profile *profile = selection->profile;
    const struct lines *lines = source->context;
    uint64_t missing = 0, most = 0;
    uint32_t module = PROFILE_NONE;
    vector_each (key, aggregate_rows(source->aggregate)) {
        const struct profile_frame *frame = &lines->frames.items[*key];
        uint64_t weight = aggregate_self(source->aggregate, *key)[selection->sort_event].weight;
        if (frame->path || !rows_show_function(selection, source->settings, frame->function))
            continue;
        missing += weight;
        if (weight > most)
            module = profile->functions.items[frame->function].module;
        most = MAX_OF(most, weight);
    }
    if (!missing || source->settings->per_thread)
        return;
    const char *why = explain_no_lines(profile, module, selection->texts);
    why = why ? why : "its debug information leaves some of the code out";
    const char *places = strstr(why, "; looked for");
    table_note(table, "%.2f%% has no source line. %s: %.*s%s",
               selection_percent(selection, selection->sort_event, missing),
               profile->modules.items[module].name,
               (int)(places ? (size_t)(places - why) : strlen(why)), why,
               places ? "; --view modules says where it was sought" : "");
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    struct lines lines = {.files = {selection->profile, settings}};
    AUTO(aggregate) struct aggregate *counts = aggregate_new(selection, rows_of, &lines);
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    struct row_source source = {counts,    &lines,   shows,          describe,
                                selection, settings, .by_rank = true};
    rows_fill(&source, table);
    note_missing_lines(&source, table);
    source_files_free(&lines.files);
    map_free(&lines.index);
    vector_free(&lines.frames);
}

const struct view view_lines = {"lines", build, .traits = VIEW_HAS_LINES};
