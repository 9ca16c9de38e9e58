/*
 * Has a thread finish a system call by itself.
 *
 * What is left of the call goes in a frame below the thread's stack pointer, and a few instructions
 * in the unused end of a page of code. They make the remaining calls, put the registers back, and
 * return to the program with the sum. One write of the registers starts a detour, and nothing more
 * is needed from the tracer, which may therefore die at any moment.
 */
#pragma once

#include "collect/ptrace/call.h"

#define DETOUR_STEPS_MAX 2
#define DETOUR_DATA_MAX 32

/* In a step's arguments or in the data: the address of that word of the data. */
struct detour_word {
    uint64_t value;
    bool is_index;
};

/* The same system call, made once or twice with other arguments. */
struct detour_plan {
    uint64_t done; /* the bytes that are transferred already */
    struct detour_step {
        struct detour_word arguments[CALL_ARGUMENTS];
        uint64_t expected; /* the next step is made only after this result */
    } steps[DETOUR_STEPS_MAX];
    size_t step_count;
    struct detour_word data[DETOUR_DATA_MAX];
    size_t data_count;
};

/* Appends words to the plan's data, and gives their address. */
struct detour_word detour_add_data(struct detour_plan *plan, const struct detour_word *words,
                                   size_t count);

/*
 * `memory` is the thread's /proc file, open for writing. False when the program has no room for
 * the code or cannot be written to, and then it goes on as it would have.
 */
bool detour_start(pid_t tid, int memory, const struct thread_registers *registers,
                  const struct call *call, const struct detour_plan *plan);
