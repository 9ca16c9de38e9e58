#include "postproc/browse/actions.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/text.h"
#include "postproc/views/source_file.h"

#define MILLISECOND 1000

static const char *name_here(const struct browser *browser, const char *key)
{
    unsigned pane = browser->place.pane;
    return page_name(&browser->pages[pane], browser_row(browser, pane), key);
}

static int64_t number_here(const struct browser *browser, const char *key)
{
    unsigned pane = browser->place.pane;
    return page_number(&browser->pages[pane], browser_row(browser, pane), key);
}

/* On a call, the end that is not the screen's own function. */
static const char *function_here(struct browser *browser)
{
    const char *caller = name_here(browser, "caller"), *callee = name_here(browser, "callee");
    const char *name = !callee ? name_here(browser, "function")
                       : text_equal(callee, browser->place.function) ? caller
                                                                     : callee;
    if (browser->place.layout == LAYOUT_CODE && (browser->place.pane || !name))
        name = browser->place.function;
    if (text_equal(name, VIEW_CUT_LABEL) ||
        text_equal(name, view_no_caller_label((struct edge){EDGE_FROM_ENTRY})))
        name = NULL;
    if (!name)
        browser_say(browser, "The cursor is not on a function.");
    return name ? arena_string(&browser->arena, name) : NULL;
}

static struct place *show(struct browser *browser, enum layout layout, const struct view *view)
{
    struct place *place = browser_leave(browser);
    place->layout = layout;
    place->view = view;
    place->pane = 0;
    place->zoom = 0;
    *place->search = '\0';
    return place;
}

static string_vector with_name(struct browser *browser, string_vector names, const char *name)
{
    const char **items = arena_alloc(&browser->arena, names.count + 1, sizeof *items);
    for (size_t i = 0; i < names.count; i++)
        items[i] = names.items[i];
    items[names.count] = arena_string(&browser->arena, name);
    return (string_vector){items, names.count + 1};
}

static string_vector only_number(struct browser *browser, int64_t number)
{
    return with_name(browser, (string_vector){0},
                     arena_format(&browser->arena, "%" PRId64, number));
}

static range_vector only_range(struct browser *browser, int64_t number)
{
    struct number_range range = {(uint64_t)number, (uint64_t)number};
    return (range_vector){arena_copy(&browser->arena, &range, sizeof range), 1};
}

void action_tab(struct browser *browser, int key)
{
    const struct tab *tab = &browser_tabs[(key - '0' + 9) % 10];
    show(browser, tab->layout, tab->view)->function = NULL;
}

void action_about_function(struct browser *browser, int key)
{
    bool keeps_own = key == 's' && browser->place.view == &view_callers && browser->place.function;
    const char *function = keeps_own ? browser->place.function : function_here(browser);
    int64_t line = number_here(browser, "line");
    if (!function)
        return;
    if (key == 'u' || key == 'f') {
        struct query *query = &browser_leave(browser)->query;
        string_vector *names = key == 'u' ? &query->under : &query->folded;
        *names = with_name(browser, key == 'u' ? (string_vector){0} : *names, function);
        return;
    }
    struct place *place = key == 's' ? show(browser, LAYOUT_CODE, &view_source)
                                     : show(browser, LAYOUT_VIEW, &view_callers);
    place->function = function;
    place->line = line;
}

/* Into the first function that is inlined on a line, or to the target of a branch. */
static void step_in(struct browser *browser)
{
    const struct profile *profile = browser->sides[0].selection->profile;
    const char *calls = browser->place.pane ? NULL : name_here(browser, "calls");
    int64_t target = number_here(browser, "target");
    for (size_t i = 0; calls && i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        size_t size = strlen(function->label);
        if (!function->name || strncmp(calls, function->label, size) ||
            (calls[size] && !text_starts_with(calls + size, ", ")))
            continue;
        struct place *place = show(browser, LAYOUT_CODE, &view_source);
        place->function = arena_string(&browser->arena, function->name);
        place->line = -1;
        return;
    }
    for (size_t i = 0; target >= 0 && i < browser->pages[1].lines.count; i++) {
        if (page_number(&browser->pages[1], browser->pages[1].lines.items[i].row, "address") ==
            target) {
            browser_leave(browser)->cursor[1] = i;
            return;
        }
    }
    browser_say(browser, "Nothing is inlined here, and there is no branch to follow.");
}

static void open_branch(struct browser *browser, uint32_t row)
{
    const struct selection *selection = browser->sides[0].selection;
    uint64_t branch = browser->pages->branches.items[row];
    browser->is_stale = true;
    if (browser->place.layout == LAYOUT_FLAME) {
        browser_leave(browser)->zoom = branch;
        browser->place.zoom_percent = selection_percent(
            selection, selection->sort_event,
            table_total(&browser->pages->table, row)[selection->sort_event].weight);
    } else if (map_get(&browser->toggled, branch, 0) == MAP_NONE) {
        *map_at(&browser->toggled, branch, 0) = 0;
    } else {
        map_remove(&browser->toggled, branch, 0);
    }
}

void action_open(struct browser *browser, int key)
{
    const struct view *view = browser->place.view;
    uint32_t row = browser_row(browser, browser->place.pane);
    struct filters filters = browser->place.query.filters;
    if (row == PAGE_NO_ROW)
        return;
    if (browser->place.layout == LAYOUT_CODE) {
        step_in(browser);
        return;
    }
    if (view == &view_tree) {
        open_branch(browser, row);
        return;
    }
    if (view == &view_modules)
        filters.modules = with_name(browser, (string_vector){0}, name_here(browser, "module"));
    else if (view == &view_threads)
        filters.threads = only_number(browser, number_here(browser, "tid"));
    else if (view == &view_ranks && number_here(browser, "rank") >= 0)
        filters.ranks = only_range(browser, number_here(browser, "rank"));
    else if (number_here(browser, "pid") >= 0)
        filters.pids = only_range(browser, number_here(browser, "pid"));
    const struct filters *was = &browser->place.query.filters;
    if (filters.modules.items != was->modules.items ||
        filters.threads.items != was->threads.items || filters.ranks.items != was->ranks.items ||
        filters.pids.items != was->pids.items)
        show(browser, LAYOUT_VIEW, &view_functions)->query.filters = filters;
    else
        action_about_function(browser, number_here(browser, "line") > 0 ? 's' : key);
}

void action_back(struct browser *browser, int key)
{
    browser->is_stale = true;
    if (key == PRESS_ESCAPE && *browser->place.search)
        *browser->place.search = '\0';
    else if (browser->history.count)
        browser->place = browser->history.items[--browser->history.count];
}

void action_toggle(struct browser *browser, int key)
{
    static const char *const orders[] = {"the view's own order", "self time", "total time", "name"};
    struct place was = browser->place, *place = browser_leave(browser);
    place->query.own_code ^= key == 'o';
    place->query.naming.no_inline ^= key == 'I';
    place->query.naming.short_labels ^= key == 'n';
    place->inverted ^= key == 'i';
    place->compares ^= key == 'B' && browser->request->has_base;
    place->zoom = key == 'n' ? place->zoom : 0;
    if (key == 'n')
        memcpy(place->cursor, was.cursor, sizeof was.cursor);
    if (key == 'r') {
        place->order =
            place->order == ORDER_NAME ? ORDER_SELF : MAX_OF(place->order + 1, ORDER_TOTAL);
        browser_say(browser, "Sorted by %s.", orders[place->order]);
    }
    if (key == 'I')
        browser_say(browser, "Inlined code counts %s.",
                    place->query.naming.no_inline ? "with its holder" : "by itself");
}

void action_event(struct browser *browser, int key)
{
    const struct selection *selection = browser->sides[0].selection;
    const char *next = selection->profile->events
                           .items[(selection->sort_event + 1) % selection->profile->events.count]
                           .name;
    (void)key;
    browser_leave(browser)->query.sort_event = arena_string(&browser->arena, next);
}

/* In the order of the threads view, and then all of them again. */
void action_thread(struct browser *browser, int key)
{
    struct query query = browser->place.query;
    const char *present = query.filters.threads.count ? query.filters.threads.items[0] : NULL;
    AUTO_WARNINGS struct warnings ignored = {0};
    AUTO(selection) struct selection *all = NULL;
    CLEANUP(page_free) struct page page = {table_for(browser->sides[0].profile)};
    uint32_t row = 0;
    (void)key;
    query.filters.threads = (string_vector){0};
    if (error_discard(selection_make(browser->sides[0].profile, &query, &ignored, &all)))
        return;
    view_run(&view_threads, all, &(struct view_settings){.sections = SECTION_ALL}, &page.table);
    while (present && row < table_row_count(&page.table) &&
           page_number(&page, row++, "tid") != strtoll(present, NULL, 10))
        continue;
    browser_leave(browser)->query.filters.threads =
        row < table_row_count(&page.table) ? only_number(browser, page_number(&page, row, "tid"))
                                           : (string_vector){0};
}

void action_choose_time(struct browser *browser, uint64_t from, uint64_t until)
{
    if (!browser->sides[0].profile->has_times) {
        browser_say(browser,
                    "There are too many samples to keep their times; start with --time FROM,TO.");
        return;
    }
    struct filters *filters = &browser_leave(browser)->query.filters;
    bool is_part = from > browser->from || until < browser->until;
    from -= from % MILLISECOND;
    until = MAX_OF(until - until % MILLISECOND, from + MILLISECOND);
    filters->window = is_part ? (struct time_window){true, from, until}
                              : (struct time_window){.until = UINT64_MAX};
    filters->time = is_part ? arena_format(&browser->arena, "%.3f,%.3f", (double)from / 1e6,
                                           (double)until / 1e6)
                            : NULL;
}

void action_time(struct browser *browser, int key)
{
    struct time_window window = browser->place.query.filters.window;
    int64_t first = (int64_t)browser->from, last = (int64_t)browser->until;
    int64_t from = MAX_OF((int64_t)window.from, first),
            length = MAX_OF((int64_t)MIN_OF(window.until, browser->until) - from, 0);
    if (key == '[' || key == ']')
        from += (key == '[' ? -length : length) / 2;
    else if (key == '-')
        from -= length / 2;
    length = key == '+'   ? length / 2
             : key == '=' ? last - first
                          : MIN_OF(length * (key == '-' ? 2 : 1), last - first);
    from = MAX_OF(MIN_OF(from, last - length), first);
    action_choose_time(browser, (uint64_t)from, (uint64_t)(from + length));
}

void action_text(struct browser *browser, int key)
{
    if (key != 'O' || browser->request->live)
        show(browser,
             key == '?'   ? LAYOUT_KEYS
             : key == 'w' ? LAYOUT_WARNINGS
                          : LAYOUT_OUTPUT,
             browser->place.view);
}

void action_command(struct browser *browser, int key)
{
    (void)key;
    free(browser->parting);
    browser->parting = browser_command(browser);
    browser_say(browser, "%s", browser->parting);
}

void action_edit(struct browser *browser, int key)
{
    const struct profile *profile = browser->sides[0].selection->profile;
    const char *path = name_here(browser, "path"), *module = name_here(browser, "module"),
               *here = NULL;
    AUTO_SOURCE_FILES struct source_files files = {profile, &browser->settings};
    (void)key;
    for (uint32_t i = 0; path && !here && i < profile->modules.count; i++) {
        if (!text_equal(profile->modules.items[i].name, module))
            continue;
        const struct source_file *file = source_files_get(&files, i, path);
        here = file->origin ? file->origin : access(path, R_OK) ? NULL : path;
    }
    if (!here) {
        browser_say(browser,
                    path ? "%s is not here; give -M or --source-map."
                         : "There is no source file here.",
                    path);
        return;
    }
    AUTO_BUFFER struct buffer command = {0};
    buffer_printf(&command, "${EDITOR:-vi} +%" PRId64 " ", MAX_OF(number_here(browser, "line"), 1));
    text_append_shell_word(&command,
                           arena_format(&browser->arena, "%s%s", *here == '/' ? "" : "./", here));
    screen_lend(&browser->screen, buffer_text(&command));
}

void action_live(struct browser *browser, int key)
{
    if (!browser->request->live)
        return;
    browser->is_frozen = key == 'p' && !browser->is_frozen;
    browser->shows_recent ^= key == 'W';
    if (!browser->is_frozen)
        error_discard(browser_load(browser));
}
