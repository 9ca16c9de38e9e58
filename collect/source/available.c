#include "collect/source/available.h"

#include <errno.h>
#include <unistd.h>

#include "collect/events/catalogue.h"
#include "collect/options/options.h"
#include "common/base/report.h"

static bool can_sample(const struct perf_system *system, const struct perf_plan *plan,
                       const char *name)
{
    CLEANUP(event_list_free) struct event_list list = {0};
    if (error_discard(
            event_list_parse(&list, system, &(string_vector){&name, 1}, DEFAULT_FREQUENCY)))
        return false;
    struct event *event = &list.items[0];
    if (event->only_in_kernel && !(plan->features & PERF_HAS_KERNEL))
        return false;
    vector_each (code, &event->codes) {
        code->precision = 0;
        int cpu = code->cpus.count ? (int)code->cpus.items[0] : -1;
        AUTO_CLOSE int fd = perf_plan_open_sampling(system, plan, event, code, 0, cpu, false);
        if (fd < 0)
            return false;
    }
    return true;
}

static void keep_what_works(struct catalogue *catalogue, const struct perf_system *system,
                            const struct perf_plan *plan)
{
    size_t kept = 0;
    bool counters_work = can_sample(system, plan, "cycles");
    for (size_t i = 0; i < catalogue->names.count; i++) {
        const char *name = catalogue->names.items[i], *kind = catalogue->kinds.items[i];
        /* Many vendors' names need a unit mask, so they cannot be tried as they stand. */
        if (strcmp(kind, "vendor") ? !can_sample(system, plan, name) : !counters_work)
            continue;
        catalogue->names.items[kept] = name;
        catalogue->kinds.items[kept++] = kind;
    }
    catalogue->names.count = catalogue->kinds.count = kept;
}

void events_list(const struct perf_system *system, FILE *out)
{
    struct perf_plan plan = {0};
    int errnum = perf_plan_probe(&plan, system);
    if (errnum) {
        AUTO(error) struct error *why = perf_system_explain(system, errnum, PERF_SCOPE_USER);
        report_warning("only the ptrace back end works here: %s", why->message);
        fprintf(out, "%-40s %s\n", "cpu-clock", "ptrace");
        return;
    }
    CLEANUP(catalogue_free) struct catalogue catalogue = {0};
    catalogue_fill(&catalogue, system);
    keep_what_works(&catalogue, system, &plan);
    for (size_t i = 0; i < catalogue.names.count; i++)
        fprintf(out, "%-40s %s\n", catalogue.names.items[i], catalogue.kinds.items[i]);
}

static const char *reason_for(const struct event *event, int errnum, bool counters_work)
{
    if (event_code_is_hardware(&event->codes.items[0]) && !counters_work)
        return "this machine has no hardware counters that can sample, as is usual in a virtual "
               "machine";
    if (event->least_precision && (errnum == EOPNOTSUPP || errnum == EINVAL))
        return "the hardware cannot sample it that precisely; leave out :p";
    switch (errnum) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return "this machine does not have that event";
    case EOPNOTSUPP:
        return "the hardware can count it, but not sample it";
    case EINVAL:
        return "the kernel rejects its code, its modifiers or its period";
    case EBUSY:
        return "another program has the counters to itself";
    default:
        return strerror(errnum);
    }
}

struct error *events_explain_refusal(const struct perf_system *system, const struct perf_plan *plan,
                                     const struct event *event, int errnum)
{
    if (errnum == EACCES || errnum == EPERM) {
        AUTO(error) struct error *why = perf_system_explain(system, errnum, PERF_SCOPE_KERNEL);
        return error_new("cannot sample %s: %s", event->name, why->message);
    }
    struct perf_plan plain = {.features = plan->features};
    CLEANUP(catalogue_free) struct catalogue catalogue = {0};
    catalogue_fill(&catalogue, system);
    keep_what_works(&catalogue, system, &plain);
    AUTO_BUFFER struct buffer text = {0};
    bool counters_work = can_sample(system, &plain, "cycles");
    buffer_printf(&text, "cannot sample %s: %s", event->name,
                  reason_for(event, errnum, counters_work));
    bool lacks_counters = !counters_work && event_code_is_hardware(&event->codes.items[0]);
    if (lacks_counters || !catalogue_suggest(&catalogue, event->name, &text))
        buffer_printf(&text, "; %ssee tcollect --list-events",
                      lacks_counters ? "use cpu-clock, or " : "");
    return error_new("%s", buffer_text(&text));
}
