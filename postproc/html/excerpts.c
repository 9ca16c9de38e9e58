#include "postproc/html/excerpts.h"

#include "postproc/views/source_file.h"

#define LINES_MAX 40000
#define LINE_BYTES_MAX 400
#define CONTEXT_LINES 4
/* Lines this close are shown with all that lies between them. */
#define GAP_MAX 40
#define TAB_WIDTH 4

static int compare_lines(const void *left, const void *right)
{
    const struct profile_frame *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->path != b->path ? strcmp(a->path, b->path) : COMPARE(a->line, b->line);
}

static void add_sampled_lines(const struct catalog *catalog, line_vector *lines)
{
    const struct profile *profile = catalog->run.selection->profile;
    vector_each (entry, &catalog->locations) {
        if (entry->side != &catalog->run || entry->index == PROFILE_NONE)
            continue;
        const struct profile_location *location = &profile->locations.items[entry->index];
        for (size_t i = 0; i < location->frame_count; i++)
            vector_push(lines, profile_frames(profile, location)[i]);
    }
}

/* Leaves out what has no line, and replaces each function with its position among `functions`. */
static void order_lines(const struct profile *profile, const u32_vector *functions,
                        line_vector *lines)
{
    AUTO_FREE uint32_t *positions = must_calloc(profile->functions.count, sizeof *positions);
    for (size_t i = 0; i < functions->count; i++)
        positions[functions->items[i]] = i + 1;
    size_t kept = 0;
    vector_each (line, lines)
        if (line->path && line->line && positions[line->function])
            lines->items[kept++] =
                (struct profile_frame){line->path, line->line, positions[line->function] - 1};
    lines->count = kept;
    vector_sort(lines, compare_lines);
}

static void append_line(const char *line, struct json *out)
{
    AUTO_BUFFER struct buffer text = {0};
    /* A long line ends between characters, unless it is not UTF-8 anyway. */
    for (; *line && text.size < LINE_BYTES_MAX + ((*line & 0xc0) == 0x80 ? 3 : 0); line++) {
        if (*line == '\t')
            buffer_printf(&text, "%*s", (int)(TAB_WIDTH - text.size % TAB_WIDTH), "");
        else
            buffer_put_u8(&text, *line);
    }
    if (*line)
        buffer_append_text(&text, "…");
    json_text(out, NULL, buffer_text(&text));
}

static char *describe_trouble(const struct source_file *file, const char *path, uint32_t last)
{
    if (file->state == SOURCE_MISSING)
        return must_format("%s was not found. Give tprof -M DIR or --source-map OLD=NEW, or run "
                           "gensyms with --source.",
                           path);
    if (source_file_changed(file) || (file->state != SOURCE_VERIFIED && last > file->lines.count))
        return must_format("%s has changed since the build, so its text may not fit the lines.",
                           path);
    return NULL;
}

/* Returns how many lines it holds. */
static size_t append_excerpt(struct catalog *catalog, struct source_files *files,
                             struct profile_frame from, uint32_t last, struct json *out)
{
    uint32_t module = catalog->run.selection->profile->functions.items[from.function].module;
    const struct source_file *file = source_files_get(files, module, from.path);
    AUTO_FREE char *note = describe_trouble(file, from.path, last);
    uint64_t first = from.line > CONTEXT_LINES ? from.line - CONTEXT_LINES : 1, line = first;
    json_object(out, NULL);
    json_integer(out, "fn", catalog_function(catalog, &catalog->run, from.function));
    json_integer(out, "path", catalog_path(catalog, from.path));
    json_integer(out, "first", first);
    json_text(out, "note", note);
    json_array(out, "lines");
    for (; line <= MIN_OF((uint64_t)last + CONTEXT_LINES, file->lines.count); line++)
        append_line(file->lines.items[line - 1], out);
    json_end(out);
    json_end(out);
    return line - first;
}

void excerpts_append(struct catalog *catalog, const struct view_settings *settings,
                     const u32_vector *functions, line_vector *lines, struct json *out)
{
    AUTO_SOURCE_FILES struct source_files files = {catalog->run.selection->profile, settings};
    add_sampled_lines(catalog, lines);
    order_lines(catalog->run.selection->profile, functions, lines);
    json_array(out, "excerpts");
    for (size_t at = 0, shown = 0; at < lines->count && shown < LINES_MAX;) {
        struct profile_frame from = lines->items[at];
        uint32_t last = from.line;
        for (; at < lines->count && lines->items[at].function == from.function &&
               lines->items[at].path == from.path && lines->items[at].line - last <= GAP_MAX;
             at++)
            last = lines->items[at].line;
        from.function = functions->items[from.function];
        shown += append_excerpt(catalog, &files, from, last, out);
    }
    json_end(out);
}
