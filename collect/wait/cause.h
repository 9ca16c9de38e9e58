/* Why a thread is blocked, and on what, from its system call. */
#pragma once

#include "collect/wait/glimpse.h"
#include "common/base/map.h"
#include "common/base/string_pool.h"
#include "formats/trc/wait.h"

/* The strings last as long as the causes do. */
struct cause {
    enum trc_reason reason;
    const char *call, *object; /* or NULL */
    uint64_t futex;            /* its address, or 0 */
    uint32_t expected;         /* the value that the futex had */
    bool is_mutex;
    bool is_stop;   /* by a signal or a tracer */
    bool is_unsure; /* another look may tell more */
};

/* Zeroed is ready. */
struct causes {
    struct string_pool objects;
    struct map sockets; /* from an inode to its address in `objects` */
};

void causes_free(struct causes *causes);
struct cause cause_of(struct causes *causes, uint32_t pid, uint32_t tid,
                      const struct blocked_call *call);
/* NULL once there are too many objects to tell apart. */
const char *causes_keep(struct causes *causes, const char *object);
/* The thread that glibc's mutex says has it, or 0. */
uint32_t cause_owner(const struct cause *cause, uint32_t tid);
