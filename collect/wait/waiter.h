/* One thread's account, and what the parts of this folder share. Times are on the run's clock. */
#pragma once

#include "collect/proc/map_watch.h"
#include "collect/python/reader.h"
#include "collect/track/held_stack.h"
#include "collect/wait/cause.h"
#include "collect/wait/kernel_frames.h"
#include "collect/wait/waits.h"

#define WAIT_TICK UINT64_C(1000000)
/* Waits are pooled by length: each class is four times as long as the last. */
#define WAIT_CLASSES 7
#define PROVEN_STACKS 16

/* Where a thread waits, and why. It is empty while `stack` is NULL. */
struct sighting {
    struct held_stack *stack;
    struct cause cause;
    const char *variable;
};

/* What was read of a thread between two moments, and is yet to be confirmed. */
struct glimpse {
    uint64_t from, copied, until; /* `until` is 0 when there is none */
    struct blocked_call call;
    struct cause cause;
    struct buffer stack;
    u64_vector chain;
    struct python_stack python; /* it owns the frames */
    uint32_t owner;
};

/* Waits that are yet to be written. */
struct wait_pool {
    uint64_t time, count, longest;
};

enum waiter_state {
    WAITER_UNKNOWN, /* as it has been since the counting began */
    WAITER_RUNNING,
    WAITER_PREEMPTED,
    WAITER_BLOCKED,
};

struct waiter {
    uint32_t pid, tid;
    enum waiter_state state;
    uint64_t since;    /* its state's time is accounted for up to here */
    uint64_t began;    /* the present wait did */
    int64_t unsampled; /* its running time, less its samples */
    struct wait_pool preempted;
    bool forbidden;
    uint32_t stack_size;
    int call_fd, schedule_fd; /* kept open by a few busy threads; or -1 */
    uint64_t used_files_at;

    struct sighting sighting;    /* of the present wait */
    struct blocked_call sighted; /* zeroed when it is worth reading again */
    unsigned second_looks;
    uint64_t proven[PROVEN_STACKS]; /* fingerprints of stacks that were read in time */
    struct glimpse glimpse;
    uint32_t owner; /* of the mutex that it waits for, as seen at `owner_at`; or 0 */
    uint64_t owner_at;

    /* With switch records. */
    struct wait_pool unseen[WAIT_CLASSES];
    struct sighting last[WAIT_CLASSES];
    uint64_t restless_until; /* its waits may be over before their records come */

    /* Without. */
    struct task_schedule schedule; /* at the last look */
    uint64_t looked_at, look_at;
    uint64_t length;   /* of the present wait, as far as it is not written */
    uint64_t turns;    /* that neither a sample nor a sighted wait explains */
    int64_t unsighted; /* its blocked time, less what sighted waits have taken */
};

struct waits {
    struct waits_config config;
    uint32_t cpu_event, wait_event;
    uint64_t period;
    uint64_t clock_lead; /* of the run's clock over CLOCK_MONOTONIC */
    bool counting;

    VECTOR(struct waiter *) all;
    u64_vector due; /* when each of `all` needs a look; apart, so that a tick touches no sleeper */
    struct map by_tid;
    size_t open_files, first_looked_at;
    u32_vector glimpsed;   /* the threads whose glimpse is yet to be confirmed */
    u32_vector contenders; /* the threads that have an `owner` */

    uint64_t tick_at, settle_at, lively_until;
    uint64_t copy_cost; /* the recent mean of a glimpse's time up to `copied` */
    unsigned seed;
    struct causes causes;
    struct kernel_frames kernel;
    struct map_watch maps;
    struct python_reader *python;
};

uint64_t waits_now(const struct waits *waits);
struct waiter *waits_find(const struct waits *waits, uint32_t tid);

/* Opens one of the thread's files, unless *kept has it. waiter_put_file() must follow. */
int waiter_get_file(struct waits *waits, struct waiter *waiter, int *kept, const char *name);
void waiter_put_file(const int *kept, int fd);
void waiter_close_files(struct waits *waits, struct waiter *waiter);

/* Copies the call and the stack. False if the thread runs, or seems to be in its sighted wait. */
bool waiter_glimpse(struct waits *waits, struct waiter *waiter, bool even_if_same);
/* Then reads what takes longer: the cause, and the kernel's frames. */
void waiter_finish_glimpse(struct waits *waits, struct waiter *waiter);
/* Makes the sighting of as much of `glimpse` as was read while the thread was `still` blocked. */
void waiter_confirm(struct waits *waits, struct waiter *waiter, uint64_t still);
/* Whether the present wait is worth another glimpse. */
bool waiter_wants_glimpse(const struct waiter *waiter);
/* Ends the sighting. */
void waiter_forget_wait(struct waiter *waiter);
void sighting_clear(struct sighting *sighting);

/* Each writes and empties the pool. One with no count is part of a wait that goes on. */
struct error *waiter_write(struct waits *waits, const struct waiter *waiter,
                           const struct sighting *sighting, uint64_t time, struct wait_pool *pool)
    MUST_CHECK;
struct error *waiter_write_unseen(struct waits *waits, const struct waiter *waiter,
                                  enum trc_unseen why, uint64_t time, struct wait_pool *pool)
    MUST_CHECK;
/* Says that the thread, with this stack, has the mutex that `contender` waits for. */
struct error *waiter_write_holding(struct waits *waits, const struct waiter *waiter,
                                   const struct held_stack *stack, const struct waiter *contender,
                                   uint64_t time) MUST_CHECK;

static inline void wait_pool_add(struct wait_pool *pool, struct wait_pool more)
{
    *pool = (struct wait_pool){pool->time + more.time, pool->count + more.count,
                               MAX_OF(pool->longest, more.longest)};
}
