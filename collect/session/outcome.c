#include "collect/session/outcome.h"

#include <inttypes.h>
#include <poll.h>

#include "collect/session/account.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/trc/fact_keys.h"

enum {
    /* The helpers that a command has just told to end get this long to do so. */
    GRACE_STEPS = 10,
    GRACE_STEP_MS = 5,
};

static void warn_of_survivors(struct ledger *ledger, struct trace_output *output, bool attached)
{
    for (int step = 0; step < GRACE_STEPS && ledger_count_running(ledger, NULL); step++)
        poll(NULL, 0, GRACE_STEP_MS);
    AUTO_BUFFER struct buffer names = {0};
    size_t count = ledger_count_running(ledger, &names);
    if (!count)
        return;
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_OUTLIVED, "%zu", count);
    trace_output_warn(output,
                      "%zu %s (%s) outlived %s, and the rest of %s time is not recorded; with "
                      "--children the recording goes on until every child has ended",
                      count, count == 1 ? "process" : "processes", buffer_text(&names),
                      attached ? "those that were attached" : "the command",
                      count == 1 ? "its" : "their");
}

/* An event runs whenever a thread that has it does. */
static uint64_t time_followed(const struct trc_run *run, const struct trc_end *end)
{
    for (size_t i = 0; i < run->event_count; i++)
        if (run->events[i].kind == EVENT_KIND_CPU)
            return end->running[i];
    return 0;
}

void outcome_state_interval(const struct trc_run *run, const struct trc_end *end,
                            struct ledger *ledger, struct trace_output *output)
{
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_ENDING, ENDING_ROTATION);
    ledger_end_interval(ledger, time_followed(run, end));
}

void outcome_state(const struct outcome *outcome, struct ledger *ledger,
                   struct trace_output *output)
{
    const struct options *options = outcome->options;
    bool full = trace_output_totals(output)->full, attached = options->pids.count;
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_ENDING, "%s",
                      full                 ? ENDING_SIZE
                      : outcome->has_ended ? ENDING_EXIT
                      : outcome->timed_out ? ENDING_DURATION
                                           : ENDING_REQUEST);
    if (outcome->command->ended)
        account_state_status(output, TRC_FACT_OF_RUN, outcome->command->wait_status);
    ledger_finish(ledger, time_followed(outcome->run, outcome->end));
    if (outcome->has_ended && !full && !options->children && !options->whole_machine &&
        !(attached && outcome->command->ended))
        warn_of_survivors(ledger, output, attached);
}

void outcome_print(const struct trace_output *output, const char *path)
{
    const struct trace_totals *totals = trace_output_totals(output);
    const uint64_t *losses = totals->losses;
    AUTO_BUFFER struct buffer line = {0};
    buffer_printf(&line, "%" PRIu64 " sample%s, %" PRIu64 " lost, ", totals->samples,
                  totals->samples == 1 ? "" : "s", losses[TRC_LOSS_SAMPLES]);
    if (losses[TRC_LOSS_THROTTLED])
        buffer_printf(&line, "throttled %" PRIu64 " times, ", losses[TRC_LOSS_THROTTLED]);
    if (losses[TRC_LOSS_RECORDS])
        buffer_printf(&line, "%" PRIu64 " mapping and process records lost, ",
                      losses[TRC_LOSS_RECORDS]);
    text_append_size(&line, totals->bytes);
    report_note("%s written to %s", buffer_text(&line),
                strcmp(path, "-") ? path : "standard output");
}
