#include "collect/wait/switches.h"

#define RESTLESS_FOR (2000 * WAIT_TICK)
#define LIVELY_FOR (100 * WAIT_TICK)
/* The record of a shorter wait may come only after it is over. */
#define SHORT_WAIT (3 * WAIT_TICK)
/* What is pooled for longer than this has no wait like it to go to. */
#define POOL_MAX (50 * WAIT_TICK)
#define FIRST_CLASS_END UINT64_C(50000)

/* The first class is of the waits that are mostly over before a glimpse is. */
static unsigned class_of(const struct waits *waits, uint64_t length)
{
    unsigned class = length >= 2 * waits->copy_cost;
    for (uint64_t end = 4 * FIRST_CLASS_END; class && class < WAIT_CLASSES && length >= end;
         end *= 4)
        class ++;
    return class;
}

static struct error *write_pool(struct waits *waits, struct waiter *waiter, unsigned class,
                                uint64_t time)
{
    struct wait_pool *pool = &waiter->unseen[class];
    if (waiter->last[class].stack)
        return waiter_write(waits, waiter, &waiter->last[class], time, pool);
    return waiter_write_unseen(waits, waiter, class > 1 ? TRC_UNSEEN_MISSED : TRC_UNSEEN_BRIEF,
                               time, pool);
}

static struct error *write_present(struct waits *waits, struct waiter *waiter, uint64_t time,
                                   struct wait_pool pool)
{
    return waiter->sighting.stack
               ? waiter_write(waits, waiter, &waiter->sighting, time, &pool)
               : waiter_write_unseen(waits, waiter, TRC_UNSEEN_MISSED, time, &pool);
}

static struct error *end_wait(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    struct wait_pool wait = {time - waiter->since, 1, time - waiter->began};
    unsigned class = class_of(waits, wait.longest);
    if (waiter->glimpse.until && time >= waiter->glimpse.from) {
        if (time >= waiter->glimpse.until ||
            (!waiter->sighting.stack && (!class || time >= waiter->glimpse.copied)))
            waiter_confirm(waits, waiter, time);
        waiter->glimpse.until = 0;
    }
    if (wait.longest < SHORT_WAIT || !waiter->sighting.stack)
        waiter->restless_until = time + RESTLESS_FOR;
    if (class == WAIT_CLASSES)
        return write_present(waits, waiter, time, wait);
    wait_pool_add(&waiter->unseen[class], wait);
    if (waiter->sighting.stack) {
        sighting_clear(&waiter->last[class]);
        waiter->last[class] = waiter->sighting;
        held_stack_share(waiter->sighting.stack);
        return write_pool(waits, waiter, class, time);
    }
    if (waiter->unseen[class].time < POOL_MAX)
        return NULL;
    sighting_clear(&waiter->last[class]);
    return write_pool(waits, waiter, class, time);
}

/* `was` is the state that the thread has been in since its last record. */
static struct error *enter(struct waits *waits, struct waiter *waiter, enum waiter_state was,
                           enum waiter_state state, uint64_t time)
{
    time = MAX_OF(time, waiter->since);
    uint64_t length = time - waiter->since;
    if (was == WAITER_BLOCKED)
        TRY(end_wait(waits, waiter, time));
    else if (was == WAITER_PREEMPTED)
        wait_pool_add(&waiter->preempted, (struct wait_pool){length, 1, time - waiter->began});
    else
        waiter->unsampled += (int64_t)length;
    if (waiter->sighting.stack)
        waiter_forget_wait(waiter);
    if (time >= waiter->glimpse.from && state == WAITER_RUNNING)
        waiter->glimpse.until = 0;
    waiter->state = state;
    waiter->since = waiter->began = time;
    return NULL;
}

/* The time between records that do not follow each other holds some that were lost. */
static struct error *skip_gap(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    struct wait_pool gap = {time - MIN_OF(time, waiter->since)};
    int64_t sampled = MIN_OF(MAX_OF(-waiter->unsampled, 0), (int64_t)gap.time);
    waiter->unsampled += sampled;
    gap.time -= (uint64_t)sampled;
    waiter->since = waiter->began = MAX_OF(time, waiter->since);
    waiter->glimpse.until = 0;
    return waiter_write_unseen(waits, waiter, TRC_UNSEEN_MISSED, time, &gap);
}

struct error *switches_add(struct waits *waits, struct waiter *waiter, const struct record *record)
{
    enum waiter_state was = waiter->state;
    bool leaves = record->switched.out;
    if (was == WAITER_UNKNOWN) {
        was = leaves ? WAITER_RUNNING : waiter->sighting.stack ? WAITER_BLOCKED : WAITER_PREEMPTED;
    } else if (leaves != (was == WAITER_RUNNING)) {
        TRY(skip_gap(waits, waiter, record->time));
        was = WAITER_RUNNING;
    }
    bool blocks = leaves && !record->switched.preempted;
    if (blocks)
        waits->lively_until = record->time + LIVELY_FOR;
    return enter(waits, waiter, was,
                 !leaves  ? WAITER_RUNNING
                 : blocks ? WAITER_BLOCKED
                          : WAITER_PREEMPTED,
                 record->time);
}

struct error *switches_saw_running(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    /* The kernel may sample a thread in the midst of a switch. */
    if (waiter->state == WAITER_RUNNING ||
        (waiter->state != WAITER_UNKNOWN && time < waiter->since + WAIT_TICK))
        return NULL;
    return switches_add(waits, waiter,
                        &(struct record){.time = waiter->state ? time : waiter->since});
}

void switches_advance(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    if (!waiter->glimpse.until || waiter->glimpse.until > time)
        return;
    if (waiter->state == WAITER_BLOCKED || waiter->state == WAITER_UNKNOWN) {
        waiter->state = WAITER_BLOCKED;
        waiter_confirm(waits, waiter, time);
    }
    waiter->glimpse.until = 0;
}

static bool is_restless(const struct waiter *waiter, uint64_t now)
{
    return now < waiter->restless_until && !waiter->forbidden;
}

bool switches_is_at_rest(const struct waiter *waiter, uint64_t now)
{
    bool may_wait = waiter->state == WAITER_BLOCKED || waiter->state == WAITER_UNKNOWN;
    return !waiter->glimpse.until && !is_restless(waiter, now) &&
           !(may_wait && waiter_wants_glimpse(waiter));
}

bool switches_look(struct waits *waits, struct waiter *waiter, uint64_t now)
{
    if (is_restless(waiter, now))
        waits->lively_until = MAX_OF(waits->lively_until, now + WAIT_TICK);
    if (waiter->glimpse.until || switches_is_at_rest(waiter, now))
        return false;
    if (waiter_glimpse(waits, waiter, waiter_wants_glimpse(waiter)))
        waiter_finish_glimpse(waits, waiter);
    return true;
}

struct error *switches_settle(struct waits *waits, struct waiter *waiter, uint64_t time, bool last)
{
    time = MAX_OF(time, waiter->since);
    enum waiter_state state = waiter->state == WAITER_UNKNOWN ? WAITER_BLOCKED : waiter->state;
    uint64_t length = time - waiter->since;
    if (last) {
        TRY(enter(waits, waiter, state, WAITER_UNKNOWN, time));
    } else if (state == WAITER_RUNNING) {
        waiter->unsampled += (int64_t)length;
        waiter->since = time;
    } else if (state == WAITER_BLOCKED && length > POOL_MAX &&
               (waiter->sighting.stack || waiter->forbidden)) {
        /* Whole periods take the least room. */
        length -= length % waits->period;
        waiter->since += length;
        TRY(write_present(waits, waiter, waiter->since, (struct wait_pool){length}));
    }
    for (unsigned class = 0; class < WAIT_CLASSES; class ++) {
        if (!last && time < waiter->restless_until)
            break;
        TRY(write_pool(waits, waiter, class, time));
        sighting_clear(&waiter->last[class]);
    }
    return NULL;
}
