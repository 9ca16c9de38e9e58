/* The overview's section about waiting. */
#include "common/base/text.h"
#include "postproc/overview/overview.h"
#include "postproc/profile/own_code.h"
#include "postproc/profile/sort.h"
#include "postproc/render/grid.h"

#define WAIT_ROWS 3
#define PATH_STEPS 5

static uint64_t working_time(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    uint64_t sum = selection->events[selection->sort_event].total.weight;
    for (size_t i = 0; i < TRC_REASONS; i++)
        sum += overview->waits.by_reason[i];
    return sum;
}

double overview_waiting_share(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    uint64_t cpu = selection->events[selection->sort_event].total.weight,
             working = working_time(overview);
    return !overview->waits.rows.count ? 0
           : working                   ? 100 - 100.0 * (double)cpu / (double)working
                                       : 100;
}

static void print_shares(const struct overview *overview)
{
    const struct wait_summary *waits = &overview->waits;
    double working = (double)MAX_OF(working_time(overview), 1);
    struct sort_item order[TRC_REASONS];
    for (uint32_t i = 0; i < TRC_REASONS; i++)
        order[i] = (struct sort_item){~waits->by_reason[i], i};
    sort_items(order, TRC_REASONS);
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "At work for %.2f s", working / 1e9);
    /* Idle threads have a part in the work too, if only to start. */
    if (waits->busy_threads > 1 && !waits->idle_threads)
        buffer_printf(&text, " in %zu threads", waits->busy_threads);
    buffer_printf(&text, ": CPU %.0f%%", 100 - overview_waiting_share(overview));
    for (size_t i = 0; i < TRC_REASONS && 100 * (double)~order[i].key >= working; i++)
        buffer_printf(&text, ", %s %.0f%%", trc_reason_names[order[i].value],
                      100 * (double)~order[i].key / working);
    if (100 * (double)waits->idle >= working)
        buffer_printf(&text, ". Idle for %.2f s", (double)waits->idle / 1e9);
    size_t threads = waits->idle_threads + waits->busy_threads;
    if (waits->idle_threads && threads > 1)
        buffer_printf(&text, ", %zu of %zu threads throughout", waits->idle_threads, threads);
    print_line(overview->to, STYLE_PLAIN, "%s.", buffer_text(&text));
}

/* The innermost function is often one that every kind of wait goes through. */
static void print_path(const struct rendering *to, uint32_t stack)
{
    const struct profile *profile = to->selection->profile;
    const char *steps[PATH_STEPS];
    size_t count = 0;
    for (; stack >= PROFILE_STACK_FIRST; stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = 0; i < location->frame_count && count < PATH_STEPS; i++) {
            uint32_t function = profile_frames(profile, location)[i].function;
            if (own_code_has_function(profile, function) && profile->functions.items[function].name)
                steps[count++] = profile->functions.items[function].label;
        }
    }
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = count; i-- > 0;)
        buffer_printf(&text, "%s%s", steps[i], i ? " > " : "");
    if (count > 1)
        print_line(to, STYLE_PLAIN, "The first is under %s", buffer_text(&text));
}

/* The waits of one function for one reason, on any object. */
struct place {
    const struct wait_row *heaviest;
    uint64_t weight;
    size_t objects;
};

typedef VECTOR(struct place) place_vector;

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->heaviest, b->heaviest);
}

static place_vector find_places(const struct wait_summary *waits, bool with_idle)
{
    AUTO_MAP struct map known = {0};
    place_vector places = {0};
    vector_each (row, &waits->rows) {
        if (row->is_idle && !with_idle)
            continue;
        uint32_t at = map_intern(&known, row->function, row->reason, (uint32_t)places.count);
        if (at == places.count)
            vector_push(&places, (struct place){row});
        if (!places.items)
            continue;
        places.items[at].weight += row->time.weight;
        places.items[at].objects++;
    }
    vector_sort(&places, compare_places);
    return places;
}

static void add_cells(struct grid *grid, const struct profile *profile, const struct place *place,
                      double percent)
{
    const struct wait_row *row = place->heaviest;
    bool is_spread = 2 * row->time.weight < place->weight;
    grid_percent(grid, percent);
    grid_text(grid, profile->functions.items[row->function].label);
    grid_text(grid, row->call && !text_equal(row->call, "futex") ? row->call
                                                                 : trc_reason_names[row->reason]);
    if (is_spread)
        buffer_printf(grid_cell(grid, STYLE_PLAIN), "%zu objects", place->objects);
    else
        grid_text(grid, row->object);
    if (row->holder != PROFILE_NONE && !is_spread)
        grid_add_remark(grid, "held by", profile->functions.items[row->holder].label);
}

void overview_print_waits(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct wait_summary *waits = &overview->waits;
    if (!waits->rows.count)
        return;
    print_shares(overview);
    /* A program that did little but idle is slow for that very reason. */
    bool shows_idle = !waits->busy_threads;
    double whole = (double)(working_time(overview) + (shows_idle ? waits->idle : 0));
    AUTO_GRID struct grid grid = {0};
    grid_add_column(&grid, "      %", GRID_RIGHT);
    grid_add_column(&grid, shows_idle ? "Waits" : "Waits in the midst of work", GRID_NAME);
    vector_last(&grid.columns)->is_subject = true;
    grid_add_column(&grid, "In", GRID_LEFT);
    grid_add_column(&grid, "On", GRID_PATH);
    vector_last(&grid.columns)->is_subject = true;
    AUTO_VECTOR place_vector places = find_places(waits, shows_idle);
    for (size_t i = 0; i < MIN_OF(places.count, WAIT_ROWS); i++) {
        double percent = 100 * (double)places.items[i].weight / whole;
        if (percent >= 1)
            add_cells(&grid, to->selection->profile, &places.items[i], percent);
    }
    if (!grid.cells.count || !places.items)
        return;
    fputc('\n', to->out);
    grid_print(&grid, to);
    print_path(to, places.items->heaviest->stack);
}
