#include "collect/events/pmu.h"

#include <strings.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

static const char *const CONFIG_NAMES[EVENT_CONFIGS] = {"config", "config1", "config2", "config3"};

static const char *read_line(struct arena *arena, const char *directory, const char *folder,
                             const char *name)
{
    AUTO_FREE char *path = must_format("%s/%s%s", directory, folder, name);
    AUTO_FREE char *line = input_first_line(path);
    return arena_string(arena, line);
}

static void list_folder(const char *directory, const char *folder, struct arena *arena,
                        string_vector *paths)
{
    AUTO_FREE char *path = must_format("%s/%s", directory, folder);
    error_discard(input_list_directory(path, "", arena, paths));
}

void pmu_list(const struct perf_system *system, struct arena *arena, pmu_vector *pmus)
{
    AUTO_VECTOR string_vector paths = {0};
    list_folder(system->root, "sys/bus/event_source/devices", arena, &paths);
    vector_each (path, &paths) {
        const char *type = read_line(arena, *path, "", "type");
        const char *cpus = read_line(arena, *path, "", "cpus");
        uint64_t number;
        if (type && text_parse_decimal(text_bytes(type), &number) && number <= UINT32_MAX)
            vector_push(pmus, (struct pmu){text_base_name(*path), *path, (uint32_t)number,
                                           cpus && *cpus ? cpus : NULL});
    }
}

void pmu_list_events(const struct pmu *pmu, struct arena *arena, string_vector *names)
{
    AUTO_VECTOR string_vector paths = {0};
    list_folder(pmu->directory, "events", arena, &paths);
    /* NAME.scale and NAME.unit describe an event. */
    vector_each (path, &paths)
        if (!strchr(text_base_name(*path), '.'))
            vector_push(names, text_base_name(*path));
}

const char *pmu_find_event(const struct pmu *pmu, const char *name, struct arena *arena)
{
    AUTO_VECTOR string_vector names = {0};
    pmu_list_events(pmu, arena, &names);
    vector_each (known, &names)
        if (!strcasecmp(*known, name))
            return *known;
    return NULL;
}

struct event_code pmu_new_code(const struct pmu *pmu)
{
    struct event_code code = {.type = pmu->type};
    if (pmu->cpus && !perf_system_parse_list(pmu->cpus, &code.cpus))
        code.cpus.count = 0;
    return code;
}

static bool parse_value(const char *text, uint64_t *value)
{
    return strncasecmp(text, "0x", 2) ? text_parse_decimal(text_bytes(text), value)
                                      : text_parse_hex(text_bytes(text), value);
}

/* A format such as "config:0-7,32-35" spreads the value over those bits, lowest first. */
static bool deposit(const char *format, uint64_t value, struct event_code *code)
{
    const char *colon = strchrnul(format, ':');
    AUTO_VECTOR u32_vector bits = {0};
    uint64_t *config = NULL;
    for (size_t i = 0; i < EVENT_CONFIGS; i++)
        if (strlen(CONFIG_NAMES[i]) == (size_t)(colon - format) &&
            text_starts_with(format, CONFIG_NAMES[i]))
            config = &code->config[i];
    if (!config || !*colon || !perf_system_parse_list(colon + 1, &bits))
        return false;
    vector_each (bit, &bits) {
        if (*bit >= 64)
            return false;
        *config = (*config & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
        value >>= 1;
    }
    return !value;
}

static struct error *unknown_term(const struct pmu *pmu, const char *name, struct arena *arena)
{
    AUTO_VECTOR string_vector names = {0};
    list_folder(pmu->directory, "format", arena, &names);
    vector_each (path, &names)
        *path = text_base_name(*path);
    pmu_list_events(pmu, arena, &names);
    const char *nearest = text_nearest(name, names.items, names.count);
    if (nearest)
        return error_new("%s has no event or term '%s'; did you mean '%s'?", pmu->name, name,
                         nearest);
    return error_new("%s has no event or term '%s'", pmu->name, name);
}

static struct error *apply_term(const struct pmu *pmu, const char *term, struct arena *arena,
                                struct event_code *code, uint64_t *period)
{
    const char *equals = strchrnul(term, '=');
    const char *name = arena_copy(arena, term, (size_t)(equals - term));
    uint64_t value = 1;
    /* An event's own terms may leave a value to the user. */
    if (!strcmp(equals, "=?"))
        return NULL;
    if (*equals && !parse_value(equals + 1, &value))
        return error_new("'%s' is not a number", equals + 1);
    if (*equals && !strcmp(name, "period")) {
        *period = value;
        return NULL;
    }
    for (size_t i = 0; i < EVENT_CONFIGS; i++) {
        if (!strcmp(name, CONFIG_NAMES[i])) {
            code->config[i] = value;
            return NULL;
        }
    }
    const char *format = read_line(arena, pmu->directory, "format/", name);
    if (!format)
        return unknown_term(pmu, name, arena);
    if (!deposit(format, value, code))
        return error_new("%s does not fit in %s's %s", term, pmu->name, format);
    return NULL;
}

struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms, struct event_code *code,
                              uint64_t *period)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector typed = {0};
    AUTO_VECTOR string_vector expanded = {0};
    text_split(terms, ',', &arena, &typed);
    vector_each (term, &typed) {
        const char *event = pmu_find_event(pmu, *term, &arena);
        const char *meaning = event ? read_line(&arena, pmu->directory, "events/", event) : NULL;
        text_split(meaning ? meaning : *term, ',', &arena, &expanded);
    }
    vector_each (term, &expanded)
        TRY(apply_term(pmu, *term, &arena, code, period));
    return NULL;
}

bool pmu_find_tracepoint(const struct perf_system *system, const char *name, uint64_t *id)
{
    static const char *const mounts[] = {"tracing", "debug/tracing"};
    const char *colon = strchr(name, ':');
    for (size_t i = 0; colon && i < COUNT_OF(mounts); i++) {
        AUTO_FREE char *path = must_format("%s/sys/kernel/%s/events/%.*s/%s/id", system->root,
                                           mounts[i], (int)(colon - name), name, colon + 1);
        AUTO_FREE char *line = input_first_line(path);
        if (line && text_parse_decimal(text_bytes(line), id))
            return true;
    }
    return false;
}
