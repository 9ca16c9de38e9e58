#include "collect/wait/polling.h"

/* The counts of a running thread lag by a tick of the kernel's, or by a turn in the queue. */
#define UNSIGHTED_MAX ((int64_t)(30 * WAIT_TICK))
#define PATIENCE (32 * WAIT_TICK)
/* A look that is this late says nothing of the waits that came and went meanwhile. */
#define LATE (25 * WAIT_TICK)
#define IDLE_GAP_MIN (4 * WAIT_TICK)
/* Each sleeping thread adds this to the time between two looks at any of them. */
#define IDLE_GAP_FOR_EACH (WAIT_TICK * 2 / 3)

static struct task_schedule read_schedule(struct waits *waits, struct waiter *waiter)
{
    int fd = waiter_get_file(waits, waiter, &waiter->schedule_fd, "schedstat");
    struct task_schedule schedule = task_read_schedule(fd);
    waiter_put_file(&waiter->schedule_fd, fd);
    return schedule;
}

void polling_begin(struct waits *waits, struct waiter *waiter, uint64_t time, bool is_new)
{
    waiter->schedule = is_new ? (struct task_schedule){0} : read_schedule(waits, waiter);
    waiter->looked_at = waiter->look_at = is_new ? time : waits_now(waits);
    waiter->length = waiter->turns = 0;
    waiter->unsighted = 0;
}

/* Returns how long the thread seems to have been blocked since the last look. */
static uint64_t account(struct waiter *waiter, struct task_schedule now, uint64_t time)
{
    struct task_schedule before = waiter->schedule;
    now = now.turns ? now : before;
    uint64_t ran = now.cpu_time - before.cpu_time, queued = now.delay - before.delay;
    int64_t blocked = (int64_t)(MAX_OF(time, waiter->looked_at) - waiter->looked_at - ran - queued);
    waiter->unsampled += (int64_t)ran;
    waiter->preempted.time += queued;
    waiter->unsighted += blocked;
    waiter->turns += now.turns - before.turns;
    waiter->schedule = now;
    waiter->looked_at = MAX_OF(time, waiter->looked_at);
    return (uint64_t)MAX_OF(blocked, 0);
}

static void lengthen(struct waiter *waiter, uint64_t time)
{
    waiter->length += time;
    waiter->unsighted -= (int64_t)time;
}

/* One that a single look saw stands for those between the looks, and takes up their error. */
static struct error *end_wait(struct waits *waits, struct waiter *waiter, uint64_t time)
{
    bool is_brief = waiter->since == waiter->began;
    int64_t length = (int64_t)waiter->length;
    int64_t share = is_brief || waiter->unsighted < 0
                        ? MAX_OF(MIN_OF(waiter->unsighted / 8, length / 2), -length / 2)
                        : 0;
    lengthen(waiter, (uint64_t)share);
    uint64_t count = is_brief ? MAX_OF(waiter->turns, 1) : 1;
    struct wait_pool wait = {waiter->length, count,
                             is_brief ? waiter->length / count : time - waiter->began};
    waiter->turns -= MIN_OF(waiter->turns, count);
    waiter->length = 0;
    waiter->state = WAITER_RUNNING;
    TRY(waiter->sighting.stack
            ? waiter_write(waits, waiter, &waiter->sighting, time, &wait)
            : waiter_write_unseen(waits, waiter, TRC_UNSEEN_MISSED, time, &wait));
    waiter_forget_wait(waiter);
    return NULL;
}

/* False when they cost too much to read for now. */
static bool refresh_mappings(struct waits *waits, const struct waiter *waiter,
                             struct task_stat stat)
{
    pid_t pid = (pid_t)waiter->pid, tid = (pid_t)waiter->tid;
    stat.faults = 0;
    enum map_state state =
        waits->config.reads_mappings
            ? map_watch_check(&waits->maps, pid, tid, &stat, waiter->glimpse.call.pc)
            : MAPS_CURRENT;
    if (state == MAPS_CHANGED)
        tracker_set_mappings(waits->config.tracker, waiter->pid, waiter->glimpse.from,
                             map_watch_read(&waits->maps, pid, tid, &stat));
    return state != MAPS_TOO_COSTLY;
}

static bool has_not_run(struct waits *waits, struct waiter *waiter)
{
    return read_schedule(waits, waiter).turns == waiter->schedule.turns;
}

/* Returns whether the thread is blocked. A stop of the tracer's is no wait of the program's. */
static bool try_to_sight(struct waits *waits, struct waiter *waiter)
{
    struct task_stat stat;
    uint64_t still = 0;
    if (!waiter->forbidden && waiter_glimpse(waits, waiter, true)) {
        still = has_not_run(waits, waiter) ? waiter->glimpse.copied : 0;
        waiter_finish_glimpse(waits, waiter);
        still = still && has_not_run(waits, waiter) ? waiter->glimpse.until : still;
    } else if (!waiter->forbidden) {
        return false;
    }
    AUTO_CLOSE int fd = task_open((pid_t)waiter->pid, (pid_t)waiter->tid, "stat");
    bool is_blocked = task_read_stat(fd, &stat) && !strchr("tZX", stat.state) &&
                      (stat.state != 'R' || !waiter->forbidden) &&
                      (stat.state == 'T' || !waiter->glimpse.cause.is_stop);
    if (is_blocked && waiter->glimpse.until && refresh_mappings(waits, waiter, stat))
        waiter_confirm(waits, waiter, still);
    waiter->glimpse.until = 0;
    return is_blocked;
}

static void plan_look(struct waits *waits, struct waiter *waiter, uint64_t now)
{
    uint64_t age = waiter->state == WAITER_BLOCKED ? now - waiter->began : 0;
    uint64_t longest = MAX_OF(IDLE_GAP_MIN, waits->all.count * IDLE_GAP_FOR_EACH);
    /* In a crowd, patience with each thread would cost more than the sampling. */
    uint64_t gap = longest > 2 * PATIENCE ? 4 * age : age - MIN_OF(age, PATIENCE);
    waiter->look_at = now + MIN_OF(gap, longest);
    if (gap < IDLE_GAP_MIN)
        waits->lively_until = now + WAIT_TICK;
}

struct error *polling_look(struct waits *waits, struct waiter *waiter, uint64_t now, bool *looked)
{
    if (now < waiter->look_at)
        return NULL;
    *looked = true;
    uint64_t turns = waiter->schedule.turns, before = waiter->looked_at;
    struct task_schedule schedule = read_schedule(waits, waiter);
    now = waits_now(waits);
    uint64_t blocked = account(waiter, schedule, now), gap = now - MIN_OF(now, before);
    if (now - waiter->look_at > LATE && schedule.turns - turns > 1) {
        struct wait_pool missed = {blocked};
        waiter->unsighted -= (int64_t)blocked;
        blocked = 0;
        TRY(waiter_write_unseen(waits, waiter, TRC_UNSEEN_MISSED, now, &missed));
    }
    /* Looks that are close share the time between them; over a long gap, the counts know better. */
    uint64_t half = gap < IDLE_GAP_MIN ? gap / 2 : blocked / 2;
    if (waiter->state == WAITER_BLOCKED && schedule.turns == turns) {
        lengthen(waiter, gap);
        waiter->since = now;
        if (waiter_wants_glimpse(waiter))
            try_to_sight(waits, waiter);
    } else {
        bool is_first = waiter->state == WAITER_UNKNOWN && schedule.turns == turns;
        if (waiter->state == WAITER_BLOCKED) {
            lengthen(waiter, half);
            TRY(end_wait(waits, waiter, now));
        } else if (gap >= IDLE_GAP_MIN) {
            half = blocked;
        }
        waiter->state = try_to_sight(waits, waiter) ? WAITER_BLOCKED : WAITER_RUNNING;
        waiter->since = waiter->began = now;
        if (waiter->state == WAITER_BLOCKED)
            lengthen(waiter, is_first ? gap : half);
    }
    plan_look(waits, waiter, now);
    if (waiter->state != WAITER_BLOCKED || waiter->unsighted < UNSIGHTED_MAX)
        return NULL;
    struct wait_pool excess = {(uint64_t)waiter->unsighted};
    waiter->unsighted = 0;
    return waiter_write_unseen(waits, waiter, TRC_UNSEEN_BRIEF, now, &excess);
}

struct error *polling_settle(struct waits *waits, struct waiter *waiter, uint64_t time, bool last)
{
    if (!last) {
        struct wait_pool part = {waiter->length - waiter->length % waits->period};
        if (waiter->state != WAITER_BLOCKED || part.time < PATIENCE || !waiter->sighting.stack)
            return NULL;
        waiter->length -= part.time;
        return waiter_write(waits, waiter, &waiter->sighting, waiter->since, &part);
    }
    uint64_t blocked = account(waiter, read_schedule(waits, waiter), time);
    if (waiter->state == WAITER_BLOCKED) {
        lengthen(waiter, blocked);
        TRY(end_wait(waits, waiter, time));
    }
    struct wait_pool rest = {(uint64_t)MAX_OF(waiter->unsighted, 0)};
    waiter->state = WAITER_UNKNOWN;
    return waiter_write_unseen(waits, waiter, TRC_UNSEEN_BRIEF, time, &rest);
}
