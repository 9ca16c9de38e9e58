#include "collect/ptrace/repair.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/ptrace/ptrace_abi.h"
#include "collect/ptrace/task.h"

/* The result that makes the kernel restart a call, or give EINTR if a handler runs. */
#define RESTART_UNLESS_HANDLED 514
#define NOTE_S390_SYSTEM_CALL 0x307
#define NOTE_ARM64_SYSTEM_CALL 0x404
#define MEMORY_DEVICES 1 /* the major number of /dev/zero and /dev/urandom */

enum {
    PPC_CONDITIONS = 38,
    PPC_TRAP = 40,
    PPC_SC = 0xc00,
    PPC_SCV = 0x3000
};
#define PPC_FAILED 0x10000000
enum {
    ARM_STATUS = 16,
    ARM_THUMB = 0x20
};

/* The system call that a thread is returning from. */
struct call {
    uint64_t number, first_argument;
    int64_t result;
};

void repair_free(struct repair *repair)
{
    free(repair->broken);
    *repair = (struct repair){0};
}

/* PowerPC's older instruction reports failure in a flag, with a positive error number. */
static bool flags_errors(const struct thread_registers *registers)
{
    return registers->set->evidence == CALL_BY_TRAP &&
           (registers_get(registers, PPC_TRAP) & 0xfff0) != PPC_SCV;
}

static int64_t result_of(const struct thread_registers *registers)
{
    int64_t result = registers_get_signed(registers, registers->set->result);
    bool failed =
        flags_errors(registers) && (registers_get(registers, PPC_CONDITIONS) & PPC_FAILED);
    return failed ? -result : result;
}

static unsigned arm_call_size(const struct thread_registers *registers)
{
    return registers->set->word == 4 && (registers_get(registers, ARM_STATUS) & ARM_THUMB) ? 2 : 4;
}

static bool arm_follows_call(pid_t tid, const struct thread_registers *registers)
{
    unsigned size = arm_call_size(registers);
    const char *svc = size == 2                   ? "\0\xdf"
                      : registers->set->word == 4 ? "\0\0\0\xef"
                                                  : "\1\0\0\xd4";
    char code[4];
    AUTO_CLOSE int memory = task_open(tid, 0, "mem");
    off_t at = (off_t)(registers_get(registers, registers->set->pc) - size);
    return pread(memory, code, size, at) == (ssize_t)size && memcmp(code, svc, size) == 0;
}

/* Since Linux 5.3, the arguments are told at a stop that describes itself as a seccomp event. */
static bool ask_as_seccomp_stop(pid_t tid, uint64_t *value)
{
    struct {
        uint8_t kind, padding[3];
        uint32_t architecture;
        uint64_t pc, sp, number, arguments[6];
    } call = {0};
    siginfo_t real,
        disguised = {.si_signo = SIGTRAP, .si_code = SIGTRAP | TRACE_EVENT_SECCOMP << 8};
    if (trace(TRACE_GET_SIGNAL, tid, 0, (uintptr_t)&real) != 0 ||
        trace(TRACE_SET_SIGNAL, tid, 0, (uintptr_t)&disguised) != 0)
        return false;
    trace(TRACE_GET_CALL, tid, sizeof call, (uintptr_t)&call);
    trace(TRACE_SET_SIGNAL, tid, 0, (uintptr_t)&real);
    *value = call.arguments[0];
    return call.kind == TRACE_CALL_AT_SECCOMP;
}

/* Before that, /proc shows them for a thread in a call, so the thread is put back in one. */
static bool ask_proc(pid_t tid, uint64_t *value)
{
    uint32_t number = 0, was;
    char text[256], *rest;
    AUTO_CLOSE int fd = task_open(tid, 0, "syscall");
    if (!registers_exchange_word(tid, false, NOTE_ARM64_SYSTEM_CALL, &was) ||
        !registers_exchange_word(tid, true, NOTE_ARM64_SYSTEM_CALL, &number))
        return false;
    bool read = task_read_text(fd, text, sizeof text) && strtol(text, &rest, 10) == 0;
    registers_exchange_word(tid, true, NOTE_ARM64_SYSTEM_CALL, &was);
    *value = read ? strtoull(rest, NULL, 16) : 0;
    return read;
}

/* On arm64 the result has replaced the first argument, and no register set has the kernel's copy.
 */
static bool first_argument_of(const struct repair *repair, pid_t tid,
                              const struct thread_registers *registers, uint64_t *value)
{
    const struct register_set *set = registers->set;
    if (set->arguments[0] != REGISTER_ABSENT) {
        *value = registers_get(registers, set->arguments[0]);
        return true;
    }
    if (!ask_as_seccomp_stop(tid, value) && !ask_proc(tid, value))
        return false;
    if (*value != registers_get(registers, set->result))
        return true;
    /* Some kernels overwrite their copy when a tracer writes the registers. */
    *value = repair->first_argument;
    return repair->broken && memcmp(repair->broken->wide, registers->wide, registers->size) == 0;
}

static bool call_number_of(pid_t tid, const struct thread_registers *registers, uint64_t *number)
{
    const struct register_set *set = registers->set;
    if (set->evidence == CALL_BY_REGISTER_SET) {
        uint32_t code = 0;
        registers_exchange_word(tid, false, NOTE_S390_SYSTEM_CALL, &code);
        *number = code & 0xffff;
        return code != 0;
    }
    *number = registers_get(registers, set->call_number);
    if (set->evidence == CALL_BY_TRAP) {
        uint64_t trap = registers_get(registers, PPC_TRAP);
        return trap == PPC_SC || trap == PPC_SCV;
    }
    return registers_get_signed(registers, set->call_number) >= 0;
}

static bool is_short_transfer(const struct thread_registers *registers, const struct call *call)
{
    const struct register_set *set = registers->set;
    return (call->number == set->write || call->number == set->sendto ||
            call->number == set->read) &&
           call->result > 0 && (uint64_t)call->result < registers_get(registers, set->arguments[2]);
}

/* Any other read may be short by nature, and asking for more could block. */
static bool reads_in_full(pid_t tid, uint64_t fd)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)fd);
    if (stat(path, &status) != 0 || !S_ISCHR(status.st_mode) ||
        major(status.st_rdev) != MEMORY_DEVICES)
        return false;
    unsigned device = minor(status.st_rdev);
    return device == 5 || device == 8 || device == 9; /* zero, random, urandom */
}

static bool find_broken_call(struct repair *repair, pid_t tid,
                             const struct thread_registers *registers, struct call *call)
{
    const struct register_set *set = registers->set;
    call->result = result_of(registers);
    if (!call_number_of(tid, registers, &call->number) || call->number == set->close ||
        (call->result != -EINTR && !is_short_transfer(registers, call)) ||
        (set->evidence == CALL_BY_INSTRUCTION && !arm_follows_call(tid, registers)) ||
        !first_argument_of(repair, tid, registers, &call->first_argument))
        return false;
    if (set->evidence == CALL_BY_INSTRUCTION) {
        /* After sigreturn or an interrupt, the kernel's copy of the argument is not the call's. */
        bool after_handler = repair->handled_sp == registers_get(registers, set->sp) &&
                             repair->handled_argument != call->first_argument;
        if (after_handler)
            repair->handled_sp = 0;
        if (after_handler || call->first_argument == UINT32_MAX)
            return false;
    }
    return call->result < 0 || call->number != set->read ||
           reads_in_full(tid, call->first_argument);
}

static void arrange_restart(struct thread_registers *registers, const struct call *call)
{
    const struct register_set *set = registers->set;
    if (set->evidence == CALL_BY_INSTRUCTION) {
        registers_put(registers, set->pc,
                      registers_get(registers, set->pc) - arm_call_size(registers));
        registers_put(registers, set->result, call->first_argument);
    } else if (flags_errors(registers)) {
        registers_put(registers, PPC_CONDITIONS,
                      registers_get(registers, PPC_CONDITIONS) | PPC_FAILED);
        registers_put(registers, set->result, RESTART_UNLESS_HANDLED);
    } else {
        registers_put(registers, set->result, (uint64_t)-RESTART_UNLESS_HANDLED);
    }
}

static void restart(struct repair *repair, pid_t tid, const struct thread_registers *broken,
                    const struct call *call)
{
    struct thread_registers registers = *broken;
    const uint8_t *arguments = registers.set->arguments;
    uint64_t done = (uint64_t)MAX_OF(call->result, 0);
    registers_put(&registers, arguments[1], registers_get(broken, arguments[1]) + done);
    registers_put(&registers, arguments[2], registers_get(broken, arguments[2]) - done);
    arrange_restart(&registers, call);
    if (!registers_write(tid, &registers))
        return;
    free(repair->broken);
    repair->broken = must_copy(broken, sizeof *broken);
    repair->first_argument = call->first_argument;
    repair->phase = done ? REPAIR_TO_REENTER : REPAIR_RESTARTED;
}

static bool has_handler(pid_t tid, int signal)
{
    struct task_status status;
    return task_read_status(tid, &status) && (status.caught_signals >> (signal - 1) & 1);
}

/* Whether a thread that was sent back to its call by hand has yet to make it. */
static bool is_rewound(const struct repair *repair, const struct thread_registers *registers)
{
    const struct register_set *set = registers->set;
    if (repair->phase != REPAIR_RESTARTED || set->evidence != CALL_BY_INSTRUCTION)
        return false;
    struct thread_registers undone = *registers;
    registers_put(&undone, set->pc, registers_get(registers, set->pc) + arm_call_size(registers));
    registers_put(&undone, set->result, (uint64_t)-EINTR);
    return memcmp(undone.wide, repair->broken->wide, (size_t)set->word * (set->pc + 1)) == 0;
}

void repair_at_stop(struct repair *repair, pid_t tid, const struct thread_registers *registers,
                    int signal)
{
    struct thread_registers current = *registers;
    if (repair->phase == REPAIR_TO_REENTER || is_rewound(repair, registers)) {
        current = *repair->broken;
        registers_write(tid, &current);
    }
    repair->phase = REPAIR_IDLE;
    struct call call;
    bool is_broken = find_broken_call(repair, tid, &current, &call);
    bool remembers = current.set->evidence == CALL_BY_INSTRUCTION;
    if (signal && (is_broken || remembers) && has_handler(tid, signal)) {
        if (remembers && first_argument_of(repair, tid, &current, &repair->handled_argument))
            repair->handled_sp = registers_get(&current, current.set->sp);
    } else if (is_broken) {
        restart(repair, tid, &current, &call);
    }
}

void repair_at_system_call(struct repair *repair, pid_t tid)
{
    struct thread_registers registers;
    if (repair->phase == REPAIR_TO_REENTER) {
        repair->phase = REPAIR_IN_CALL;
    } else if (repair->phase == REPAIR_IN_CALL && registers_read(tid, &registers)) {
        /* An error is for the next call to report, as when the kernel meets one half way. */
        int64_t more = result_of(&registers);
        registers_put(repair->broken, registers.set->result,
                      (uint64_t)(result_of(repair->broken) + MAX_OF(more, 0)));
        registers_write(tid, repair->broken);
        repair->phase = REPAIR_IDLE;
    }
}
