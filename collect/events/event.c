#include "collect/events/event.h"

#include <strings.h>

#include "collect/events/catalogue.h"
#include "collect/events/names.h"
#include "collect/events/pmu.h"
#include "collect/events/vendor.h"
#include "common/base/text.h"

/* The kernel's timer goes no faster. */
#define CLOCK_PERIOD_MIN 10000
#define MODIFIERS "ukpP"

struct parser {
    const struct perf_system *system;
    struct arena *text;
    pmu_vector pmus;
    bool listed;
};

static void parser_free(struct parser *parser)
{
    vector_free(&parser->pmus);
}

/* Software events, the usual case, never look at /sys. */
static const pmu_vector *pmus_of(struct parser *parser)
{
    if (!parser->listed)
        pmu_list(parser->system, parser->text, &parser->pmus);
    parser->listed = true;
    return &parser->pmus;
}

static void event_free(struct event *event)
{
    vector_each (code, &event->codes)
        vector_free(&code->cpus);
    vector_free(&event->codes);
}

void event_list_free(struct event_list *list)
{
    vector_each (event, list)
        event_free(event);
    vector_free(list);
    arena_free(&list->text);
}

struct event_code *event_code_for_cpu(const struct event *event, uint32_t cpu)
{
    vector_each (code, &event->codes) {
        if (!code->cpus.count)
            return code;
        vector_each (covered, &code->cpus)
            if (*covered == cpu)
                return code;
    }
    return NULL;
}

static void add_core_code(struct event *event, const struct pmu *pmu, struct event_code plain)
{
    struct event_code code = pmu_new_code(pmu);
    memcpy(code.config, plain.config, sizeof code.config);
    if (event_code_is_generic(&plain)) {
        code.type = plain.type;
        code.config[0] |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
    }
    vector_push(&event->codes, code);
}

/* On a hybrid CPU, a generic or raw event is opened on the PMU of each kind of core. */
static void add_code(struct parser *parser, struct event *event, struct event_code plain)
{
    size_t kinds = 0;
    if (event_code_is_generic(&plain) || plain.type == PERF_TYPE_RAW) {
        vector_each (pmu, pmus_of(parser))
            kinds += pmu->cpus != NULL;
    }
    if (kinds < 2) {
        vector_push(&event->codes, plain);
        return;
    }
    vector_each (pmu, &parser->pmus)
        if (pmu->cpus)
            add_core_code(event, pmu, plain);
}

static struct error *add_terms(struct event *event, const struct pmu *pmu, const char *terms)
{
    vector_push(&event->codes, pmu_new_code(pmu));
    uint64_t period = 0;
    TRY(pmu_apply_terms(pmu, terms, vector_last(&event->codes), &period));
    event->period = event->period ? event->period : period;
    return NULL;
}

/* PMU/TERMS/ */
static struct error *resolve_with_pmu(struct parser *parser, struct event *event, const char *name)
{
    const char *slash = strchr(name, '/'), *last = strrchr(name, '/');
    if (slash == last || last[1] || slash + 1 == last)
        return error_new("a PMU's event is written PMU/NAME/ or PMU/TERM=VALUE,.../");
    const char *wanted = arena_copy(parser->text, name, (size_t)(slash - name));
    const char *terms = arena_copy(parser->text, slash + 1, (size_t)(last - slash - 1));
    const struct generic_event *generic = event_generic_find(terms);
    AUTO_VECTOR string_vector names = {0};
    event->names_pmu = true;
    vector_each (pmu, pmus_of(parser)) {
        vector_push(&names, pmu->name);
        if (strcasecmp(pmu->name, wanted) != 0)
            continue;
        if (!generic || generic->type == PERF_TYPE_SOFTWARE ||
            pmu_find_event(pmu, terms, parser->text))
            return add_terms(event, pmu, terms);
        struct event_code plain = {generic->type, {generic->config}};
        if (pmu->cpus)
            add_core_code(event, pmu, plain);
        else
            vector_push(&event->codes, plain);
        return NULL;
    }
    const char *nearest = text_nearest(wanted, names.items, names.count);
    if (nearest)
        return error_new("this machine has no PMU '%s'; did you mean '%s'?", wanted, nearest);
    return error_new("this machine has no PMU '%s'; see tcollect --list-events", wanted);
}

/* A vendor's name means something for one kind of core only, so it is not spread over both. */
static void add_vendor_code(struct parser *parser, struct event *event,
                            const struct vendor_event *vendor)
{
    struct event_code code = {vendor->type};
    vector_each (pmu, pmus_of(parser))
        if (pmu->type == vendor->type && pmu->cpus && !code.cpus.count)
            code = pmu_new_code(pmu);
    code.config[0] = vendor->config;
    code.config[1] = vendor->config1;
    code.config[2] = vendor->config2;
    event->exclude_user |= vendor->exclude_user;
    event->exclude_kernel |= vendor->exclude_kernel;
    /* One modifier asked for each. */
    if (event->exclude_user && event->exclude_kernel)
        event->exclude_user = event->exclude_kernel = false;
    vector_push(&event->codes, code);
}

static struct error *resolve(struct parser *parser, struct event *event, const char *name)
{
    const struct generic_event *generic = event_generic_find(name);
    uint64_t config;
    if (generic) {
        add_code(parser, event, (struct event_code){generic->type, {generic->config}});
        return NULL;
    }
    if (strchr(name, '/'))
        return resolve_with_pmu(parser, event, name);
    if ((name[0] == 'r' || name[0] == 'R') && text_parse_hex(text_bytes(name + 1), &config)) {
        add_code(parser, event, (struct event_code){PERF_TYPE_RAW, {config}});
        return NULL;
    }
    vector_each (pmu, pmus_of(parser))
        if ((!event->codes.count || pmu->cpus) && pmu_find_event(pmu, name, parser->text))
            TRY(add_terms(event, pmu, name));
    if (event->codes.count)
        return NULL;

    struct vendor_event vendor;
    if (pmu_find_tracepoint(parser->system, name, &config))
        vector_push(&event->codes, (struct event_code){PERF_TYPE_TRACEPOINT, {config}});
    else if (vendor_find_event(name, &vendor))
        add_vendor_code(parser, event, &vendor);
    else
        return events_explain_unknown(parser->system, name);
    return NULL;
}

/* Takes ":uk" or, after a PMU's closing slash, "uk" off the end of `name`. */
static void take_modifiers(struct event *event, char *name)
{
    bool user = false, kernel = false;
    for (;;) {
        char *start = name + strlen(name);
        while (start > name && strchr(MODIFIERS, start[-1]))
            start--;
        if (start == name || !*start || (start[-1] != ':' && start[-1] != '/'))
            break;
        for (const char *letter = start; *letter; letter++) {
            user |= *letter == 'u';
            kernel |= *letter == 'k';
            event->least_precision += *letter == 'p';
        }
        start[start[-1] == ':' ? -1 : 0] = 0;
    }
    event->exclude_user = kernel && !user;
    event->exclude_kernel = user && !kernel;
}

static struct error *settle_rate(struct event *event, uint32_t frequency)
{
    const struct event_code *first = &event->codes.items[0];
    bool is_software = first->type == PERF_TYPE_SOFTWARE;
    uint64_t config = first->config[0];
    event->is_time =
        is_software && (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
    event->only_in_kernel = is_software && (config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                            config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                            config == PERF_COUNT_SW_CGROUP_SWITCHES);
    if (event->is_time && event->period && event->period < CLOCK_PERIOD_MIN)
        return error_usage("a clock's period is in nanoseconds, and at least %d", CLOCK_PERIOD_MIN);
    if (first->type == PERF_TYPE_TRACEPOINT && !event->period)
        event->period = 1;
    if (event->period)
        return NULL;
    event->frequency = frequency;
    if (event->is_time) {
        event->period = MAX_OF(1000000000 / frequency, CLOCK_PERIOD_MIN);
        event->frequency = MIN_OF(frequency, 1000000000 / CLOCK_PERIOD_MIN);
    }
    return NULL;
}

static struct error *parse_event(struct parser *parser, const char *typed, uint32_t frequency,
                                 struct event *event)
{
    AUTO_FREE char *name = must_strdup(typed);
    char *at = strrchr(name, '@');
    if (at) {
        /* Modifiers may also follow the period. */
        char *modifiers = strchrnul(at, ':');
        struct bytes digits = {(const uint8_t *)at + 1, (size_t)(modifiers - at - 1)};
        if (!text_parse_decimal(digits, &event->period) || !event->period ||
            event->period > INT64_MAX)
            return error_usage("the period after @ is a whole number of events, from 1");
        memmove(at, modifiers, strlen(modifiers) + 1);
    }
    event->name = arena_string(parser->text, name);
    take_modifiers(event, name);
    if (event->least_precision > EVENT_PRECISION_MAX)
        return error_usage("the highest precision is :ppp");
    const struct generic_event *generic = event_generic_find(name);
    if (generic && !strcasecmp(name, generic->name))
        event->name = arena_format(parser->text, "%s%s", generic->name, event->name + strlen(name));
    TRY(resolve(parser, event, name));
    vector_each (code, &event->codes)
        code->precision = event_code_is_hardware(code) ? EVENT_PRECISION_MAX : 0;
    return settle_rate(event, frequency);
}

/* Names are the columns of every report, so they have to differ. */
static struct error *drop_repeat(struct event_list *list)
{
    struct event *last = vector_last(list);
    for (const struct event *earlier = list->items; earlier < last; earlier++) {
        if (strcmp(earlier->name, last->name) != 0)
            continue;
        if (earlier->period != last->period)
            return error_usage("%s is given twice, with different periods", last->name);
        event_free(last);
        list->count--;
        break;
    }
    return NULL;
}

struct error *event_list_parse(struct event_list *list, const struct perf_system *system,
                               const string_vector *names, uint32_t frequency)
{
    CLEANUP(parser_free) struct parser parser = {system, &list->text};
    for (size_t i = 0; i < MAX_OF(names->count, 1); i++) {
        const char *name = names->count ? names->items[i] : "cpu-clock";
        TRY(error_wrap(parse_event(&parser, name, frequency, vector_add(list)), "cannot sample %s",
                       name));
        TRY(drop_repeat(list));
    }
    return NULL;
}
