#include "postproc/browse/browser.h"

#include "common/base/text.h"
#include "postproc/annotate/skid.h"
#include "postproc/compare/compare.h"
#include "postproc/profile/advice.h"
#include "postproc/select/activity.h"

#define BESIDE_FROM 130
#define CONTEXT_LINES 6u
#define HISTORY_MAX 1000
#define RECENT_MICROSECONDS 4000000
#define OUTPUT_SHOWN (256 << 10)
/* Percent. */
#define BRANCH_LIMIT 0.02

const struct tab browser_tabs[10] = {
    {"Functions", &view_functions}, {"Tree", &view_tree},   {"Flame", &view_tree, LAYOUT_FLAME},
    {"Lines", &view_lines},         {"Loops", &view_loops}, {"Waits", &view_waits},
    {"Threads", &view_threads},     {"Ranks", &view_ranks}, {"Modules", &view_modules},
    {"Overview", &view_overview},
};

static void drop_selections(struct browser *browser)
{
    for (size_t i = 0; i < 2; i++) {
        page_free(&browser->pages[i]);
        if (browser->sides[i].selection)
            selection_free(TAKE(browser->sides[i].selection));
    }
    browser->boxes.count = 0;
    free(TAKE(browser->selected));
}

static void side_free(struct side_state *side)
{
    if (side->profile)
        profile_free(side->profile);
    warnings_free(&side->warnings);
}

void browser_free(struct browser *browser)
{
    drop_selections(browser);
    side_free(&browser->sides[0]);
    side_free(&browser->sides[1]);
    vector_free(&browser->history);
    vector_free(&browser->boxes);
    vector_free(&browser->activity);
    map_free(&browser->toggled);
    arena_free(&browser->arena);
    buffer_free(&browser->keys);
    free(browser->message);
    free(browser->parting);
}

struct error *browser_load(struct browser *browser)
{
    const struct browse_request *request = browser->request;
    struct time_window window = {.until = UINT64_MAX};
    if (browser->shows_recent && browser->until > RECENT_MICROSECONDS)
        window = (struct time_window){true, browser->until - RECENT_MICROSECONDS, UINT64_MAX};
    for (size_t i = 0; i < 1u + (request->has_base && !browser->sides[1].profile); i++) {
        CLEANUP(side_free) struct side_state loaded = {0};
        TRY(request->load(request->context, i,
                          i ? (struct time_window){.until = UINT64_MAX} : window, &loaded.warnings,
                          &loaded.profile));
        drop_selections(browser);
        side_free(&browser->sides[i]);
        browser->sides[i] = loaded;
        memset(&loaded, 0, sizeof loaded);
    }
    browser->from = window.from;
    browser->until =
        MAX_OF((uint64_t)(profile_elapsed(browser->sides[0].profile) * 1e6), window.from + 1);
    browser->is_stale = true;
    return NULL;
}

struct place *browser_leave(struct browser *browser)
{
    struct place *place = &browser->place;
    if (browser->history.count == HISTORY_MAX)
        memmove(browser->history.items, browser->history.items + 1,
                --browser->history.count * sizeof *place);
    vector_push(&browser->history, *place);
    place->cursor[0] = place->cursor[1] = CURSOR_UNSET;
    place->top[0] = place->top[1] = 0;
    browser->is_stale = true;
    return place;
}

void browser_say(struct browser *browser, const char *format, ...)
{
    free(browser->message);
    browser->message = FORMAT_ARGUMENTS(format);
}

static bool is_about_function(const struct place *place)
{
    return place->function && (place->layout == LAYOUT_CODE || place->view == &view_callers);
}

/* It borrows from the place. */
static struct query query_of(const struct place *place)
{
    struct query query = place->query;
    if (is_about_function(place))
        query.filters.functions = (string_vector){(const char **)&place->function, 1};
    return query;
}

static bool shows_changes(const struct place *place)
{
    return place->compares && place->layout == LAYOUT_VIEW && place->view->compared;
}

static void append_query(const struct place *place, struct buffer *text)
{
    struct query query = query_of(place);
    query_append_filters(&query, true, text);
    if (query.sort_event) {
        buffer_append_text(text, " --sort-event ");
        advice_append_word(text, query.sort_event);
    }
    buffer_printf(text, "%s%s", query.naming.no_inline ? " --no-inline" : "",
                  query.naming.short_labels ? "" : " --names full");
}

char *browser_command(const struct browser *browser)
{
    static const char *const orders[] = {"", " --sort self", " --sort total", " --sort name"};
    const struct place *place = &browser->place;
    AUTO_BUFFER struct buffer text = {0};
    const char *base = shows_changes(place) ? browser->request->base_words : "";
    buffer_printf(&text, "%s%s --view %s%s%s", browser->request->command, base,
                  place->layout != LAYOUT_CODE ? place->view->name
                  : place->pane                ? "asm"
                                               : "source",
                  orders[place->order],
                  place->inverted && place->view == &view_tree ? " --inverted" : "");
    append_query(place, &text);
    return must_strdup(buffer_text(&text));
}

static struct error *select_samples(struct browser *browser)
{
    AUTO_BUFFER struct buffer words = {0};
    append_query(&browser->place, &words);
    if (text_equal(browser->selected, buffer_text(&words)))
        return NULL;
    drop_selections(browser);
    browser->activity.count = 0;
    struct query query = query_of(&browser->place);
    if (query.filters.functions.count && is_about_function(&browser->place))
        query.filters.functions.items =
            arena_copy(&browser->arena, query.filters.functions.items, sizeof(char *));
    for (size_t i = 0; i < 2 && browser->sides[i].profile; i++, query.sort_event = NULL) {
        struct side_state *side = &browser->sides[i];
        TRY(skid_select(side->profile, query, browser->request->settings.skid, &side->warnings,
                        &side->selection));
    }
    browser->selected = must_strdup(buffer_text(&words));
    return NULL;
}

struct area browser_area(const struct browser *browser, unsigned pane)
{
    struct area area = {2, 0, MAX_OF(browser->screen.lines - 3, 2),
                        MAX_OF(browser->screen.columns, 20)};
    if (browser->place.layout != LAYOUT_CODE)
        return area;
    int half = area.columns >= BESIDE_FROM ? area.columns / 2 : area.lines / 2;
    if (area.columns >= BESIDE_FROM)
        return (struct area){area.line, pane ? half + 1 : 0, area.lines,
                             pane ? area.columns - half - 1 : half};
    return (struct area){area.line + (pane ? half : 0), 0, pane ? area.lines - half : half,
                         area.columns};
}

static struct error *print_view(struct browser *browser, unsigned pane, const struct view *view)
{
    const struct selection *selection = browser->sides[0].selection;
    const struct place *place = &browser->place;
    struct page *page = &browser->pages[pane];
    view_printer *print = view->print ? view->print : render_text;
    page->table = table_for(selection->profile);
    if (shows_changes(place)) {
        AUTO_COMPARISON struct comparison comparison = {0};
        TRY(comparison_open(selection, browser->sides[1].selection, &comparison));
        compare_build(&comparison, view->compared, selection->sort_event, &browser->settings,
                      &page->table);
        print = compare_print;
    } else {
        view_run(view, selection, &browser->settings, &page->table);
    }
    if (view == &view_tree)
        page_hash_branches(page, selection->profile);
    if (view == &view_tree && place->layout == LAYOUT_VIEW && !*place->search)
        page_fold_branches(page, selection, &browser->toggled);
    struct area area = browser_area(browser, pane);
    if (place->layout == LAYOUT_FLAME)
        flame_lay_out(page, selection, place->zoom, area.columns, &browser->boxes);
    page_print(
        page,
        (struct rendering){
            selection, &browser->settings, {.width = (unsigned)area.columns}, .view = view->name},
        place->layout == LAYOUT_FLAME ? NULL : print);
    return NULL;
}

static void print_text(struct browser *browser)
{
    AUTO_BUFFER struct buffer text = {0};
    struct page *page = browser->pages;
    if (browser->place.layout == LAYOUT_WARNINGS) {
        selection_collect_warnings(browser->sides[0].selection);
        vector_each (warning, &browser->sides[0].warnings.texts.strings)
            table_note(&page->table, "%s", *warning);
        if (!page->table.notes.count)
            table_note(&page->table, "There are no warnings.");
        page_print(page, (struct rendering){.terminal.width = (unsigned)browser->screen.columns},
                   NULL);
        return;
    }
    if (browser->place.layout == LAYOUT_OUTPUT)
        drive_live_output(browser->request->live, OUTPUT_SHOWN, &text);
    page_set_text(page,
                  buffer_bytes(browser->place.layout == LAYOUT_KEYS ? &browser->keys : &text));
}

static void choose_settings(struct browser *browser)
{
    const struct place *place = &browser->place;
    struct view_settings *settings = &browser->settings;
    *settings = browser->request->settings;
    settings->order = place->layout == LAYOUT_VIEW ? place->order : ORDER_OF_VIEW;
    settings->inverted = place->inverted;
    settings->functions = browser->sides[0].selection->query.filters.functions;
    settings->from = MAX_OF(place->query.filters.window.from, browser->from);
    settings->until = place->query.filters.window.until;
    settings->command_head = NULL;
    settings->context_lines = MAX_OF(settings->context_lines, CONTEXT_LINES);
    settings->wishes.branch_limit =
        place->layout == LAYOUT_FLAME
            ? (place->zoom ? place->zoom_percent : 100) / browser->screen.columns / 4
            : BRANCH_LIMIT;
}

static struct error *build(struct browser *browser)
{
    const struct place *place = &browser->place;
    page_free(&browser->pages[0]);
    page_free(&browser->pages[1]);
    browser->boxes.count = 0;
    if (!browser->sides[0].profile)
        return error_new("waiting for the first samples");
    TRY(select_samples(browser));
    choose_settings(browser);
    if (browser->activity.count != (size_t)browser->screen.columns) {
        vector_resize(&browser->activity, (size_t)browser->screen.columns);
        activity_sum(browser->sides[0].selection, browser->from, browser->until,
                     browser->activity.items, browser->activity.count);
    }
    if (place->layout >= LAYOUT_KEYS) {
        print_text(browser);
        return NULL;
    }
    if (place->layout != LAYOUT_CODE)
        return print_view(browser, 0, place->view);
    TRY(print_view(browser, 0, &view_source));
    return print_view(browser, 1, &view_asm);
}

void browser_build(struct browser *browser)
{
    AUTO(error) struct error *failure = build(browser);
    if (failure) {
        page_free(browser->pages);
        table_note(&browser->pages->table, "%s", failure->message);
        page_print(browser->pages,
                   (struct rendering){.terminal.width = (unsigned)browser->screen.columns}, NULL);
    }
    if (browser_filters(browser) && *browser->place.search)
        page_filter(browser->pages, browser->place.search);
    browser->is_stale = false;
}

uint32_t browser_row(const struct browser *browser, unsigned pane)
{
    size_t cursor = browser->place.cursor[pane];
    const struct page *page = &browser->pages[pane];
    if (browser->place.layout == LAYOUT_FLAME)
        return cursor < browser->boxes.count ? browser->boxes.items[cursor].row : PAGE_NO_ROW;
    return cursor < page->lines.count ? page->lines.items[cursor].row : PAGE_NO_ROW;
}

bool browser_filters(const struct browser *browser)
{
    return browser->place.layout == LAYOUT_VIEW && browser->place.view != &view_tree;
}

static bool has_place(const struct page *page, uint32_t row, const char *path_key,
                      const char *line_key, const char *path, int64_t line)
{
    return line > 0 && page_number(page, row, line_key) == line &&
           text_equal(page_name(page, row, path_key), path);
}

bool browser_is_counterpart(const struct browser *browser, uint32_t row)
{
    unsigned pane = browser->place.pane;
    uint32_t source = pane ? row : browser_row(browser, 0),
             instruction = pane ? browser_row(browser, 1) : row;
    const char *path = page_name(&browser->pages[0], source, "path");
    int64_t line = page_number(&browser->pages[0], source, "line");
    return has_place(&browser->pages[1], instruction, "path", "line", path, line) ||
           has_place(&browser->pages[1], instruction, "outer_path", "outer_line", path, line);
}
