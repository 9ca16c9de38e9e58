/* Busy work measured in the thread's own CPU time, so that shares hold on a loaded machine. */
#pragma once

#include <time.h>

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A macro, so that the samples belong to the function and the line that use it. */
#define SPIN(seconds)                                                                              \
    do {                                                                                           \
        double spin_until_ = cpu_seconds() + (seconds);                                            \
        volatile unsigned spin_sum_ = 0;                                                           \
        while (cpu_seconds() < spin_until_)                                                        \
            for (unsigned spin_i_ = 0; spin_i_ < 200000; spin_i_++)                                \
                spin_sum_ += spin_i_;                                                              \
    } while (0)

/* Keeps a function whole: not inlined, cloned, or folded with a twin. */
#if defined(__clang__)
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif
