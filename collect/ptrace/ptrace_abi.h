/* ptrace's requests and the call itself, spelled out for C libraries that lack some. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

enum trace_request {
    TRACE_CONTINUE = 7,
    TRACE_TO_SYSTEM_CALL = 24,
    TRACE_GET_EVENT_MESSAGE = 0x4201,
    TRACE_GET_SIGNAL = 0x4202,
    TRACE_SET_SIGNAL = 0x4203,
    TRACE_GET_REGISTERS = 0x4204,
    TRACE_SET_REGISTERS = 0x4205,
    TRACE_SEIZE = 0x4206,
    TRACE_INTERRUPT = 0x4207,
    TRACE_LISTEN = 0x4208,
    TRACE_GET_CALL = 0x420e,
};

/* In the third byte of a wait status. Bit n of the options asks for event n, up to the exit. */
enum trace_event {
    TRACE_EVENT_NONE,
    TRACE_EVENT_FORK,
    TRACE_EVENT_VFORK,
    TRACE_EVENT_CLONE,
    TRACE_EVENT_EXEC,
    TRACE_EVENT_EXIT = 6,
    TRACE_EVENT_SECCOMP,
    TRACE_EVENT_STOP = 128,
};

/* With this option, a stop at a system call has the mark added to its SIGTRAP. */
#define TRACE_OPTION_MARK_CALLS 1
#define TRACE_CALL_MARK 0x80

/* The kind of answer that TRACE_GET_CALL gives at a seccomp event. */
#define TRACE_CALL_AT_SECCOMP 3

static inline long trace(enum trace_request request, pid_t tid, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, (long)request, (long)tid, address, data);
}
