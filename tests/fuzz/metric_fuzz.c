#include "common/base/text.h"
#include "postproc/select/metrics.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct tally tallies[PROFILE_EVENTS_MAX] = {{100, 3000}, {100, 7}};
    AUTO(profile) struct profile *profile = profile_new();
    AUTO_FREE char *typed = must_strndup(size ? (const char *)data : "", size);
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector events = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct metric metric;
    vector_push(&profile->events, (struct profile_event){"cycles:u"});
    vector_push(&profile->events, (struct profile_event){"page-faults"});
    error_free(metric_parse(typed, NULL, &arena, &metric, &events));
    if (!error_discard(metric_parse(typed, profile, &arena, &metric, NULL)))
        metric_append(&text, metric_value(&metric, tallies));
    return 0;
}
