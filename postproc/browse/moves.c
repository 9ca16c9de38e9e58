#include "postproc/browse/moves.h"

#define MARGIN 2

/* Headings stay in place unless a second table follows. */
static size_t headings_of(const struct browser *browser, unsigned pane)
{
    const struct page *page = &browser->pages[pane];
    bool stay = browser->place.layout == LAYOUT_CODE
                    ? page->all.count == page->headings + table_row_count(&page->table)
                    : browser->place.view != &view_callers;
    return stay ? MIN_OF(browser->pages[pane].headings,
                         (size_t)browser_area(browser, pane).lines - 1)
                : 0;
}

size_t moves_line_at(const struct browser *browser, unsigned pane, int offset)
{
    return (size_t)offset +
           ((size_t)offset < headings_of(browser, pane) ? 0 : browser->place.top[pane]);
}

static uint64_t weight_of(const struct browser *browser, unsigned pane, uint32_t row)
{
    return table_total(&browser->pages[pane].table, row)[browser->sides[0].selection->sort_event]
        .weight;
}

/* In code, the line that was asked for or else the hottest; in the other pane, its hottest
 * counterpart. */
static size_t first_place(const struct browser *browser, unsigned pane)
{
    const struct place *place = &browser->place;
    const struct page *page = &browser->pages[pane];
    size_t best = CURSOR_UNSET;
    uint64_t most = 0;
    for (size_t i = 0; i < page->lines.count; i++) {
        uint32_t row = page->lines.items[i].row;
        if (row == PAGE_NO_ROW)
            continue;
        if (place->layout != LAYOUT_CODE ||
            (!pane && place->line > 0 && place->cursor[1] == CURSOR_UNSET &&
             page_number(page, row, "line") == place->line))
            return i;
        uint64_t weight =
            weight_of(browser, pane, row) + 1 +
            (pane != place->pane && browser_is_counterpart(browser, row) ? UINT64_MAX / 2 : 0);
        best = weight > most ? i : best;
        most = MAX_OF(most, weight);
    }
    return best != CURSOR_UNSET ? best : place->layout == LAYOUT_OUTPUT ? page->lines.count : 0;
}

static void scroll_to(size_t *top, size_t at, size_t room, size_t count)
{
    size_t margin = MIN_OF(MARGIN, (room - 1) / 2);
    if (at + room < *top || at >= *top + room + room / 2)
        *top = at - MIN_OF(at, room / 2);
    *top = MIN_OF(*top, at - MIN_OF(at, margin));
    *top = MAX_OF(*top, at + margin + 1 - MIN_OF(at + margin + 1, room));
    *top = MIN_OF(*top, count - MIN_OF(count, room));
}

static void settle_flame(struct browser *browser)
{
    struct place *place = &browser->place;
    const flame_vector *boxes = &browser->boxes;
    for (size_t i = 0; place->cursor[0] == CURSOR_UNSET && i < boxes->count; i++)
        if (browser->pages->branches.items[boxes->items[i].row] == place->zoom) {
            place->cursor[0] = i;
            place->top[0] = i - MIN_OF(i, MARGIN);
        }
    if (place->cursor[0] >= boxes->count)
        place->cursor[0] = 0;
    if (boxes->count)
        scroll_to(&place->top[0], (size_t)boxes->items[place->cursor[0]].level,
                  (size_t)browser_area(browser, 0).lines - 1, SIZE_MAX);
}

void moves_settle(struct browser *browser)
{
    struct place *place = &browser->place;
    if (place->layout == LAYOUT_FLAME) {
        settle_flame(browser);
        return;
    }
    place->pane = place->layout == LAYOUT_CODE ? place->pane : 0;
    for (unsigned i = 0, pane = place->pane; i < 1u + (place->layout == LAYOUT_CODE);
         i++, pane = !pane) {
        size_t count = browser->pages[pane].lines.count, fixed = headings_of(browser, pane);
        if (place->cursor[pane] == CURSOR_UNSET && !browser->sides[0].selection)
            continue;
        if (place->cursor[pane] == CURSOR_UNSET)
            place->cursor[pane] = first_place(browser, pane);
        place->cursor[pane] = MAX_OF(MIN_OF(place->cursor[pane], count - !!count), fixed);
        scroll_to(&place->top[pane], place->cursor[pane] - fixed,
                  (size_t)browser_area(browser, pane).lines - fixed, count - fixed);
    }
}

static void go_to(struct browser *browser, size_t cursor)
{
    struct place *place = &browser->place;
    if (cursor == SIZE_MAX)
        return;
    place->cursor[place->pane] = cursor;
    place->line = -1;
    for (size_t i = 0; place->layout == LAYOUT_CODE && i < browser->pages[!place->pane].lines.count;
         i++)
        if (browser_is_counterpart(browser, browser->pages[!place->pane].lines.items[i].row))
            place->cursor[!place->pane] = CURSOR_UNSET;
}

void moves_step(struct browser *browser, long lines)
{
    const struct place *place = &browser->place;
    size_t cursor = place->cursor[place->pane];
    if (place->layout != LAYOUT_FLAME) {
        go_to(browser, (size_t)MAX_OF(MIN_OF((long)cursor + lines,
                                             (long)browser->pages[place->pane].lines.count - 1),
                                      0));
        return;
    }
    for (; lines && cursor < browser->boxes.count; lines += lines < 0 ? 1 : -1) {
        struct flame_box box = browser->boxes.items[cursor];
        go_to(browser,
              cursor = flame_box_at(&browser->boxes, box.level + (lines < 0 ? -1 : 1), box.column));
    }
}

void moves_step_aside(struct browser *browser, int step)
{
    if (browser->place.cursor[0] < browser->boxes.count)
        go_to(browser, flame_neighbour(&browser->boxes, browser->place.cursor[0], step));
}

void moves_find(struct browser *browser, int step)
{
    const struct place *place = &browser->place;
    const struct page *page = &browser->pages[place->pane];
    bool is_flame = place->layout == LAYOUT_FLAME;
    size_t count = is_flame ? browser->boxes.count : page->lines.count;
    for (size_t i = !!step; *place->search && i <= count && count; i++) {
        size_t at =
            (MIN_OF(place->cursor[place->pane], count) + (step < 0 ? count - i : i)) % count;
        struct page_line line = is_flame ? (struct page_line){.row = browser->boxes.items[at].row}
                                         : page->lines.items[at];
        if ((line.row != PAGE_NO_ROW || place->layout >= LAYOUT_KEYS) &&
            page_matches(page, line, place->search)) {
            go_to(browser, at);
            return;
        }
    }
    if (*place->search && !browser->is_typing)
        browser_say(browser, "Nothing matches the search.");
}

bool moves_point_at(struct browser *browser, int line, int column)
{
    struct place *place = &browser->place;
    struct area second = browser_area(browser, 1);
    unsigned pane = place->layout == LAYOUT_CODE && line >= second.line && column >= second.column;
    int offset = line - browser_area(browser, pane).line;
    size_t at = place->layout == LAYOUT_FLAME
                    ? flame_box_at(&browser->boxes, (int)place->top[0] + offset, column)
                    : moves_line_at(browser, pane, offset);
    bool was_there = pane == place->pane && at == place->cursor[pane];
    place->pane = pane;
    if (place->layout == LAYOUT_FLAME || at < browser->pages[pane].lines.count)
        go_to(browser, at);
    return was_there;
}
