#include "gensyms/dwarf/dwarf.h"

#include "common/base/parallel.h"
#include "gensyms/dwarf/claims.h"
#include "gensyms/dwarf/companion.h"
#include "gensyms/dwarf/flatten.h"
#include "gensyms/dwarf/merge.h"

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
    struct debug_packages packages;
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
    debug_packages_free(&reading->packages);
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

static void note_damage(void *context, const struct debug_unit *unit, struct error *error)
{
    struct reading *reading = context;
    tally_add(&reading->damage, in_unit(unit, error));
}

static struct task *task_of(struct reading *reading, const struct span *claim)
{
    return &reading->tasks.items[debug_claim_unit(reading->file, claim)];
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
    vector_each (unit, &reading->file->units)
        vector_push(&reading->tasks, (struct task){unit});
    debug_claims_read(
        &(struct debug_claiming){reading->file, request->add_functions, note_damage, reading},
        &claims);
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
        task->dwo_problem =
            debug_open_dwo(reading->request, &reading->packages, task->unit, &dwo, &split);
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
    const struct error *package = reading->packages.problem;
    if (dwo->count)
        syms_builder_warn(builder,
                          "%s: inlines are missing for %zu unit%s with split DWARF: %s%s%s; name "
                          "the directory of the .dwo or .dwp files with -S",
                          path, dwo->count, dwo->count == 1 ? "" : "s", dwo->first->message,
                          package ? "; " : "", package ? package->message : "");
}

static void open_packages(struct reading *reading, const char *module_path, unsigned workers)
{
    AUTO_VECTOR u64_vector ids = {0};
    vector_each (task, &reading->tasks)
        if (task->unit->dwo_name)
            vector_push(&ids, task->unit->dwo_id);
    if (ids.count)
        debug_open_packages(reading->request, module_path, &ids, workers, &reading->packages);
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
    open_packages(&reading, builder->header.module.path, workers);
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
