#include "gensyms/dwarf/dwarf.h"

#include "common/base/parallel.h"
#include "gensyms/dwarf/companion.h"
#include "gensyms/dwarf/flatten.h"
#include "gensyms/dwarf/lines.h"
#include "gensyms/dwarf/merge.h"
#include "gensyms/dwarf/ranges.h"
#include "gensyms/dwarf/tree.h"

/* The work on one unit. */
struct task {
    struct debug_unit *unit;
    span_vector wanted;
    struct debug_result *result;
    struct error *damage, *dwo_problem;
};

/* Problems of one kind are told once, with their number. */
struct tally {
    size_t count;
    struct error *first;
};

struct reading {
    const struct debug_request *request;
    struct debug_part alt;
    struct debug_file *file;
    struct debug_functions functions;
    VECTOR(struct task) tasks; /* one for each unit */
    span_vector touched;
    struct tally damage, missing_dwo;
};

static void reading_free(struct reading *reading)
{
    vector_each (task, &reading->tasks)
        vector_free(&task->wanted);
    vector_free(&reading->tasks);
    vector_free(&reading->touched);
    vector_free(&reading->functions.spans);
    error_discard(reading->damage.first);
    error_discard(reading->missing_dwo.first);
    if (reading->file)
        debug_file_close(reading->file);
    debug_part_close(&reading->alt);
}

static void tally_add(struct tally *tally, struct error *error)
{
    if (error && !tally->count++)
        tally->first = error;
    else
        error_discard(error);
}

static struct error *in_unit(const struct debug_unit *unit, struct error *error)
{
    const char *name = unit->name ? unit->name : unit->dwo_name;
    return name ? error_wrap(error, "the unit of %s", name)
                : error_wrap(error, "the unit at byte %zu of .debug_info", unit->offset);
}

bool debug_info_present(const struct elf_object *elf)
{
    return debug_has_units(elf);
}

/* For a unit that does not say where it is: where its lines are, and perhaps its functions. */
static struct error *infer_ranges(struct debug_unit *unit, bool walk, uint32_t rank,
                                  span_vector *claims)
{
    CLEANUP(debug_lines_free) struct debug_lines lines = {0};
    CLEANUP(debug_tree_free) struct debug_tree tree = {0};
    span_vector everything = {&(struct span){0, UINT64_MAX}, 1, 1};
    TRY(debug_lines_read(unit, &everything, &lines));
    if (walk)
        TRY(debug_tree_read(unit, &everything, &tree));
    vector_each (span, &lines.spans)
        spans_add(claims, span->start, span->end, rank);
    vector_each (span, &tree.spans)
        spans_add(claims, span->start, span->end, rank);
    return NULL;
}

/*
 * Gives each address to one unit, from the units' own entries: .debug_aranges is often missing or
 * partial. Where several claim it, as with a C++ inline function, the linker kept the first's code.
 */
static void claim_addresses(struct reading *reading, span_vector *claims)
{
    struct debug_file *file = reading->file;
    uint64_t budget = file->sections.bytes[DEBUG_RANGES].size + (uint64_t)file->units.count +
                      file->sections.bytes[DEBUG_RNGLISTS].size;
    vector_resize(&reading->tasks, file->units.count);
    for (size_t i = 0; i < file->units.count; i++) {
        struct debug_unit *unit = reading->tasks.items[i].unit = &file->units.items[i];
        uint32_t rank = file->units.count - 1 - i;
        struct debug_entry root;
        struct error *error = NULL;
        if (debug_entry_at((struct debug_ref){unit, unit->root}, &root) &&
            debug_has_ranges(root.abbrev))
            error = debug_ranges_read(unit, &root, rank, &budget, claims);
        else if (!unit->partial)
            error = infer_ranges(unit, reading->request->add_functions, rank, claims);
        tally_add(&reading->damage, in_unit(unit, error));
    }
    spans_flatten(claims);
}

static struct task *task_of(struct reading *reading, const struct span *claim)
{
    return &reading->tasks.items[reading->tasks.count - 1 - claim->rank];
}

/* Before its subprograms are known, the only whole that an address belongs to is its unit. */
static void touch_whole_units(struct reading *reading, const span_vector *claims)
{
    AUTO_FREE bool *hit = must_calloc(reading->tasks.count + 1, sizeof *hit);
    vector_each (claim, claims)
        hit[claim->rank] |= spans_overlap(&reading->touched, claim->start, claim->end);
    vector_each (claim, claims)
        if (hit[claim->rank])
            spans_add(&reading->touched, claim->start, claim->end, 0);
    spans_flatten(&reading->touched);
}

static void plan(struct reading *reading)
{
    const struct debug_request *request = reading->request;
    span_vector *touched = &reading->touched;
    AUTO_VECTOR span_vector claims = {0};
    claim_addresses(reading, &claims);
    if (request->full)
        spans_add(touched, 0, UINT64_MAX, 0);
    else
        debug_functions_touched(&reading->functions, request->addresses, request->address_count,
                                touched);
    if (request->add_functions)
        touch_whole_units(reading, &claims);
    vector_each (claim, &claims)
        for (size_t i = spans_seek(touched, claim->start);
             i < touched->count && touched->items[i].start < claim->end; i++)
            spans_add(&task_of(reading, claim)->wanted,
                      MAX_OF(claim->start, touched->items[i].start),
                      MIN_OF(claim->end, touched->items[i].end), 0);

    size_t kept = 0;
    vector_each (task, &reading->tasks)
        if (task->wanted.count)
            reading->tasks.items[kept++] = *task;
    reading->tasks.count = kept;
}

static void run_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct reading *reading = context;
    struct task *task = &reading->tasks.items[index];
    AUTO_DEBUG_PART struct debug_part dwo = {0};
    struct debug_unit *split = NULL;
    if (task->unit->dwo_name)
        task->dwo_problem = debug_open_dwo(reading->request, task->unit, &dwo, &split);
    task->result = must_calloc(1, sizeof *task->result);
    task->damage =
        debug_flatten_unit(split ? split : task->unit, &task->wanted, &reading->functions,
                           reading->request->add_functions, task->result);
}

/* In the order of the units, so that a layer is the same however many threads made it. */
static void merge_results(struct reading *reading, struct syms_builder *builder)
{
    CLEANUP(debug_merger_free) struct debug_merger merger = {builder, &reading->functions};
    size_t lines = 0, scopes = 0;
    vector_each (task, &reading->tasks) {
        lines += task->result->rows.lines.count;
        scopes += task->result->rows.scopes.count;
        debug_merge_symbols(&merger, task->result);
    }
    vector_reserve(&builder->lines, lines);
    vector_reserve(&builder->scopes, scopes);
    vector_each (task, &reading->tasks) {
        debug_merge_unit(&merger, task->result);
        debug_result_free(task->result);
        tally_add(&reading->damage, task->damage);
        tally_add(&reading->missing_dwo, task->dwo_problem);
    }
}

static void record_coverage(const struct reading *reading, struct syms_builder *builder)
{
    if (reading->request->full) {
        builder->header.covers_all |= SYMS_DETAIL_LINES;
        return;
    }
    vector_each (span, &reading->touched)
        vector_push(&builder->covers,
                    (struct syms_cover_row){span->start + reading->request->placement.bias,
                                            MIN_OF(span->end - span->start, UINT32_MAX),
                                            SYMS_DETAIL_LINES});
}

static void warn_of_problems(const struct reading *reading, struct syms_builder *builder)
{
    const char *path = reading->request->elf->path;
    const struct tally *damage = &reading->damage, *dwo = &reading->missing_dwo;
    if (damage->count)
        syms_builder_warn(builder,
                          "%s: the DWARF of %zu unit%s is damaged, so some lines and inlines are "
                          "missing: %s",
                          path, damage->count, damage->count == 1 ? "" : "s",
                          damage->first->message);
    if (!dwo->count)
        return;
    AUTO_ARENA struct arena arena = {0};
    const char *package = debug_find_package(reading->request, builder->header.module.path, &arena);
    const char *hint = package ? arena_format(&arena,
                                              "%s cannot stand in, as .dwp files are not "
                                              "read; ",
                                              package)
                               : "";
    syms_builder_warn(builder,
                      "%s: inlines are missing for %zu unit%s with split DWARF: %s; %sname the "
                      "directory of the .dwo files with -S",
                      path, dwo->count, dwo->count == 1 ? "" : "s", dwo->first->message, hint);
}

static struct error *open_files(struct reading *reading, unsigned workers,
                                struct syms_builder *builder)
{
    const struct debug_request *request = reading->request;
    AUTO(error) struct error *no_alt = debug_open_alt(request, workers, &reading->alt);
    struct debug_loading how = {false, &request->placement, workers};
    TRY(debug_file_open(request->elf, &how, reading->alt.file, &reading->file));
    struct debug_file *file = reading->file;
    if (!file->units.count)
        return file->damage ? TAKE(file->damage) : error_new("it has no compilation units");
    reading->damage = (struct tally){file->damaged_units, TAKE(file->damage)};
    file->lacks_alt = no_alt != NULL;
    if (no_alt)
        syms_builder_warn(builder,
                          "%s: some inlined functions have no name without the file that dwz "
                          "shares: %s; name its directory with -S",
                          request->elf->path, no_alt->message);
    return NULL;
}

struct error *debug_info_read(const struct debug_request *request, struct syms_builder *builder)
{
    if (!request->full && !request->address_count)
        return NULL;
    CLEANUP(reading_free) struct reading reading = {.request = request};
    unsigned workers = request->workers ? request->workers : parallel_workers();
    TRY(error_wrap(open_files(&reading, workers, builder), "the DWARF of %s cannot be read",
                   request->elf->path));
    debug_functions_index(builder, request->placement.bias, &reading.functions);
    plan(&reading);
    parallel_for(reading.tasks.count, workers, run_task, &reading);
    vector_each (task, &reading.tasks)
        task->damage = in_unit(task->unit, task->damage);
    /* The sections outweigh everything else, and the results no longer point into them. */
    debug_file_close(TAKE(reading.file));
    merge_results(&reading, builder);
    record_coverage(&reading, builder);
    warn_of_problems(&reading, builder);
    return NULL;
}
