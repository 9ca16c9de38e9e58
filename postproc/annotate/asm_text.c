/* The asm view as a text report. */
#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/annotate/asm_view.h"
#include "postproc/annotate/margin.h"

enum {
    WHOLE_UP_TO = 200, /* instructions; a longer function is cut down to what was sampled */
    SHORTEST_CUT = 4,
    NAME_WIDTH_MAX = 24,
    TEXT_WIDTH_MAX = 56,
    TEXT_WIDTH_MIN = 28,
    SOURCE_WIDTH_MIN = 16,
    GUTTER_MAX = 8,
};

/* The rows of one listing, and the widths of its columns. */
struct excerpt {
    size_t first, end;
    bool *shown;
    size_t address_width, name_width, offset_width, gutter_width, text_width;
};

static uint64_t number_at(const struct table *table, size_t row, enum asm_column column)
{
    const union cell *cell = table_cell(table, row, column);
    return cell ? cell->address : 0;
}

static bool flag_at(const struct table *table, size_t row, enum asm_column column)
{
    const union cell *cell = table_cell(table, row, column);
    return cell && cell->flag;
}

static size_t hex_width(uint64_t value)
{
    return snprintf(NULL, 0, "0x%" PRIx64, value);
}

static void choose_rows(const struct view_settings *settings, const struct table *table,
                        struct excerpt *excerpt)
{
    size_t count = excerpt->end - excerpt->first, context = 2 * (size_t)settings->context_lines;
    bool whole = count <= WHOLE_UP_TO || settings->functions.count;
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && !margin_has_samples(table, excerpt->first + end);)
            end++;
        size_t after = start ? context : 0, before = end < count ? context : 0;
        bool cut = !whole && end - start >= after + before + SHORTEST_CUT;
        for (size_t i = start; i <= end && i < count; i++)
            excerpt->shown[i] = !cut || i < start + after || i + before >= end;
    }
}

static void measure(const struct table *table, struct excerpt *excerpt)
{
    excerpt->address_width = strlen("Address");
    excerpt->text_width = strlen("Instruction");
    for (size_t row = excerpt->first; row < excerpt->end; row++) {
        if (!excerpt->shown[row - excerpt->first])
            continue;
        const char *name = table_text(table, row, ASM_FUNCTION);
        const char *text = table_text(table, row, ASM_TEXT);
        size_t name_width = name ? MIN_OF(terminal_text_width(name), NAME_WIDTH_MAX) : 0;
        size_t offset_width = name ? 1 + hex_width(number_at(table, row, ASM_OFFSET)) : 0;
        size_t depth = MIN_OF(number_at(table, row, ASM_LOOP_DEPTH), GUTTER_MAX);
        size_t text_width = text ? MIN_OF(terminal_text_width(text), TEXT_WIDTH_MAX) : 0;
        excerpt->address_width =
            MAX_OF(excerpt->address_width, hex_width(number_at(table, row, ASM_ADDRESS)));
        excerpt->name_width = MAX_OF(excerpt->name_width, name_width);
        excerpt->offset_width = MAX_OF(excerpt->offset_width, offset_width);
        excerpt->gutter_width = MAX_OF(excerpt->gutter_width, depth);
        excerpt->text_width = MAX_OF(excerpt->text_width, text_width);
    }
}

static size_t symbol_width(const struct excerpt *excerpt)
{
    return excerpt->offset_width ? excerpt->name_width + excerpt->offset_width + 2 : 0;
}

/* On a narrow terminal the name goes first, since the title has it; then instructions are cut. */
static void print_headings(struct margin *margin, struct excerpt *excerpt)
{
    margin_put_headings(margin);
    margin_printf(margin, STYLE_HEADING, " %*s  ", (int)excerpt->address_width, "Address");
    size_t fixed = excerpt->gutter_width + 3 + SOURCE_WIDTH_MIN;
    if (margin_room(margin) < symbol_width(excerpt) + excerpt->text_width + fixed)
        excerpt->name_width = 0;
    if (symbol_width(excerpt))
        margin_put(margin, STYLE_HEADING, symbol_width(excerpt) > strlen("Offset") ? "Offset" : "",
                   symbol_width(excerpt));
    size_t room = margin_room(margin) - MIN_OF(margin_room(margin), fixed);
    excerpt->text_width = MIN_OF(excerpt->text_width, MAX_OF(room, TEXT_WIDTH_MIN));
    if (excerpt->gutter_width)
        margin_put(margin, STYLE_HEADING, "", excerpt->gutter_width + 1);
    margin_put(margin, STYLE_HEADING, "Instruction", excerpt->text_width);
    if (margin_room(margin) >= strlen("  Source"))
        margin_put(margin, STYLE_HEADING, "  Source", 0);
    margin_end_line(margin);
}

static void put_symbol(struct margin *margin, const struct excerpt *excerpt, size_t row)
{
    const char *name = table_text(margin->table, row, ASM_FUNCTION);
    size_t start = margin->used;
    if (name && excerpt->name_width)
        margin_put(margin, STYLE_FAINT, name,
                   terminal_text_width(name) > excerpt->name_width ? excerpt->name_width : 0);
    if (name)
        margin_printf(margin, STYLE_FAINT, "+0x%" PRIx64,
                      number_at(margin->table, row, ASM_OFFSET));
    if (margin->used < start + symbol_width(excerpt))
        margin_put(margin, STYLE_FAINT, "", start + symbol_width(excerpt) - margin->used);
}

static void put_gutter(struct margin *margin, const struct excerpt *excerpt, size_t row)
{
    char gutter[GUTTER_MAX + 1] = {0};
    size_t depth = MIN_OF(number_at(margin->table, row, ASM_LOOP_DEPTH), GUTTER_MAX);
    memset(gutter, '|', depth);
    if (depth && flag_at(margin->table, row, ASM_LOOP_HEADER))
        gutter[depth - 1] = '>';
    if (excerpt->gutter_width)
        margin_put(margin, STYLE_PLAIN, gutter, excerpt->gutter_width + 1);
}

static void print_row(struct margin *margin, const struct excerpt *excerpt, size_t row)
{
    const struct table *table = margin->table;
    const char *text = table_text(table, row, ASM_TEXT), *path = table_text(table, row, ASM_PATH);
    const char *inlines = table_text(table, row, ASM_INLINES);
    margin_put_counts(margin, row);
    margin_put(margin, STYLE_PLAIN, flag_at(table, row, ASM_SKID_AMBIGUOUS) ? "?" : " ", 0);
    margin_printf(margin, STYLE_FAINT, "%#*" PRIx64 "  ", (int)excerpt->address_width,
                  number_at(table, row, ASM_ADDRESS));
    put_symbol(margin, excerpt, row);
    put_gutter(margin, excerpt, row);
    text = text ? text : "(no code)";
    bool overflows = !margin->to->terminal.width && terminal_text_width(text) > excerpt->text_width;
    margin_put(margin, margin_heat(margin, row), text, overflows ? 0 : excerpt->text_width);
    if (path && margin_room(margin) >= strlen("  a..."))
        margin_printf(margin, STYLE_FAINT, "  %s:%" PRIu64 "%s%s", text_base_name(path),
                      number_at(table, row, ASM_LINE), inlines ? " in " : "",
                      inlines ? inlines : "");
    margin_end_line(margin);
}

static void print_excerpt(struct margin *margin, size_t first, size_t end)
{
    AUTO_FREE bool *shown = must_calloc(end - first, sizeof *shown);
    struct excerpt excerpt = {first, end, shown};
    choose_rows(margin->to->settings, margin->table, &excerpt);
    measure(margin->table, &excerpt);
    margin_print_title(margin, first, end, NULL);
    print_headings(margin, &excerpt);
    for (size_t row = first, hidden = 0; row < end; row++) {
        if (shown[row - first]) {
            print_row(margin, &excerpt, row);
            continue;
        }
        hidden++;
        if (row + 1 < end && !shown[row + 1 - first])
            continue;
        margin_put_blank(margin);
        margin_printf(margin, STYLE_FAINT, " ... %zu instructions without samples", hidden);
        margin_end_line(margin);
        hidden = 0;
    }
}

void asm_view_print(const struct rendering *to, const struct table *table)
{
    AUTO_MARGIN struct margin margin = margin_for(to, table);
    margin.samples = true;
    size_t count = table_row_count(table);
    bool ambiguous = false;
    for (size_t first = 0, row = 0; row < count; row++) {
        ambiguous |= flag_at(table, row, ASM_SKID_AMBIGUOUS);
        if (row + 1 < count && !flag_at(table, row + 1, ASM_STARTS_LISTING))
            continue;
        print_excerpt(&margin, first, row + 1);
        first = row + 1;
    }
    if (!ambiguous)
        return;
    margin_end_line(&margin);
    margin_put(&margin, STYLE_FAINT, "? ambiguous origin: --skid left the samples that landed here",
               0);
    margin_end_line(&margin);
}
