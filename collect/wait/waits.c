#include "collect/wait/waits.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "collect/track/proc_status.h"
#include "collect/wait/polling.h"
#include "collect/wait/switches.h"
#include "common/base/report.h"

#define IDLE_TICK (5 * WAIT_TICK)
/* One tick's looks may take this long. */
#define LOOKING_MAX (WAIT_TICK / 4)
#define SETTLE_INTERVAL (800 * WAIT_TICK)
/* With more threads than this, their long waits are written less often. */
#define THREADS_A_SETTLING 250
#define FILES_KEPT_FOR (100 * WAIT_TICK)
/* A thread that has waited for longer than this is no reason to stay busy. */
#define HOLDER_SOUGHT_FOR (2000 * WAIT_TICK)
#define OWNER_KNOWN_FOR (3 * WAIT_TICK / 2)
/* Running time is ahead of its samples by chance, up to this many periods. */
#define UNSAMPLED_BY_CHANCE 8
#define FIRST_STACK_SIZE 8192
#define FIRST_COPY_COST 10000

static uint32_t find_event(const struct trc_run *run, enum event_kind kind)
{
    uint32_t event = 0;
    while (event + 1 < run->event_count && run->events[event].kind != kind)
        event++;
    return event;
}

struct waits *waits_new(struct waits_config config)
{
    const struct trc_run *run = config.run;
    struct waits *waits = must_calloc(1, sizeof *waits);
    *waits =
        (struct waits){config, find_event(run, EVENT_KIND_CPU), find_event(run, EVENT_KIND_WAIT),
                       .copy_cost = FIRST_COPY_COST, .seed = (unsigned)run->start_time};
    waits->period = run->events[waits->wait_event].period;
    if (run->clock != TRC_CLOCK_MONOTONIC)
        waits->clock_lead = run->start_time * 1000 - monotonic_ns();
    kernel_frames_prepare(&waits->kernel);
    waits->python = python_reader_new(config.python);
    /* A tick must not be put off until the timer that ends a sleep. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    return waits;
}

static void remove_waiter(struct waits *waits, struct waiter *waiter)
{
    uint32_t at = map_get(&waits->by_tid, waiter->tid, 0);
    waits->all.items[at] = waits->all.items[--waits->all.count];
    waits->due.items[at] = waits->due.items[--waits->due.count];
    *map_at(&waits->by_tid, waits->all.items[at]->tid, 0) = at;
    map_remove(&waits->by_tid, waiter->tid, 0);
    waiter_close_files(waits, waiter);
    waiter_forget_wait(waiter);
    for (size_t i = 0; i < WAIT_CLASSES; i++)
        sighting_clear(&waiter->last[i]);
    buffer_free(&waiter->glimpse.stack);
    vector_free(&waiter->glimpse.chain);
    free((void *)waiter->glimpse.python.frames);
    free(waiter);
}

void waits_free(struct waits *waits)
{
    if (!waits)
        return;
    while (waits->all.count)
        remove_waiter(waits, *vector_last(&waits->all));
    vector_free(&waits->all);
    vector_free(&waits->due);
    vector_free(&waits->contenders);
    vector_free(&waits->glimpsed);
    map_free(&waits->by_tid);
    causes_free(&waits->causes);
    kernel_frames_free(&waits->kernel);
    map_watch_free(&waits->maps);
    python_reader_free(waits->python);
    free(waits);
}

static struct waiter *make_due(struct waits *waits, uint32_t tid)
{
    uint32_t at = map_get(&waits->by_tid, tid, 0);
    if (at == MAP_NONE)
        return NULL;
    waits->due.items[at] = 0;
    return waits->all.items[at];
}

static void begin(struct waits *waits, struct waiter *waiter, enum waiter_state state,
                  uint64_t time)
{
    make_due(waits, waiter->tid);
    waiter->state = state;
    waiter->since = waiter->began = time;
    if (!waits->config.has_switches && waits->counting)
        polling_begin(waits, waiter, time, state == WAITER_PREEMPTED);
}

static void add_waiter(struct waits *waits, uint32_t pid, uint32_t tid, enum waiter_state state,
                       uint64_t time)
{
    if (!pid || pid == (uint32_t)getpid() || waits_find(waits, tid))
        return;
    struct waiter *waiter = must_calloc(1, sizeof *waiter);
    *waiter =
        (struct waiter){pid, tid, .stack_size = FIRST_STACK_SIZE, .call_fd = -1, .schedule_fd = -1};
    *map_at(&waits->by_tid, tid, 0) = (uint32_t)waits->all.count;
    vector_push(&waits->all, waiter);
    vector_push(&waits->due, 0);
    begin(waits, waiter, state, time);
}

void waits_add_process(struct waits *waits, uint32_t pid)
{
    AUTO_VECTOR u32_vector tids = {0};
    proc_list_threads(pid, &tids);
    vector_each (tid, &tids)
        add_waiter(waits, pid, *tid, WAITER_UNKNOWN, waits_now(waits));
}

static struct error *settle(struct waits *waits, struct waiter *waiter, uint64_t time, bool last)
{
    TRY((waits->config.has_switches ? switches_settle : polling_settle)(waits, waiter, time, last));
    int64_t by_chance = last ? 0 : UNSAMPLED_BY_CHANCE * (int64_t)waits->period;
    struct wait_pool ran = {(uint64_t)MAX_OF(waiter->unsampled - by_chance, 0)};
    waiter->unsampled -= (int64_t)ran.time;
    TRY(waiter_write_unseen(waits, waiter, TRC_UNSEEN_RUNNING, time, &ran));
    if (last || waiter->preempted.time > (uint64_t)by_chance)
        TRY(waiter_write_unseen(waits, waiter, TRC_UNSEEN_PREEMPTED, time, &waiter->preempted));
    return NULL;
}

static struct error *end_waiter(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    struct error *failure = waits->counting ? settle(waits, waiter, time, true) : NULL;
    remove_waiter(waits, waiter);
    return failure;
}

/* One of those that wait for a mutex of this thread's, or NULL. */
static const struct waiter *find_contender(const struct waits *waits, const struct waiter *owner,
                                           uint64_t time, size_t *next)
{
    while (*next < waits->contenders.count) {
        const struct waiter *waiter = waits_find(waits, waits->contenders.items[(*next)++]);
        if (waiter && waiter->owner == owner->tid && waiter->pid == owner->pid &&
            time + OWNER_KNOWN_FOR - waiter->owner_at < 2 * OWNER_KNOWN_FOR)
            return waiter;
    }
    return NULL;
}

/* A thread is preempted in the code where it runs, so its next sample takes that time. */
static struct error *add_sample(struct waits *waits, struct waiter *waiter,
                                const struct record *record)
{
    if (waits->config.has_switches)
        TRY(switches_saw_running(waits, waiter, record->time));
    waiter->unsampled -= (int64_t)record->sample.period;
    waiter->turns -= waiter->turns && waits->config.reads_mappings;
    size_t next = 0;
    const struct waiter *contender = find_contender(waits, waiter, record->time, &next);
    if (!contender && waiter->preempted.time < waits->period)
        return NULL;
    CLEANUP(sighting_clear)
    struct sighting here = {tracker_hold_stack(waits->config.tracker, record),
                            {TRC_REASON_PREEMPTED}};
    for (; contender; contender = find_contender(waits, waiter, record->time, &next))
        TRY(waiter_write_holding(waits, waiter, here.stack, contender, record->time));
    return waiter->preempted.time < waits->period
               ? NULL
               : waiter_write(waits, waiter, &here, record->time, &waiter->preempted);
}

static struct error *add_exec(struct waits *waits, const struct record *record)
{
    for (size_t i = waits->all.count; i-- > 0;)
        if (waits->all.items[i]->pid == record->pid)
            TRY(end_waiter(waits, waits->all.items[i], record->time));
    map_watch_forget(&waits->maps, (pid_t)record->pid);
    add_waiter(waits, record->pid, record->tid, WAITER_RUNNING, record->time);
    return NULL;
}

struct error *waits_add(struct waits *waits, const struct record *record)
{
    struct waiter *waiter = make_due(waits, record->tid);
    if (record->type == RECORD_SWITCH && waiter && waits->counting)
        return switches_add(waits, waiter, record);
    if (record->type == RECORD_SAMPLE && waiter && waits->counting &&
        record->event == waits->cpu_event)
        return add_sample(waits, waiter, record);
    if (record->type == RECORD_COMM && record->comm.cause != COMM_RENAME &&
        record->pid == record->tid && (record->comm.cause == COMM_EXEC || !waiter))
        return add_exec(waits, record);
    if (record->type == RECORD_FORK)
        add_waiter(waits, record->pid, record->tid, WAITER_PREEMPTED, record->time);
    if (record->type != RECORD_EXIT || !waiter)
        return NULL;
    if (record->pid == record->tid)
        map_watch_forget(&waits->maps, (pid_t)record->pid);
    return end_waiter(waits, waiter, record->time);
}

static struct error *settle_when_due(struct waits *waits, uint64_t time)
{
    if (time < waits->settle_at)
        return NULL;
    waits->settle_at = time + SETTLE_INTERVAL * (1 + waits->all.count / THREADS_A_SETTLING);
    vector_each (waiter, &waits->all)
        TRY(settle(waits, *waiter, time, false));
    return NULL;
}

struct error *waits_advance(struct waits *waits, uint64_t time)
{
    if (!waits->counting || !waits->config.has_switches)
        return NULL;
    size_t kept = 0;
    vector_each (tid, &waits->glimpsed) {
        struct waiter *waiter = waits_find(waits, *tid);
        if (waiter)
            switches_advance(waits, waiter, time);
        if (waiter && waiter->glimpse.until)
            waits->glimpsed.items[kept++] = *tid;
    }
    waits->glimpsed.count = kept;
    return settle_when_due(waits, time);
}

/* An owner that is blocked itself gives no samples, so its own wait says where it has the mutex. */
static struct error *look_at_mutex(struct waits *waits, struct waiter *waiter, uint64_t now)
{
    if (waiter->owner_at + WAIT_TICK / 2 < now) {
        waiter->owner = cause_owner(&waiter->sighting.cause, waiter->tid);
        waiter->owner_at = now;
    }
    const struct waiter *owner = waits_find(waits, waiter->owner);
    if (!owner || owner == waiter || owner->pid != waiter->pid)
        return NULL;
    vector_push(&waits->contenders, waiter->tid);
    return owner->sighting.stack
               ? waiter_write_holding(waits, owner, owner->sighting.stack, waiter, now)
               : NULL;
}

static bool seeks_holder(const struct waiter *waiter, uint64_t now)
{
    return waiter->sighting.cause.is_mutex && now - waiter->began < HOLDER_SOUGHT_FOR;
}

/* Unless a record of the thread comes first. */
static uint64_t next_look(const struct waits *waits, const struct waiter *waiter, uint64_t now)
{
    if (seeks_holder(waiter, now))
        return 0;
    uint64_t at = !waits->config.has_switches        ? waiter->look_at
                  : switches_is_at_rest(waiter, now) ? UINT64_MAX
                                                     : 0;
    return waiter->used_files_at ? MIN_OF(at, waiter->used_files_at + FILES_KEPT_FOR) : at;
}

/* Each tick goes on from where the last one ran out of time. */
static struct error *look(struct waits *waits, uint64_t now)
{
    size_t count = waits->all.count, at = waits->first_looked_at;
    waits->contenders.count = 0;
    for (size_t i = 0; i < count; i++, at++) {
        at = at < count ? at : 0;
        if (now < waits->due.items[at])
            continue;
        struct waiter *waiter = waits->all.items[at];
        bool looked = seeks_holder(waiter, now);
        if (looked)
            TRY(look_at_mutex(waits, waiter, now));
        if (!waits->config.has_switches) {
            TRY(polling_look(waits, waiter, now, &looked));
        } else if (switches_look(waits, waiter, now)) {
            looked = true;
            if (waiter->glimpse.until)
                vector_push(&waits->glimpsed, waiter->tid);
        }
        if (waiter->used_files_at && waiter->used_files_at + FILES_KEPT_FOR < now) {
            waiter_close_files(waits, waiter);
            waiter->used_files_at = 0;
        }
        waits->due.items[at] = next_look(waits, waiter, now);
        if (looked && waits_now(waits) - now > MAX_OF(LOOKING_MAX, 24 * waits->copy_cost)) {
            waits->first_looked_at = at + 1;
            waits->lively_until = MAX_OF(waits->lively_until, now + WAIT_TICK);
            break;
        }
    }
    return waits->config.has_switches ? NULL : settle_when_due(waits, now);
}

struct error *waits_tend(struct waits *waits, uint64_t *timeout)
{
    uint64_t now = waits_now(waits);
    if (!waits->counting)
        return NULL;
    if (now >= waits->tick_at) {
        TRY(look(waits, now));
        uint64_t tick = now < waits->lively_until ? WAIT_TICK : IDLE_TICK;
        /* Uneven, so that ticks cannot keep step with the program. */
        now = waits_now(waits);
        waits->tick_at = now + tick / 2 + (uint64_t)rand_r(&waits->seed) % 1024 * tick / 1024;
    }
    *timeout = MIN_OF(*timeout, waits->tick_at - now);
    return NULL;
}

struct error *waits_set_counting(struct waits *waits, bool on)
{
    uint64_t time = waits_now(waits);
    if (on == waits->counting)
        return NULL;
    waits->counting = on;
    waits->settle_at = time + SETTLE_INTERVAL;
    vector_each (waiter, &waits->all) {
        if (on)
            begin(waits, *waiter, WAITER_UNKNOWN, time);
        else
            TRY(settle(waits, *waiter, time, true));
    }
    return NULL;
}
