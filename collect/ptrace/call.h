/* The system call that a stopped thread is returning from, on each architecture. */
#pragma once

#include "collect/ptrace/registers.h"

#define CALL_ARGUMENTS 6

/* The calls that need more than being made again. Those with like arguments share a kind. */
enum call_kind {
    CALL_OTHER,
    CALL_CLOSE,
    CALL_READ,
    CALL_WRITE,
    CALL_READV,
    CALL_WRITEV,
    CALL_SEND,
    CALL_RECEIVE,
    CALL_SENDMSG,
    CALL_RECVMSG,
    CALL_SENDFILE,
    CALL_COPY_RANGE,
    CALL_GETRANDOM,
    CALL_CONNECT,
    CALL_ACCEPT,
    CALL_EPOLL_WAIT,
    CALL_EPOLL_PWAIT2,
    CALL_SIGTIMEDWAIT,
    CALL_SIGTIMEDWAIT_64,
    CALL_SEMTIMEDOP,
    CALL_SEMTIMEDOP_64,
    CALL_GETEVENTS,
    CALL_SOCKETCALL,
};

struct call {
    enum call_kind kind;
    uint64_t number;
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t socket_operation; /* not 0 when the arguments went through socketcall() */
    int64_t result;
};

/*
 * False when the thread is not returning from a call. On ARM, true is only a guess until
 * call_follows_instruction() agrees. The first argument is left to call_complete().
 */
bool call_read(pid_t tid, const struct thread_registers *registers, struct call *call);
/* On s390x, a result that is set as a call ends is also taken for the call's number. */
void call_restore_number(pid_t tid, const struct thread_registers *registers, uint64_t number);
/* What the kernel has kept of the first argument, which the result may have replaced. */
bool call_first_argument(pid_t tid, const struct thread_registers *registers, uint64_t *value);
/* Sets the first argument, and looks through socketcall(). `memory` is the thread's /proc file. */
bool call_complete(struct call *call, uint64_t first, const struct thread_registers *registers,
                   int memory);
/* Whether the instruction before the program counter is this ABI's system call. */
bool call_follows_instruction(const struct thread_registers *registers, int memory);

/* A result is negative for an error, whatever the architecture's convention. */
int64_t call_result(const struct thread_registers *registers);
void call_set_result(struct thread_registers *registers, int64_t result);
/* Whether errors are reported in a flag, as by PowerPC's older instruction. */
bool call_flags_errors(const struct thread_registers *registers);
/* Makes the registers repeat the call when the thread goes on. */
void call_arrange_restart(struct thread_registers *registers, uint64_t first_argument);
/* Makes them run a detour's code instead. False in a state that the code cannot return to. */
bool call_arrange_jump(struct thread_registers *registers, uint64_t pc, uint64_t sp,
                       uint64_t *return_address);

/* Reads `count` integers of `size` bytes each from a thread's memory. At most 8. */
bool call_read_words(int memory, uint64_t address, unsigned size, uint64_t *words, size_t count);
