#include "common/base/text.h"
#include "postproc/render/numbers.h"
#include "postproc/render/render.h"

/* The path ends at the first colon, so one inside it is written as \x3a. */
static void append_path(struct buffer *out, const char *path)
{
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, path);
    for (const char *at = buffer_text(&printable); *at; at++)
        buffer_append(out, *at == ':' ? "\\x3a" : at, *at == ':' ? 4 : 1);
}

void render_emacs(const struct rendering *to, const struct table *table)
{
    size_t paths = table_find_column(table, "path"), lines = table_find_column(table, "line");
    size_t functions = table_find_column(table, "function"), event = to->selection->sort_event;
    AUTO_BUFFER struct buffer out = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *path = table_text(table, row, paths);
        const char *function = table_text(table, row, functions);
        const union cell *line = table_cell(table, row, lines);
        struct tally self = table_self(table, row)[event];
        if (!path || !line || !self.samples)
            continue;
        out.size = 0;
        append_path(&out, path);
        buffer_put_u8(&out, ':');
        text_append_printable(&out, function ? function : "?");
        buffer_put_u8(&out, ':');
        number_append_signed(&out, line->integer);
        buffer_put_u8(&out, ':');
        number_append_fixed(&out, selection_percent(to->selection, event, self.weight), 2);
        buffer_put_u8(&out, '\n');
        fwrite(out.data, 1, out.size, to->out);
    }
}
