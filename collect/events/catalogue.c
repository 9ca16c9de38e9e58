#include "collect/events/catalogue.h"

#include "collect/events/names.h"
#include "collect/events/pmu.h"
#include "collect/events/vendor.h"
#include "common/base/text.h"

enum {
    SUGGESTIONS_MAX = 3,
    WORD_MIN = 4,
};

void catalogue_free(struct catalogue *catalogue)
{
    vector_free(&catalogue->names);
    vector_free(&catalogue->kinds);
    arena_free(&catalogue->text);
}

static void label_new_names(struct catalogue *catalogue, const char *kind)
{
    while (catalogue->kinds.count < catalogue->names.count)
        vector_push(&catalogue->kinds, kind);
}

void catalogue_fill(struct catalogue *catalogue, const struct perf_system *system)
{
    for (const struct generic_event *event = GENERIC_EVENTS; event->name; event++) {
        vector_push(&catalogue->names, event->name);
        label_new_names(catalogue, event->type == PERF_TYPE_SOFTWARE   ? "software"
                                   : event->type == PERF_TYPE_HARDWARE ? "hardware"
                                                                       : "cache");
    }
    AUTO_VECTOR pmu_vector pmus = {0};
    pmu_list(system, &catalogue->text, &pmus);
    vector_each (pmu, &pmus) {
        AUTO_VECTOR string_vector names = {0};
        pmu_list_events(pmu, &catalogue->text, &names);
        vector_each (name, &names)
            vector_push(&catalogue->names,
                        arena_format(&catalogue->text, "%s/%s/", pmu->name, *name));
    }
    label_new_names(catalogue, "PMU");
    vendor_list_events(&catalogue->text, &catalogue->names);
    label_new_names(catalogue, "vendor");
}

static bool shares_a_word(const char *typed, const char *candidate)
{
    for (size_t length; *(typed += strspn(typed, "-_:/")); typed += length) {
        length = strcspn(typed, "-_:/");
        AUTO_FREE char *word = must_strndup(typed, length);
        if (length >= WORD_MIN && strcasestr(candidate, word))
            return true;
    }
    return false;
}

bool catalogue_suggest(const struct catalogue *catalogue, const char *typed, struct buffer *out)
{
    const string_vector *names = &catalogue->names;
    const char *chosen[SUGGESTIONS_MAX] = {text_nearest(typed, names->items, names->count)};
    bool is_slip = chosen[0];
    size_t count = is_slip;
    vector_each (name, names)
        if (!is_slip && count < SUGGESTIONS_MAX && shares_a_word(typed, *name))
            chosen[count++] = *name;
    for (size_t i = 0; i < count; i++) {
        const char *joint = i + 1 == count ? " or " : ", ";
        buffer_printf(out, "%s%s%s", i ? joint : "; did you mean ", chosen[i],
                      i + 1 == count ? "?" : "");
    }
    return count;
}

struct error *events_explain_unknown(const struct perf_system *system, const char *name)
{
    CLEANUP(catalogue_free) struct catalogue catalogue = {0};
    AUTO_BUFFER struct buffer text = {0};
    catalogue_fill(&catalogue, system);
    buffer_append_text(&text, "there is no such event");
    if (!catalogue_suggest(&catalogue, name, &text))
        buffer_printf(&text, "%s; see tcollect --list-events",
                      vendor_is_available() ? "" : " (vendors' names need libpfm4)");
    return error_new("%s", buffer_text(&text));
}
