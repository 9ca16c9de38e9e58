#include "postproc/select/cpu_time.h"

#include <math.h>

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "postproc/profile/advice.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/ranges.h"

#define GAP_WARNED 0.05
/* Starting and ending any program leaves a gap of this many periods, or seconds. */
#define USUAL_PERIODS 4
#define USUAL_SECONDS 0.01
/* A cause is named when it explains this share of the gap. */
#define CAUSE_NAMED 0.2
/* A thread has a counter on each CPU, and each keeps up to a period when it ends. */
#define CPUS_VISITED 4
#define SAMPLES_FOR_A_THREAD 20
#define RATE_ADVISED_MAX 10000

/* In the order in which they may claim the gap. */
enum cause {
    CAUSE_LOST,
    CAUSE_CHILDREN,
    CAUSE_UNFOLLOWED,
    CAUSE_UNREAD,
    CAUSE_KERNEL,
    CAUSE_THROTTLED,
    CAUSE_OUTSIDE,
    CAUSE_SHORT,
    CAUSE_UNKNOWN,
    CAUSES,
};

/* One run, in seconds. */
struct books {
    const struct profile_run *run;
    const struct trc_event *event;
    bool by_ptrace;
    double used, sampled, period, causes[CAUSES];
};

static double number_of(const struct profile_run *run, const char *key)
{
    uint64_t number;
    return facts_number(facts_of_run(run, key), &number) ? (double)number : 0;
}

static double losses_of(const struct profile_run *run, enum trc_loss_kind kind, uint32_t event)
{
    double count = 0;
    vector_each (loss, &run->losses)
        count += loss->kind == kind && loss->event == event ? (double)loss->count : 0;
    return count;
}

/* The run's index of the event that samples its CPU time, or PROFILE_NONE. */
static uint32_t clock_of(const struct profile_run *run)
{
    uint32_t found = PROFILE_NONE;
    for (uint32_t i = (uint32_t)run->facts.event_count; i-- > 0;)
        if (run->facts.events[i].kind == EVENT_KIND_CPU &&
            (found == PROFILE_NONE || !run->facts.events[i].flags ||
             run->facts.events[found].flags & (TRC_EVENT_NO_USER | TRC_EVENT_NO_KERNEL)))
            found = i;
    return found;
}

/* For each run. The caller frees it. */
static double *sum_sampled(const struct profile *profile)
{
    double *sums = must_calloc(profile->runs.count, sizeof *sums);
    AUTO_FREE uint32_t *events = must_calloc(profile->runs.count, sizeof *events);
    for (size_t i = 0; i < profile->runs.count; i++) {
        uint32_t clock = clock_of(&profile->runs.items[i]);
        events[i] = clock == PROFILE_NONE ? clock : profile->runs.items[i].events[clock];
    }
    vector_each (group, &profile->groups) {
        uint32_t run = profile_process_of(profile, group->owner.thread)->run;
        sums[run] += group->owner.event == events[run] ? (double)group->total.weight / 1e9 : 0;
    }
    for (size_t i = 0; !profile->is_named && i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        uint32_t run = profile_process_of(profile, sample->owner.thread)->run;
        sums[run] += sample->owner.event == events[run] ? (double)sample->tally.weight / 1e9 : 0;
    }
    return sums;
}

static void share_out_gap(struct books *books, uint32_t clock, bool damaged)
{
    const struct profile_run *run = books->run;
    bool knows_followed = run->finished && run->running[clock];
    double outside = knows_followed ? books->used - (double)run->running[clock] / 1e9 : 0;
    double children = number_of(run, FACT_CPU_CHILDREN) / 1e9;
    double unfollowed = number_of(run, FACT_CPU_UNFOLLOWED) / 1e9;
    if (facts_of_run(run, FACT_UNFOLLOWED))
        unfollowed = fmax(unfollowed, outside - children);
    else if (facts_of_run(run, FACT_CHILDREN))
        children = knows_followed ? fmax(children, outside) : children;
    bool user_only = books->event->flags & TRC_EVENT_NO_KERNEL && !books->by_ptrace;
    double cpus = books->by_ptrace ? 3 : MIN_OF(run->facts.cpu_count, CPUS_VISITED);
    const double claims[CAUSES] = {
        [CAUSE_LOST] = losses_of(run, TRC_LOSS_SAMPLES, clock) * books->period,
        [CAUSE_CHILDREN] = children,
        [CAUSE_UNFOLLOWED] = unfollowed,
        [CAUSE_UNREAD] = damaged || facts_of_run(run, FACT_INCOMPLETE) ? INFINITY : 0,
        [CAUSE_KERNEL] = user_only ? number_of(run, FACT_CPU_SYSTEM) / 1e9 : 0,
        [CAUSE_THROTTLED] = losses_of(run, TRC_LOSS_THROTTLED, clock) ? INFINITY : 0,
        [CAUSE_OUTSIDE] = outside - children - unfollowed,
        [CAUSE_SHORT] = number_of(run, FACT_THREADS) * books->period * cpus,
        [CAUSE_UNKNOWN] = INFINITY,
    };
    double left = books->used - books->sampled;
    for (size_t i = 0; i < CAUSES; i++) {
        books->causes[i] = fmax(0, fmin(claims[i], left));
        left -= books->causes[i];
    }
}

/* False when the run cannot say. With --time, only its number of samples is known. */
static bool open_books(const struct profile *profile, struct books *books)
{
    const struct profile_run *run = books->run;
    uint32_t clock = clock_of(run);
    if (clock == PROFILE_NONE || !facts_of_run(run, FACT_CPU) ||
        run->facts.events[clock].flags & TRC_EVENT_NO_USER ||
        (profile->window.is_set && run->facts.event_count > 1))
        return false;
    books->event = &run->facts.events[clock];
    books->by_ptrace = text_equal(run->facts.source, "ptrace");
    books->period = books->event->period ? (double)books->event->period / 1e9
                                         : 1.0 / MAX_OF(books->event->frequency, 1);
    if (profile->window.is_set)
        books->sampled = (double)run->samples * books->period;
    bool damaged = false;
    vector_each (text, &profile->damage)
        damaged |= text_starts_with(*text, run->file);
    share_out_gap(books, clock, damaged);
    return true;
}

static void advise_on_short_threads(struct buffer *text, const struct books *books)
{
    double threads = fmax(1, number_of(books->run, FACT_THREADS));
    double wanted = fmin(SAMPLES_FOR_A_THREAD * threads / books->used, RATE_ADVISED_MAX);
    buffer_printf(text, "in threads and processes that ended between samples (%.0f ran); ",
                  threads);
    if (wanted * books->period < 1.5) {
        buffer_append_text(text, "only fewer threads that run for longer would show it");
    } else if (!books->event->frequency) {
        buffer_printf(text, "record again with a period of %.0f after the @", 1e9 / wanted);
    } else {
        AUTO_FREE char *options = must_format(
            "%s-F %.0f", books->by_ptrace ? "--backend perf " : "", ceil(wanted / 100) * 100);
        buffer_append_text(text, books->by_ptrace ? "where perf events are permitted, " : "");
        advice_append_again(text, books->run, options);
    }
}

static void describe_cause(struct buffer *text, enum cause cause, const struct books *books)
{
    static const char *const fixed[CAUSES] = {
        [CAUSE_LOST] = "in the samples that were lost",
        [CAUSE_UNREAD] = "in the part of the trace that was dropped or cannot be read",
        [CAUSE_THROTTLED] = "while the kernel throttled the event",
        [CAUSE_OUTSIDE] = "in tasks as they started or ended, or in set-ID programs, where the "
                          "kernel gives no samples; root sees it by recording the whole machine",
        [CAUSE_UNKNOWN] = "while no sample could be taken, as when a hypervisor holds the CPU or "
                          "interrupts are off; record again on a quieter machine",
    };
    if (fixed[cause]) {
        buffer_append_text(text, fixed[cause]);
    } else if (cause == CAUSE_CHILDREN) {
        buffer_append_text(text, "in children that were started before the recording; ");
        const char *head = facts_of_run(books->run, FACT_INVOCATION);
        if (head && strstr(head, " --children"))
            buffer_append_text(text, "record again as a user who may sample them");
        else
            advice_append_again(text, books->run, "--children");
    } else if (cause == CAUSE_UNFOLLOWED) {
        const char *names = facts_of_run(books->run, FACT_UNFOLLOWED);
        buffer_printf(text,
                      "in set-ID or unreadable programs (%s), which the kernel does not let "
                      "samples follow; run a plain copy, or record the whole machine as root",
                      names ? names : "unnamed");
    } else if (cause == CAUSE_KERNEL) {
        buffer_printf(text, "in the kernel; %s",
                      strstr(books->event->name, ":u")
                          ? "record again without :u"
                          : "record as root, or with kernel.perf_event_paranoid at 1 or less");
    } else {
        advise_on_short_threads(text, books);
    }
}

/* `worst` has, for each cause, the run that shows it most. */
static void warn_of_gap(struct warnings *warnings, const struct books *sum,
                        const struct books worst[CAUSES])
{
    double gap = sum->used - sum->sampled, causes[CAUSES];
    /* Lost samples have a warning of their own. */
    if (gap <= GAP_WARNED * sum->used || gap - sum->causes[CAUSE_LOST] <= sum->period)
        return;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.2f of %.2f s of CPU time (%.0f%%) was not sampled", gap, sum->used,
                  100 * gap / sum->used);
    memcpy(causes, sum->causes, sizeof causes);
    for (bool first = true;; first = false) {
        enum cause most = 0;
        for (enum cause i = 0; i < CAUSES; i++)
            most = causes[i] > causes[most] ? i : most;
        if (!worst[most].run || (!first && causes[most] < CAUSE_NAMED * gap))
            break;
        buffer_printf(&text, first ? ". %.2f s passed " : "another %.2f s of CPU time passed ",
                      causes[most]);
        describe_cause(&text, most, &worst[most]);
        /* One warning for each, so that a command ends its line. */
        warnings_add(warnings, "%s", buffer_text(&text));
        text.size = 0;
        causes[most] = 0;
    }
}

void cpu_time_account(struct selection *selection)
{
    const struct profile *profile =
        selection->profile->original ? selection->profile->original : selection->profile;
    AUTO_FREE double *sampled = sum_sampled(profile);
    struct cpu_time *cpu = &selection->cpu;
    struct books sum = {0}, worst[CAUSES] = {0};
    *cpu = (struct cpu_time){.used = profile->window.is_set ? NAN : 0, .sampled = NAN};
    for (size_t i = 0; i < profile->runs.count; i++) {
        const struct profile_run *run = &profile->runs.items[i];
        if (run->facts.rank >= 0 && !ranges_hold(&selection->query.filters.ranks, run->facts.rank))
            continue;
        struct books books = {run, .used = number_of(run, FACT_CPU) / 1e9, .sampled = sampled[i]};
        cpu->used += facts_of_run(run, FACT_CPU) ? books.used : NAN;
        if (clock_of(run) != PROFILE_NONE)
            cpu->sampled = fmax(cpu->sampled, 0) + sampled[i];
        if (!open_books(profile, &books))
            continue;
        sum.used += books.used;
        sum.sampled += fmin(books.sampled, books.used);
        sum.period += fmax(USUAL_PERIODS * books.period, USUAL_SECONDS);
        for (size_t cause = 0; cause < CAUSES; cause++) {
            sum.causes[cause] += books.causes[cause];
            if (books.causes[cause] > worst[cause].causes[cause])
                worst[cause] = books;
        }
    }
    cpu->usual_gap = sum.period;
    warn_of_gap(selection->warnings, &sum, worst);
}
