#include "postproc/browse/draw.h"

#include "common/base/text.h"
#include "postproc/browse/moves.h"
#include "postproc/render/units.h"

#define WIDE_TABS_FROM 100

static int put_text(const struct browser *browser, int line, int column, int width,
                    const char *text, unsigned paint)
{
    AUTO_BUFFER struct buffer fitted = {0};
    terminal_append_fitted(&fitted, text, (size_t)MAX_OF(width, 1), CUT_END);
    return screen_put(&browser->screen, line, column, width, buffer_bytes(&fitted), paint);
}

/* The caller frees it. */
static char *label_of_tab(const struct browser *browser, int tab)
{
    bool is_wide = browser->screen.columns >= WIDE_TABS_FROM;
    return must_format("%s%d%s%s", is_wide || tab ? " " : "", (tab + 1) % 10, is_wide ? " " : "",
                       browser_tabs[tab].name);
}

int draw_tab_at(const struct browser *browser, int column)
{
    for (int tab = 0; tab < (int)COUNT_OF(browser_tabs); tab++) {
        AUTO_FREE char *label = label_of_tab(browser, tab);
        if ((column -= (int)strlen(label)) < 0)
            return tab;
    }
    return -1;
}

static void draw_tabs(const struct browser *browser)
{
    for (int tab = 0, column = 0; tab < (int)COUNT_OF(browser_tabs); tab++) {
        AUTO_FREE char *label = label_of_tab(browser, tab);
        bool is_here = browser->place.view == browser_tabs[tab].view &&
                       browser->place.layout == browser_tabs[tab].layout;
        int width = browser->screen.columns - column;
        screen_put(&browser->screen, 0, column, width, (struct bytes){0}, PAINT_BAR);
        column += screen_put(&browser->screen, 0, column, MIN_OF(width, (int)strlen(label)),
                             text_bytes(label), PAINT_BAR | (is_here ? PAINT_CURSOR : 0));
    }
}

static void draw_timeline(const struct browser *browser)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                             plain[] = " ..:-=+*#";
    struct time_window window = browser->place.query.filters.window;
    size_t count = browser->activity.count, levels = COUNT_OF(blocks) - 1;
    uint64_t most = 0;
    vector_each (sum, &browser->activity)
        most = MAX_OF(most, *sum);
    for (size_t i = 0; most && i < count; i++) {
        size_t level =
            (size_t)((double)browser->activity.items[i] / (double)most * ((double)levels - 0.01) +
                     0.999);
        uint64_t time =
            browser->from + (browser->until - browser->from) * (2 * i + 1) / (2 * count);
        bool is_chosen = window.is_set && window.from <= time && time < window.until;
        screen_put(&browser->screen, 1, (int)i, 1,
                   browser->screen.unicode ? text_bytes(blocks[level])
                                           : (struct bytes){(const uint8_t *)plain + level, 1},
                   is_chosen ? STYLE_WARM | PAINT_MARKED : STYLE_FAINT);
    }
}

static void draw_page(const struct browser *browser, unsigned pane)
{
    const struct place *place = &browser->place;
    const struct page *page = &browser->pages[pane];
    struct area area = browser_area(browser, pane);
    for (int offset = 0; offset < area.lines; offset++) {
        size_t at = moves_line_at(browser, pane, offset);
        if (at >= page->lines.count)
            break;
        struct page_line line = page->lines.items[at];
        bool is_marked = pane != place->pane ? browser_is_counterpart(browser, line.row)
                                             : *place->search && !browser_filters(browser) &&
                                                   page_matches(page, line, place->search);
        screen_put(&browser->screen, area.line + offset, area.column, area.columns, line.text,
                   pane == place->pane && at == place->cursor[pane] ? PAINT_CURSOR
                   : is_marked                                      ? PAINT_MARKED
                                                                    : STYLE_PLAIN);
    }
}

static void describe_box(const struct browser *browser, int line)
{
    const struct selection *selection = browser->sides[0].selection;
    uint32_t row = browser_row(browser, 0);
    uint64_t weight = table_total(&browser->pages->table, row)[selection->sort_event].weight;
    const char *name = page_name(browser->pages, row, "function"),
               *module = page_name(browser->pages, row, "module");
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.2f%%  ", selection_percent(selection, selection->sort_event, weight));
    unit_append_amount(&text, unit_of(&selection->profile->events.items[selection->sort_event]),
                       weight);
    buffer_printf(&text, "  %s  %s", module ? module : "", name ? name : VIEW_CUT_LABEL);
    put_text(browser, line, 0, browser->screen.columns, buffer_text(&text), STYLE_HEADING);
}

static void draw_flame(const struct browser *browser)
{
    const struct place *place = &browser->place;
    const struct profile *profile = browser->sides[0].selection->profile;
    struct area area = browser_area(browser, 0);
    vector_each (box, &browser->boxes) {
        int offset = box->level - (int)place->top[0];
        if (offset < 0 || offset >= area.lines - 1)
            continue;
        uint32_t key = browser->pages->table.keys.items[box->row];
        const struct profile_function *function =
            key == PROFILE_NONE ? NULL : &profile->functions.items[key];
        bool is_faded =
            *place->search &&
            !page_matches(browser->pages, (struct page_line){.row = box->row}, place->search);
        AUTO_BUFFER struct buffer text = {0};
        buffer_append_text(&text, browser->screen.unicode ? "▏" : "|");
        if (box->width > 4)
            terminal_append_fitted(&text, function ? function->label : VIEW_CUT_LABEL,
                                   (size_t)box->width - 1, CUT_SCOPE);
        unsigned paint =
            is_faded ? STYLE_FAINT
                     : PAINT_MODULE + (function ? profile->modules.items[function->module].info.kind
                                                : MODULE_UNKNOWN);
        screen_put(&browser->screen, area.line + offset, box->column, box->width,
                   buffer_bytes(&text),
                   paint | (box == &browser->boxes.items[place->cursor[0]] ? PAINT_CURSOR : 0));
    }
    describe_box(browser, area.line + area.lines - 1);
}

static void describe_state(const struct browser *browser, struct buffer *text)
{
    const struct place *place = &browser->place;
    const struct selection *selection = browser->sides[0].selection;
    const struct drive_live *live = browser->request->live;
    if (live)
        buffer_printf(text, "%s %.0f-%.0f s",
                      browser->is_frozen           ? "FROZEN"
                      : drive_live_has_ended(live) ? "ENDED"
                                                   : "LIVE",
                      (double)browser->from / 1e6, (double)browser->until / 1e6);
    if (selection && selection->profile->events.count > 1)
        buffer_printf(text, "%s%s", text->size ? " " : "",
                      selection->profile->events.items[selection->sort_event].name);
    query_append_filters(&place->query, false, text);
    if (*place->search)
        buffer_printf(text, "%s/%s", text->size ? " " : "", place->search);
    if (!live && browser->sides[0].warnings.texts.strings.count)
        buffer_printf(text, "%s(w: warnings)", text->size ? " " : "");
}

static const char *hints_of(const struct browser *browser)
{
    const struct place *place = &browser->place;
    if (place->layout == LAYOUT_CODE)
        return "? keys  Esc back  Tab other pane  Enter step in  E edit";
    if (place->layout == LAYOUT_FLAME)
        return "? keys  Esc back  Enter zoom  i invert  s source  / search";
    if (place->layout >= LAYOUT_KEYS)
        return "Esc back  q quit";
    if (place->view == &view_tree)
        return "? keys  Esc back  Enter fold  i invert  s source  / search";
    return browser->request->live
               ? "? keys  q quit  p freeze  W whole run  O output  Enter callers"
               : "? keys  q quit  Esc back  Enter open  s source  / search  o own code";
}

static void draw_foot(const struct browser *browser)
{
    int line = browser->screen.lines - 1, width = browser->screen.columns;
    AUTO_BUFFER struct buffer text = {0};
    if (browser->is_typing) {
        buffer_printf(&text, "/%s", browser->place.search);
        put_text(browser, line, 0, width, buffer_text(&text), STYLE_HEADING);
        return;
    }
    if (browser->message) {
        int lines = MIN_OF((int)terminal_text_width(browser->message) / width + 1, line);
        text_append_printable(&text, browser->message);
        for (size_t at = 0; lines > 0 && at < text.size; at += (size_t)width)
            screen_put(&browser->screen, line - --lines, 0, width,
                       (struct bytes){text.data + at, MIN_OF(text.size - at, (size_t)width)},
                       STYLE_HEADING);
        return;
    }
    describe_state(browser, &text);
    int state = MIN_OF((int)terminal_text_width(buffer_text(&text)), width * 3 / 4);
    screen_put(&browser->screen, line, 0, width, text_bytes(hints_of(browser)), PAINT_BAR);
    if (!state)
        return;
    screen_put(&browser->screen, line, width - state - 2, 2, (struct bytes){0}, PAINT_BAR);
    put_text(browser, line, width - state, state, buffer_text(&text), PAINT_BAR | PAINT_CURSOR);
}

void draw_browser(const struct browser *browser)
{
    screen_clear();
    draw_tabs(browser);
    draw_timeline(browser);
    if (browser->boxes.count)
        draw_flame(browser);
    else
        draw_page(browser, 0);
    if (browser->place.layout == LAYOUT_CODE)
        draw_page(browser, 1);
    draw_foot(browser);
    screen_show();
}
