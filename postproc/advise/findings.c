#include "postproc/advise/findings.h"

#include "common/base/text.h"
#include "postproc/profile/short_names.h"

#define SAMPLES_MIN 20

double findings_percent(const struct findings *findings, struct tally stake)
{
    return selection_percent(findings->selection, findings->event, stake.weight);
}

bool findings_matter(const struct findings *findings, struct tally stake, double least)
{
    return stake.samples >= SAMPLES_MIN && findings_percent(findings, stake) >= least;
}

struct finding finding_at(const struct findings *findings, const char *word, struct tally stake,
                          uint32_t function)
{
    struct finding finding = {word, findings->event, stake, findings_percent(findings, stake),
                              function};
    if (function != PROFILE_NONE) {
        finding.name = findings->selection->profile->functions.items[function].name;
        finding.path = findings->selection->profile->functions.items[function].path;
    }
    return finding;
}

const char *findings_text(const struct findings *findings, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    return *text ? string_pool_intern(findings->selection->texts, text) : "";
}

const char *finding_place(const struct findings *findings, const struct finding *finding)
{
    const struct profile *profile = findings->selection->profile;
    const struct profile_function *function =
        finding->function == PROFILE_NONE ? NULL : &profile->functions.items[finding->function];
    AUTO_BUFFER struct buffer text = {0};
    if (function && function->name == finding->name)
        buffer_append_text(&text, function->label);
    else if (finding->name && profile->naming.short_labels)
        short_name_append(&text, finding->name);
    else if (finding->name)
        buffer_append_text(&text, finding->name);
    if (finding->path && finding->line)
        buffer_printf(&text, " (%s:%u)", text_base_name(finding->path), finding->line);
    return findings_text(findings, "%s", buffer_text(&text));
}

static uint32_t choose_event(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const char *name = profile->events.items[selection->sort_event].name;
    uint32_t event = profile_event_of_kind(profile, EVENT_KIND_CPU);
    if (text_starts_with(name, "cycles") || text_starts_with(name, "cpu-cycles"))
        return selection->sort_event;
    for (uint32_t i = 0; event == PROFILE_NONE && i < profile->events.count; i++)
        if (text_starts_with(profile->events.items[i].name, "cycles"))
            event = i;
    return event;
}

static int compare_stakes(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = COMPARE(b->stake.weight, a->stake.weight);
    order = order ? order : strcmp(a->word, b->word);
    return order ? order : COMPARE(map_pair(a->function, a->line), map_pair(b->function, b->line));
}

struct findings findings_of(const struct selection *selection, const struct view_settings *settings)
{
    static finder *const finders[] = {find_in_code, find_in_stacks, find_imbalance};
    struct findings findings = {selection, settings, choose_event(selection)};
    for (size_t i = 0; findings.event != PROFILE_NONE && i < COUNT_OF(finders); i++)
        finders[i](&findings);
    vector_sort(&findings.all, compare_stakes);
    return findings;
}
