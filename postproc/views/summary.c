/* The classic report. As rows it is the processes view; its text is laid out as on AIX. */
#include "postproc/views/summary.h"

#include <inttypes.h>

#include "postproc/profile/sort.h"
#include "postproc/select/selection.h"
#include "postproc/views/view.h"

enum space {
    SPACE_KERNEL,
    SPACE_USER,
    SPACE_SHARED,
    SPACE_OTHER,
    SPACES,
};

/* A line of either table. */
struct share {
    uint32_t thread;    /* the first that it has */
    uint32_t processes; /* how many */
    uint64_t spaces[SPACES];
    struct tally *events;
};

typedef VECTOR(struct share) share_vector;

bool summary_shows(const struct rendering *to, size_t position, uint64_t weight)
{
    return (!to->settings->top || position < to->settings->top) &&
           selection_percent(to->selection, to->selection->sort_event, weight) >=
               to->settings->limit;
}

void summary_add_event_columns(struct grid *grid, const struct profile *profile)
{
    for (size_t i = 0; profile->events.count > 1 && i < profile->events.count; i++)
        grid_add_column(grid, profile->events.items[i].name, GRID_RIGHT);
}

void summary_event_cells(struct grid *grid, const struct selection *selection,
                         const struct tally *tallies)
{
    for (size_t i = 0; selection->profile->events.count > 1 && i < selection->profile->events.count;
         i++)
        grid_percent(grid, selection_percent(selection, i, tallies[i].weight));
}

static uint8_t *find_spaces(const struct profile *profile)
{
    static const uint8_t by_kind[] = {
        [MODULE_UNKNOWN] = SPACE_OTHER,    [MODULE_USER] = SPACE_USER,
        [MODULE_SHARED] = SPACE_SHARED,    [MODULE_KERNEL] = SPACE_KERNEL,
        [MODULE_KMOD] = SPACE_KERNEL,      [MODULE_GENERATED] = SPACE_OTHER,
        [MODULE_INTERPRETED] = SPACE_USER,
    };
    uint8_t *spaces = must_malloc(profile->stacks.count);
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        uint32_t module = profile->locations.items[profile->stacks.items[i].location].module;
        spaces[i] = by_kind[profile->modules.items[module].info.kind];
    }
    return spaces;
}

static struct share new_share(const struct profile *profile, uint32_t thread, struct arena *arena)
{
    return (struct share){.thread = thread,
                          .events =
                              arena_alloc(arena, profile->events.count, sizeof(struct tally))};
}

static void add_share(const struct profile *profile, struct share *sum, const struct share *more)
{
    for (size_t i = 0; i < SPACES; i++)
        sum->spaces[i] += more->spaces[i];
    for (size_t i = 0; i < profile->events.count; i++)
        tally_add(&sum->events[i], more->events[i]);
}

static void count_threads(const struct selection *selection, struct arena *arena,
                          share_vector *threads)
{
    AUTO_FREE uint8_t *spaces = find_spaces(selection->profile);
    AUTO_MAP struct map index = {0};
    vector_each (group, &selection->groups) {
        struct tallies each = selection_tallies(selection, group);
        if (!tallies_next(&each))
            continue;
        uint32_t next = (uint32_t)threads->count,
                 at = map_intern(&index, group->owner.thread, 0, next);
        if (at >= next)
            vector_push(threads, new_share(selection->profile, group->owner.thread, arena));
        struct share *share = &threads->items[at];
        do {
            tally_add(&share->events[group->owner.event], each.tally);
            if (group->owner.event == selection->sort_event)
                share->spaces[spaces[each.stack]] += each.tally.weight;
        } while (tallies_next(&each));
    }
}

static void count_names(const struct profile *profile, const share_vector *threads,
                        struct arena *arena, share_vector *names)
{
    AUTO_MAP struct map index = {0};
    AUTO_FREE bool *counted = must_calloc(profile->processes.count + 1, sizeof *counted);
    vector_each (thread, threads) {
        uint32_t process = profile->threads.items[thread->thread].process;
        const char *command = profile->processes.items[process].facts.command;
        uint32_t next = (uint32_t)names->count,
                 at = map_intern(&index, (uintptr_t)command, 0, next);
        if (at >= next)
            vector_push(names, new_share(profile, thread->thread, arena));
        add_share(profile, &names->items[at], thread);
        names->items[at].processes += !counted[process];
        counted[process] = true;
    }
}

static void add_share_cells(struct grid *grid, const struct rendering *to,
                            const struct share *share)
{
    const struct selection *selection = to->selection;
    size_t event = selection->sort_event;
    grid_percent(grid, selection_percent(selection, event, share->events[event].weight));
    for (size_t i = 0; i < SPACES; i++)
        grid_percent(grid, selection_percent(selection, event, share->spaces[i]));
    if (to->settings->ticks)
        grid_count(grid, share->events[event].samples);
    summary_event_cells(grid, selection, share->events);
}

static void add_columns(struct grid *grid, const struct rendering *to, bool by_thread)
{
    static const char *const titles[] = {"Total", "Kernel", "User", "Shared", "Other"};
    grid_add_column(grid, "Process", GRID_NAME);
    grid_add_column(grid, by_thread ? "PID" : "Freq", GRID_RIGHT);
    if (by_thread)
        grid_add_column(grid, "TID", GRID_RIGHT);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_add_column(grid, titles[i], GRID_RIGHT);
    if (to->settings->ticks)
        grid_add_column(grid, "Ticks", GRID_RIGHT);
    summary_add_event_columns(grid, to->selection->profile);
}

static void print_shares(const struct rendering *to, const share_vector *shares, bool by_thread,
                         struct arena *arena)
{
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    AUTO_GRID struct grid grid = {.ruled = true};
    add_columns(&grid, to, by_thread);
    struct share sum = new_share(profile, 0, arena);
    AUTO_FREE struct sort_item *order = must_calloc(shares->count + 1, sizeof *order);
    for (uint32_t i = 0; i < shares->count; i++) {
        order[i] = (struct sort_item){~shares->items[i].events[selection->sort_event].weight, i};
        add_share(profile, &sum, &shares->items[i]);
        sum.processes += shares->items[i].processes;
    }
    sort_items(order, shares->count);
    for (size_t i = 0; i < shares->count && summary_shows(to, i, ~order[i].key); i++) {
        const struct share *share = &shares->items[order[i].value];
        const struct trc_process *process = &profile_process_of(profile, share->thread)->facts;
        grid_text(&grid, process->command);
        grid_count(&grid, by_thread ? process->pid : share->processes);
        if (by_thread)
            grid_count(&grid, profile->threads.items[share->thread].tid);
        add_share_cells(&grid, to, share);
    }
    grid_text(&grid, "Total");
    for (int blank = 0; by_thread && blank < 2; blank++)
        grid_text(&grid, NULL);
    if (!by_thread)
        grid_count(&grid, sum.processes);
    add_share_cells(&grid, to, &sum);
    grid_print(&grid, to);
    fputc('\n', to->out);
}

static void print(const struct rendering *to, const struct table *table)
{
    (void)table;
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR share_vector threads = {0};
    AUTO_VECTOR share_vector names = {0};
    count_threads(selection, &arena, &threads);
    count_names(profile, &threads, &arena, &names);
    print_shares(to, &names, false, &arena);
    print_shares(to, &threads, true, &arena);
    uint64_t samples = 0, lost = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        samples += selection->events[i].total.samples;
        lost += selection->events[i].lost;
    }
    print_line(to, STYLE_PLAIN,
               "Total Samples = %" PRIu64
               "    Total Elapsed Time = %.2fs    Lost Samples = %" PRIu64,
               samples, profile_elapsed(profile), lost);
    if (profile->events.count > 1)
        print_line(to, STYLE_PLAIN, "Percentages are of %s, except under another event's name.",
                   profile->events.items[selection->sort_event].name);
    summary_print_sections(to);
}

const struct view view_summary = {"summary", owners_build_processes, print,
                                  VIEW_PRINTER_LIMITS | VIEW_FIXED_TEXT};
