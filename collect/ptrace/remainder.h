/* What is left of a system call that a stop has cut: the rest of its bytes, or of its timeout. */
#pragma once

#include "collect/ptrace/detour.h"

struct cut_call {
    struct call call;
    pid_t pid, tid;
    int memory;
    unsigned word;
};

struct call_timeout {
    uint64_t length; /* nanoseconds; 0 when the call has none */
    int result;      /* with which the call then ends */
};

/* A quick test on the registers alone: false when the result cannot be a count that was cut. */
bool remainder_is_possible(const struct call *call);
/* False when the count is complete, or may be short by nature so that asking for more is wrong. */
bool remainder_of_transfer(const struct cut_call *cut, struct detour_plan *plan);
/* From the call's arguments, or from its socket. */
struct call_timeout remainder_timeout(const struct cut_call *cut);
