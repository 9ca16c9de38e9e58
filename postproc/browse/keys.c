#include "postproc/browse/keys.h"

#include "common/base/text.h"
#include "postproc/browse/actions.h"
#include "postproc/browse/draw.h"
#include "postproc/browse/moves.h"

#define WHEEL_LINES 3
#define FAR (1L << 30)

static void step(struct browser *browser, int key)
{
    long page = browser_area(browser, browser->place.pane).lines - 2;
    moves_step(browser, key == 'j' || key == PRESS_DOWN        ? 1
                        : key == 'k' || key == PRESS_UP        ? -1
                        : key == ' ' || key == PRESS_PAGE_DOWN ? page
                        : key == 'b' || key == PRESS_PAGE_UP   ? -page
                        : key == 'G' || key == PRESS_END       ? FAR
                                                               : -FAR);
}

static void step_aside(struct browser *browser, int key)
{
    bool is_left = key == 'h' || key == PRESS_LEFT;
    if (browser->place.layout == LAYOUT_FLAME)
        moves_step_aside(browser, is_left ? -1 : 1);
    else
        (is_left ? action_back : action_open)(browser, key);
}

static void change_pane(struct browser *browser, int key)
{
    (void)key;
    browser->place.pane ^= browser->place.layout == LAYOUT_CODE;
}

/* As in less while there is a search, and otherwise as on the page. */
static void search(struct browser *browser, int key)
{
    if (key == '/') {
        browser->is_typing = browser->is_stale = true;
        *browser->place.search = '\0';
    } else if (*browser->place.search) {
        moves_find(browser, key == 'n' ? 1 : -1);
    } else if (key == 'n') {
        action_toggle(browser, key);
    }
}

static void quit(struct browser *browser, int key)
{
    (void)key;
    browser->is_done = true;
}

static const struct binding {
    const char *shown, *help;
    action *act;
    int keys[10];
    bool needs_nothing; /* it works before there is a selection */
} bindings[] = {
    {"1 to 9, 0",
     "go to a screen",
     action_tab,
     {'1', '2', '3', '4', '5', '6', '7', '8', '9', '0'},
     true},
    {"j k, arrows",
     "move; h and l go back and in, or sideways in the flame graph",
     step,
     {'j', 'k', PRESS_DOWN, PRESS_UP}},
    {NULL, NULL, step_aside, {'h', 'l', PRESS_LEFT, PRESS_RIGHT}},
    {"Space b, g G",
     "a page down and up; the start and the end",
     step,
     {' ', 'b', 'g', 'G', PRESS_PAGE_DOWN, PRESS_PAGE_UP, PRESS_HOME, PRESS_END}},
    {"Enter",
     "callers and callees; fold, zoom, step in, or choose a row",
     action_open,
     {'\n', '\r'}},
    {"Esc, Backspace", "back", action_back, {PRESS_ESCAPE, PRESS_BACKSPACE}, true},
    {"s, C", "source and assembly; callers and callees", action_about_function, {'s', 'C'}},
    {"Tab", "from source to assembly and back", change_pane, {'\t'}},
    {"/, n N", "search as you type; the next and the previous match", search, {'/', 'n', 'N'}},
    {"u, f",
     "only what ran under this function; fold it into its callers",
     action_about_function,
     {'u', 'f'}},
    {"o, I, n",
     "own code; inlining; short names, when there is no search",
     action_toggle,
     {'o', 'I'}},
    {"r, i, B", "the order; invert the tree; changes from --base", action_toggle, {'r', 'i', 'B'}},
    {"e", "the next event", action_event, {'e'}},
    {"t", "the next thread", action_thread, {'t'}},
    {"+ -, [ ], =",
     "narrow and widen the time; move it; all of it. Or drag over it",
     action_time,
     {'+', '-', '[', ']', '='}},
    {"c", "the command for this screen, which is printed again on leaving", action_command, {'c'}},
    {"E", "open $EDITOR at this line", action_edit, {'E'}},
    {"w, O, ?",
     "warnings; with --live, the command's output; these keys",
     action_text,
     {'w', 'O', '?'}},
    {"p, W", "with --live: freeze; the whole run or the last seconds", action_live, {'p', 'W'}},
    {"q", "quit", quit, {'q'}, true},
};

void keys_describe(struct buffer *text)
{
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].shown)
            buffer_printf(text, "%-15s %s\n", bindings[i].shown, bindings[i].help);
}

static void type(struct browser *browser, int key)
{
    AUTO_BUFFER struct buffer text = {0};
    struct place *place = &browser->place;
    buffer_append_text(&text, key == PRESS_ESCAPE ? "" : place->search);
    if (key == PRESS_BACKSPACE)
        while (text.size && (text.data[--text.size] & 0xc0) == 0x80)
            continue;
    else if (key >= ' ' && key < PRESS_UP)
        text_append_character(&text, (uint32_t)key);
    if (text.size < SEARCH_SIZE)
        memcpy(place->search, buffer_text(&text), text.size + 1);
    browser->is_typing = key != PRESS_ESCAPE && key != '\n' && key != '\r';
    if (browser_filters(browser)) {
        page_filter(browser->pages, *place->search ? place->search : NULL);
        place->cursor[0] = CURSOR_UNSET;
        return;
    }
    /* A tree unfolds for a search. */
    if (place->layout == LAYOUT_VIEW)
        browser_build(browser);
    moves_find(browser, 0);
}

static void use_mouse(struct browser *browser, struct press press)
{
    int tab = draw_tab_at(browser, press.column), dragged_from = browser->dragged_from;
    uint64_t span = browser->until - browser->from, columns = (uint64_t)browser->screen.columns;
    browser->dragged_from = press.key == PRESS_BUTTON && press.line == 1 ? press.column + 1 : 0;
    if (press.key == PRESS_WHEEL_UP || press.key == PRESS_WHEEL_DOWN)
        moves_step(browser, press.key == PRESS_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
    else if (press.key == PRESS_RELEASE && dragged_from)
        action_choose_time(
            browser,
            browser->from + span * (uint64_t)MIN_OF(dragged_from - 1, press.column) / columns,
            browser->from + span * (uint64_t)MAX_OF(dragged_from, press.column + 1) / columns);
    else if (press.key == PRESS_RELEASE && !press.line && tab >= 0)
        action_tab(browser, '0' + (tab + 1) % 10);
    else if (press.key == PRESS_RELEASE && press.line > 1 &&
             press.line < browser->screen.lines - 1 &&
             moves_point_at(browser, press.line, press.column))
        action_open(browser, '\n');
}

void keys_press(struct browser *browser, struct press press)
{
    free(TAKE(browser->message));
    browser->is_stale |= press.key == PRESS_RESIZE;
    if (press.key >= PRESS_BUTTON && browser->selected)
        use_mouse(browser, press);
    if (press.key >= PRESS_RESIZE)
        return;
    if (browser->is_typing) {
        type(browser, press.key);
        return;
    }
    for (const struct binding *each = bindings; each < bindings + COUNT_OF(bindings); each++)
        for (size_t i = 0; i < COUNT_OF(each->keys) && each->keys[i]; i++)
            if (each->keys[i] == press.key && (browser->selected || each->needs_nothing))
                each->act(browser, press.key);
}
