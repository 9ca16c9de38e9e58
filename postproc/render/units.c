#include "postproc/render/units.h"

#include "postproc/render/numbers.h"

const struct unit *unit_of(const struct profile_event *event)
{
    static const struct unit units[] = {
        [EVENT_UNIT_COUNT] = {"events", "count", "", "events", "events", NULL, 1, 0},
        [EVENT_UNIT_NANOSECONDS] = {"nanoseconds", "nanoseconds", " (ns)", "seconds", "s",
                                    "Seconds", 1e9, 3, .is_time = true},
        [EVENT_UNIT_BYTES] = {"bytes", "bytes", " (bytes)", "MiB", "MiB", "MiB", 1 << 20, 3},
    };
    return &units[event->unit];
}

void unit_append_value(struct buffer *out, const struct unit *unit, uint64_t weight, int decimals)
{
    if (unit->scale == 1)
        number_append_unsigned(out, weight);
    else
        number_append_fixed(out, unit_value(unit, (double)weight), (unsigned)decimals);
}

void unit_append_amount(struct buffer *out, const struct unit *unit, uint64_t weight)
{
    if (unit->scale == 1)
        number_append_unsigned(out, weight);
    else
        buffer_printf(out, "%.*f", unit->decimals, unit_value(unit, (double)weight));
    buffer_printf(out, " %s", unit->symbol);
}

void unit_append_duration(struct buffer *out, double seconds)
{
    double shown = seconds >= 1 ? seconds : seconds >= 1e-3 ? seconds * 1e3 : seconds * 1e6;
    buffer_printf(out, "%.*f %s", shown < 10, shown,
                  seconds >= 1      ? "s"
                  : seconds >= 1e-3 ? "ms"
                                    : "us");
}
