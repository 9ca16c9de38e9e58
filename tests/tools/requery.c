/*
 * Usage: requery TRACE
 *
 * Prints the seconds that it takes to load a trace and make its functions view, and then to make
 * the view again for what ran under the second hottest function.
 */
#include <time.h>

#include "common/base/report.h"
#include "postproc/load/load.h"
#include "postproc/options.h"
#include "postproc/outputs.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Sets *second to the label of the view's second row. */
static struct error *ask(const struct profile *profile, struct query query, const char **second)
{
    const struct view *view = NULL;
    TRY(view_find("functions", &view));
    AUTO_WARNINGS struct warnings warnings = {0};
    AUTO(selection) struct selection *selection = NULL;
    TRY(selection_make(profile, &query, &warnings, &selection));
    AUTO_TABLE struct table table = table_for(profile);
    struct view_settings settings = options_default().settings;
    view_run(view, selection, &settings, &table);
    if (table_row_count(&table) > 1)
        *second = profile->functions.items[table.keys.items[1]].label;
    return NULL;
}

static struct error *run(const char *path)
{
    const char *name = "main";
    double start = now();
    AUTO_WARNINGS struct warnings warnings = {0};
    AUTO(profile) struct profile *profile = NULL;
    TRY(profile_load(&(struct profile_request){&(string_vector){&path, 1}}, &warnings, &profile));
    TRY(ask(profile, (struct query){0}, &name));
    double loaded = now();
    TRY(ask(profile, (struct query){.filters.functions = {&name, 1}}, &name));
    printf("load %f\nquery %f\n", loaded - start, now() - loaded);
    return NULL;
}

int main(int argc, char **argv)
{
    struct error *error = argc == 2 ? run(argv[1]) : error_new("usage: requery TRACE");
    if (!error)
        return 0;
    report_error(error);
    return 1;
}
