/* What /proc shows of a thread that is blocked. It counts only if the thread did not run meanwhile.
 */
#pragma once

#include "collect/track/record.h"

#define GLIMPSE_ARGUMENTS 6
#define GLIMPSE_NO_CALL (-1)

struct blocked_call {
    int64_t number; /* or GLIMPSE_NO_CALL, as in a page fault */
    uint64_t arguments[GLIMPSE_ARGUMENTS];
    uint64_t sp, pc; /* 0 for a thread of the kernel */
};

enum glimpse_result {
    GLIMPSE_BLOCKED,
    GLIMPSE_RUNNING, /* or gone */
    GLIMPSE_FORBIDDEN,
};

/* `fd` is the thread's file `syscall`, or -1 with errno as opening it left it. */
enum glimpse_result glimpse_call(int fd, struct blocked_call *call);
/* Whether the program is a 32-bit one on a 64-bit kernel, whose calls have other numbers. */
bool glimpse_is_compat(const struct blocked_call *call);
