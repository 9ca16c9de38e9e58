#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/annotate/coverage.h"
#include "postproc/annotate/loop_work.h"
#include "postproc/annotate/margin.h"
#include "postproc/remarks/remarks.h"
#include "postproc/render/grid.h"
#include "postproc/views/view.h"

enum loops_column {
    LOOPS_FUNCTION,
    LOOPS_MODULE,
    LOOPS_PATH,
    LOOPS_LINE,
    LOOPS_DEPTH,
    LOOPS_FIRST_LINE,
    LOOPS_LAST_LINE,
    LOOPS_START,
    LOOPS_END,
    LOOPS_HEADER,
    LOOPS_HOLDER,
    LOOPS_INLINED,
    LOOPS_INSTRUCTIONS,
    LOOPS_IRREDUCIBLE,
    LOOPS_INCOMPLETE,
    LOOPS_VECTOR_TEXT,
    LOOPS_PLACE_TEXT,
    LOOPS_FUNCTION_TEXT,
    LOOPS_MODULE_TEXT,
    LOOPS_REMARK_TEXT,
    LOOPS_COLUMN_COUNT,
};

static const struct column_spec columns[LOOPS_COLUMN_COUNT] = {
    [LOOPS_FUNCTION] = {"function", NULL, COLUMN_TEXT},
    [LOOPS_MODULE] = {"module", NULL, COLUMN_TEXT},
    [LOOPS_PATH] = {"path", NULL, COLUMN_TEXT},
    [LOOPS_LINE] = {"line", NULL, COLUMN_INTEGER},
    [LOOPS_DEPTH] = {"depth", "Depth", COLUMN_INTEGER},
    [LOOPS_FIRST_LINE] = {"first_line", NULL, COLUMN_INTEGER},
    [LOOPS_LAST_LINE] = {"last_line", NULL, COLUMN_INTEGER},
    [LOOPS_START] = {"start", NULL, COLUMN_ADDRESS},
    [LOOPS_END] = {"end", NULL, COLUMN_ADDRESS},
    [LOOPS_HEADER] = {"header", NULL, COLUMN_ADDRESS},
    [LOOPS_HOLDER] = {"holder", NULL, COLUMN_TEXT},
    [LOOPS_INLINED] = {"inlined", NULL, COLUMN_FLAG},
    [LOOPS_INSTRUCTIONS] = {"instructions", NULL, COLUMN_INTEGER},
    [LOOPS_IRREDUCIBLE] = {"irreducible", NULL, COLUMN_FLAG},
    [LOOPS_INCOMPLETE] = {"incomplete", NULL, COLUMN_FLAG},
    [LOOPS_VECTOR_TEXT] = {NULL, "Vector", COLUMN_TEXT, COLUMN_OPTIONAL},
    [LOOPS_PLACE_TEXT] = {NULL, "Loop", COLUMN_TEXT, COLUMN_SHRINKS},
    [LOOPS_FUNCTION_TEXT] = {NULL, "Function", COLUMN_TEXT, COLUMN_SHRINKS},
    [LOOPS_MODULE_TEXT] = {NULL, "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    [LOOPS_REMARK_TEXT] = {NULL, "Flow", COLUMN_TEXT, COLUMN_SHRINKS | COLUMN_OPTIONAL},
};

enum work_column {
    WORK_BITS,
    WORK_SHARE,
    WORK_FLOPS,
    WORK_LOADED,
    WORK_STORED,
    WORK_DIVISIONS,
    WORK_GATHERS,
    WORK_CALLS,
    WORK_GROUP,
    WORK_VERSION,
    WORK_REMARKS,
};

static const struct column_spec work_columns[] = {
    {"vector_bits", NULL, COLUMN_INTEGER},  {"vector_share", NULL, COLUMN_NUMBER},
    {"flops", NULL, COLUMN_INTEGER},        {"bytes_loaded", NULL, COLUMN_INTEGER},
    {"bytes_stored", NULL, COLUMN_INTEGER}, {"divisions", NULL, COLUMN_INTEGER},
    {"gathers", NULL, COLUMN_INTEGER},      {"calls", NULL, COLUMN_INTEGER},
    {"source_loop", NULL, COLUMN_INTEGER},  {"version"},
    {"remarks", NULL, COLUMN_TEXTS},
};

enum {
    INDENT_MAX = 8,
    CAVEATS_MAX = 10,
    UNSAMPLED_ROW = 0, /* stands for the loops above the aggregate's last row */
};

/* The aggregate's rows are the loops of all listings. */
struct loops_builder {
    struct listings listings;
    struct table *table;
    struct aggregate *counts;
    u32_vector first_row;           /* of each listing */
    u32_vector holders;             /* for each row of the table */
    VECTOR(struct loop_work) works; /* likewise, with a row as the group */
};

static void rows_of_loops(void *context, const struct profile *profile, uint32_t location,
                          u32_vector *rows)
{
    (void)profile;
    const struct loops_builder *builder = context;
    struct listing_place place = builder->listings.places[location];
    const struct listing *listing =
        place.listing == PROFILE_NONE ? NULL : builder->listings.all.items[place.listing];
    uint32_t loop = listing ? listing_loop_of(listing, place.instruction) : LOOP_NONE;
    if (loop == LOOP_NONE)
        vector_push(rows, PROFILE_NONE);
    for (; loop != LOOP_NONE; loop = listing->nest.loops.items[loop].parent)
        vector_push(rows, builder->first_row.items[place.listing] + loop);
}

static const char *describe_place(struct arena *arena, const struct loop_source *source,
                                  uint32_t depth)
{
    int indent = 2 * MIN_OF(depth - 1, INDENT_MAX);
    if (!source->path || !source->line)
        return arena_format(arena, "%*s0x%" PRIx64 "-0x%" PRIx64, indent, "", source->extent.start,
                            source->extent.end);
    const char *file = text_base_name(source->path);
    if (source->first_line == source->last_line)
        return arena_format(arena, "%*s%s:%u", indent, "", file, source->line);
    return arena_format(arena, "%*s%s:%u-%u", indent, "", file, source->first_line,
                        source->last_line);
}

static void set_texts(struct table *table, size_t row, const struct loop *loop,
                      const struct loop_source *source, const char *holder, bool incomplete)
{
    static const char *const remarks[] = {NULL, "irreducible", "incomplete",
                                          "irreducible, incomplete"};
    table_set_text(table, row, LOOPS_PLACE_TEXT,
                   describe_place(&table->arena, source, loop->depth));
    table_set_text(table, row, LOOPS_FUNCTION_TEXT,
                   source->inlined && source->function
                       ? arena_format(&table->arena, "%s in %s", source->function, holder)
                       : holder);
    table_set_text(table, row, LOOPS_MODULE_TEXT, table_text(table, row, LOOPS_MODULE));
    table_set_text(table, row, LOOPS_REMARK_TEXT, remarks[loop->irreducible + 2 * incomplete]);
}

static void add_row(struct loops_builder *builder, uint32_t which, uint32_t index,
                    const struct loop_source *source)
{
    const struct profile *profile = builder->listings.selection->profile;
    const struct listing *listing = builder->listings.all.items[which];
    const struct profile_function *holder = &profile->functions.items[listing->function];
    const struct loop *loop = &listing->nest.loops.items[index];
    bool incomplete = listing->graph.unresolved.count || listing->routine.partial;
    struct table *table = builder->table;
    uint32_t counted = builder->first_row.items[which] + index;
    if (counted >= aggregate_row_limit(builder->counts))
        counted = UNSAMPLED_ROW;
    size_t row = table_add_row(table, counted, aggregate_self(builder->counts, counted),
                               aggregate_total(builder->counts, counted));
    vector_push(&builder->holders, listing->function);
    table_set_text(table, row, LOOPS_FUNCTION, source->function);
    table_set_text(table, row, LOOPS_MODULE, profile->modules.items[listing->module].name);
    table_set_text(table, row, LOOPS_PATH, source->path);
    if (source->line) {
        table_set_integer(table, row, LOOPS_LINE, source->line);
        table_set_integer(table, row, LOOPS_FIRST_LINE, source->first_line);
        table_set_integer(table, row, LOOPS_LAST_LINE, source->last_line);
    }
    table_set_integer(table, row, LOOPS_DEPTH, loop->depth);
    table_set_address(table, row, LOOPS_START, source->extent.start);
    table_set_address(table, row, LOOPS_END, source->extent.end);
    table_set_address(table, row, LOOPS_HEADER,
                      listing->routine.instructions.items[loop->header].address);
    table_set_text(table, row, LOOPS_HOLDER, holder->name);
    table_set_flag(table, row, LOOPS_INLINED, source->inlined);
    table_set_integer(table, row, LOOPS_INSTRUCTIONS, source->instructions);
    table_set_flag(table, row, LOOPS_IRREDUCIBLE, loop->irreducible);
    table_set_flag(table, row, LOOPS_INCOMPLETE, incomplete);
    set_texts(table, row, loop, source, holder->label, incomplete);
}

static const string_vector *find_remarks(const struct remarks *remarks, struct table *table,
                                         size_t row, bool is_vectorised)
{
    const union cell *line = table_cell(table, row, LOOPS_LINE);
    const char *path = table_text(table, row, LOOPS_PATH);
    AUTO_VECTOR string_vector texts = {0};
    if (line && path)
        remarks_find(remarks, path, (uint32_t)line->integer, is_vectorised, &texts);
    return arena_strings(&table->arena, &texts);
}

/* These come after the spreads, since columns are only ever added on the right. */
static void add_work_columns(const struct loops_builder *builder, const struct remarks *remarks)
{
    struct table *table = builder->table;
    size_t first = table_add_columns(table, work_columns, COUNT_OF(work_columns));
    for (size_t row = 0; row < builder->works.count; row++) {
        const struct loop_work *work = &builder->works.items[row];
        const unsigned counts[] = {
            work->vector_bits, 0,          work->flops, work->loaded, work->stored, work->divisions,
            work->gathers,     work->calls};
        for (size_t i = 0; i < COUNT_OF(counts) && work->is_known; i++)
            if (i != WORK_SHARE && (work->is_sized || (i != WORK_LOADED && i != WORK_STORED)))
                table_set_integer(table, row, first + i, counts[i]);
        if (work->is_known)
            table_set_number(table, row, first + WORK_SHARE,
                             work->arithmetic ? (double)work->vector_arithmetic / work->arithmetic
                                              : work->vector_bits != 0);
        table_set_integer(table, row, first + WORK_GROUP, work->group + 1);
        table_set_text(table, row, first + WORK_VERSION, loop_version_name(work->version));
        table_set_text(table, row, LOOPS_VECTOR_TEXT, loop_work_label(work, &table->arena));
        if (remarks)
            table_set_texts(table, row, first + WORK_REMARKS,
                            find_remarks(remarks, table, row, work->version != VERSION_ONLY));
    }
}

static void warn_incomplete(struct listings *listings)
{
    const struct selection *selection = listings->selection;
    size_t count = 0;
    vector_each (listing, &listings->all) {
        AUTO_FREE char *caveat = loop_sources_caveat(*listing);
        if (caveat && ++count <= CAVEATS_MAX)
            warnings_add(selection->warnings, "%s: %s",
                         selection->profile->functions.items[(*listing)->function].label, caveat);
    }
    if (count > CAVEATS_MAX)
        warnings_add(selection->warnings, "the flow graphs of %zu more functions are incomplete",
                     count - CAVEATS_MAX);
}

static void fill_table(const struct selection *selection, const struct view_settings *settings,
                       const u32_vector *functions, struct table *table)
{
    struct loops_builder builder = {.table = table};
    struct listings *listings = &builder.listings;
    table_add_columns(table, columns, LOOPS_COLUMN_COUNT);
    listings_build(selection, selection->warnings, functions, listings);
    uint32_t rows = UNSAMPLED_ROW + 1;
    vector_each (listing, &listings->all) {
        vector_push(&builder.first_row, rows);
        rows += (*listing)->nest.loops.count;
    }
    builder.counts = aggregate_new(selection, rows_of_loops, &builder);
    aggregate_count_all(builder.counts);
    for (uint32_t which = 0; which < listings->all.count; which++) {
        const struct listing *listing = listings->all.items[which];
        AUTO_FREE struct loop_source *sources = loop_sources_find(listings, listing);
        AUTO_FREE struct work *each = listing->nest.loops.count ? listing_works(listing) : NULL;
        AUTO_FREE struct loop_work *works = loop_works_find(listing, sources, each);
        uint32_t first = (uint32_t)table_row_count(table);
        for (uint32_t loop = 0; loop < listing->nest.loops.count; loop++) {
            add_row(&builder, which, loop, &sources[loop]);
            works[loop].group += first;
            vector_push(&builder.works, works[loop]);
        }
    }
    if (aggregate_row_limit(builder.counts))
        view_add_spread_columns(builder.counts, settings, table);
    add_work_columns(&builder, settings->remarks);
    for (size_t row = 0; row < builder.holders.count; row++)
        table->keys.items[row] = builder.holders.items[row];
    warn_incomplete(listings);
    if (!listings->all.count && functions->count)
        table_note(table, "There is no machine code to find loops in.");
    else if (!table_row_count(table) && functions->count)
        table_note(table, "These functions have no loops.");
    aggregate_free(builder.counts);
    listings_free(listings);
    vector_free(&builder.first_row);
    vector_free(&builder.holders);
    vector_free(&builder.works);
}

struct heat {
    uint64_t self, total;
    uint32_t row;
};

static int compare_heat(const void *a, const void *b)
{
    const struct heat *left = a, *right = b;
    if (left->self != right->self)
        return COMPARE(right->self, left->self);
    return left->total != right->total ? COMPARE(right->total, left->total)
                                       : COMPARE(left->row, right->row);
}

/* -l looks at totals, which keeps nests whole; --top looks at self. Both keep the order. */
static void limit_rows(const struct selection *selection, const struct view_settings *settings,
                       struct table *table)
{
    AUTO_VECTOR VECTOR(struct heat) heats = {0};
    size_t event = selection->sort_event, listed = 0;
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        struct heat heat = {table_self(table, row)[event].weight,
                            table_total(table, row)[event].weight, row};
        if (!margin_has_samples(table, row) && coverage_limit(settings) > 0)
            continue;
        listed++;
        if (!settings->has_limit ||
            selection_percent(selection, event, heat.total) >= settings->limit)
            vector_push(&heats, heat);
    }
    if (!listed && table_row_count(table))
        table_note(table, "No sample fell in a loop.");
    vector_sort(&heats, compare_heat);
    AUTO_VECTOR u32_vector kept = {0};
    vector_each (heat, &heats)
        if (!settings->top || kept.count < settings->top)
            vector_push(&kept, heat->row);
    vector_sort(&kept, compare_u32);
    table_keep(table, kept.items, kept.count);
    table->rows_left_out = listed - kept.count;
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_VECTOR u32_vector functions = {0};
    coverage_choose(selection, settings, COVER_HOLDERS, &functions);
    fill_table(selection, settings, &functions, table);
    limit_rows(selection, settings, table);
    coverage_explain_none(selection->profile, settings, &functions, table);
}

static int64_t group_of(const struct table *table, size_t row)
{
    return table_cell(table, row, table_find_column(table, "source_loop"))->integer;
}

static bool is_innermost(const struct table *table, size_t row)
{
    return row + 1 == table_row_count(table) || table_cell(table, row + 1, LOOPS_DEPTH)->integer <=
                                                    table_cell(table, row, LOOPS_DEPTH)->integer;
}

/* The innermost loops of one source loop follow the first of them. */
static void print_grouped(const struct rendering *to, const struct table *table)
{
    AUTO_VECTOR u64_vector keys = {0};
    AUTO_VECTOR u32_vector rows = {0};
    AUTO_MAP struct map firsts = {0};
    uint32_t parents[LOOP_DEPTH_MAX + 1] = {0};
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        int64_t depth = table_cell(table, row, LOOPS_DEPTH)->integer;
        parents[depth] = row + 1;
        uint32_t first =
            is_innermost(table, row)
                ? map_intern(&firsts, (uint64_t)group_of(table, row), parents[depth - 1], row)
                : row;
        vector_push(&keys, map_pair(first, row));
    }
    vector_sort(&keys, compare_u64);
    vector_each (key, &keys)
        vector_push(&rows, (uint32_t)*key);
    render_text_rows(to, table, rows.items, rows.count);
}

static void print_remarks(const struct rendering *to, const struct table *table)
{
    AUTO_STRING_POOL struct string_pool lines = {0};
    size_t column = table_find_column(table, "remarks");
    for (size_t row = 0; row < table_row_count(table); row++) {
        vector_each (text, table_cell(table, row, column)->texts) {
            AUTO_FREE char *line =
                must_format("%s:%d: %s", text_base_name(table_text(table, row, LOOPS_PATH)),
                            (int)table_cell(table, row, LOOPS_LINE)->integer, *text);
            string_pool_add(&lines, line);
        }
    }
    fputc('\n', to->out);
    print_line(to, STYLE_HEADING,
               lines.strings.count ? "The compiler said:"
                                   : "The remarks say nothing of these loops.");
    vector_each (line, &lines.strings)
        print_line(to, STYLE_PLAIN, "%s", *line);
}

static void print(const struct rendering *to, const struct table *table)
{
    if (!table_row_count(table))
        return;
    print_grouped(to, table);
    if (to->settings->remarks)
        print_remarks(to, table);
    AUTO_MARGIN struct margin margin = {.to = to, .table = table};
    margin_end_line(&margin);
    margin_put(&margin, STYLE_FAINT,
               to->selection->profile->has_stacks
                   ? "Total adds inner loops and the functions called."
                   : "Total adds inner loops; record with -g to add callees.",
               0);
    margin_end_line(&margin);
}

const struct view view_loops = {"loops", build, print,
                                .traits = VIEW_LIMITS_ITSELF | VIEW_HAS_LINES, .pages = true};
