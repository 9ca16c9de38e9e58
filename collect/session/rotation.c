#include "collect/session/rotation.h"

#include "collect/session/keeper.h"
#include "collect/session/outcome.h"
#include "collect/session/run_facts.h"
#include "collect/session/session_state.h"
#include "collect/session/trace_name.h"
#include "common/base/report.h"

/* For a source that has nothing to deliver, and does not say so. */
#define LATEST_DELIVERY UINT64_C(500000000)

void rotation_subtract(const struct rotation *rotation, struct trc_end *end)
{
    for (size_t i = 0; i < TRC_EVENTS_MAX; i++) {
        end->enabled[i] -= MIN_OF(end->enabled[i], rotation->counted.enabled[i]);
        end->running[i] -= MIN_OF(end->running[i], rotation->counted.running[i]);
    }
}

static void close_counts(struct session *session, uint64_t now)
{
    struct rotation *rotation = &session->rotation;
    struct trc_end total = {.time = now / 1000};
    if (rotation->read_end)
        rotation->read_end(rotation->source, &total);
    rotation->end = total;
    rotation_subtract(rotation, &rotation->end);
    rotation->counted = total;
    outcome_state_interval(&session->run, &rotation->end, session->ledger, session->output);
    rotation->next = run_facts_continue(&session->run, total.time);
    rotation->close_by = now + LATEST_DELIVERY;
    uint64_t interval = session->options->rotate_ns;
    rotation->due = now >= rotation->due && now < rotation->due + interval / 2
                        ? rotation->due + interval
                        : now + interval;
}

void rotation_hand_over(struct session *session)
{
    int keeper = session->rotation.keeper;
    if (keeper >= 0 && !keeper_hand_over(keeper, session->options, session->path))
        report_warning("%s gets no snapshot, since gensyms is far behind", session->path);
}

struct error *rotation_advance(struct session *session, uint64_t time)
{
    struct rotation *rotation = &session->rotation;
    if (!rotation->close_by || time / 1000 < rotation->end.time)
        return NULL;
    rotation->close_by = 0;
    if (session->heap)
        TRY(heap_finish(session->heap, rotation->end.time * 1000, false));
    TRY(tracker_finish(session->tracker));
    TRY(trace_output_end(session->output, &rotation->end));
    if (!session->options->quiet)
        outcome_print(session->output, session->path);
    AUTO_FREE char *next = NULL;
    TRY(trace_name_choose(session->options, &rotation->next, &next));
    session->run = rotation->next;
    TRY(trace_output_reopen(session->output, next, &session->run));
    rotation_hand_over(session);
    free(session->path);
    session->path = TAKE(next);
    tracker_start_again(session->tracker);
    return NULL;
}

static bool is_too_large(const struct session *session)
{
    uint64_t limit = session->options->folder_limit;
    return limit && trace_output_totals(session->output)->bytes >= limit / KEEPER_TRACES_IN_LIMIT;
}

struct error *rotation_tend(struct session *session, uint64_t *timeout)
{
    struct rotation *rotation = &session->rotation;
    if (!rotation->due)
        return NULL;
    uint64_t now = monotonic_ns();
    if (rotation->close_by && now >= rotation->close_by)
        TRY(rotation_advance(session, UINT64_MAX));
    /* A last interval of a few moments would only be clutter. */
    bool is_ending = session->stop_at && session->stop_at < now + session->options->rotate_ns / 20;
    if (!rotation->close_by && !is_ending && (now >= rotation->due || is_too_large(session)))
        close_counts(session, now);
    uint64_t next = rotation->close_by ? rotation->close_by : rotation->due;
    if (next > now)
        *timeout = MIN_OF(*timeout, next - now);
    return NULL;
}
