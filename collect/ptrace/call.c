#include "collect/ptrace/call.h"

#include <signal.h>

#include "collect/proc/task.h"
#include "collect/ptrace/ptrace_abi.h"
#include "common/base/cursor.h"

/* The result that makes the kernel restart a call, or give EINTR if a handler runs. */
#define RESTART_UNLESS_HANDLED 514
#define NOTE_S390_SYSTEM_CALL 0x307
#define S390_CALL_LENGTH 0x20000
#define NOTE_ARM64_SYSTEM_CALL 0x404

enum {
    PPC_CONDITIONS = 38,
    PPC_TRAP = 40,
    PPC_SC = 0xc00,
    PPC_SCV = 0x3000,
    PPC_FAILED = 0x10000000,
    ARM_STATUS = 16,
    ARM_THUMB = 0x20,
    ARM_IF_THEN = 0x0600fc00,
};

// clang-format off
#define NO 0xffff
static const uint16_t machines[] = {EM_X86_64, EM_386, EM_ARM, EM_AARCH64, EM_PPC64, EM_S390};
static const struct {
    enum call_kind kind;
    uint16_t numbers[COUNT_OF(machines)];
} known_calls[] = {
    {CALL_CLOSE,           {  3,   6,   6,  57,   6,   6}}, /* close */
    {CALL_READ,            {  0,   3,   3,  63,   3,   3}}, /* read */
    {CALL_READ,            { 17, 180, 180,  67, 179, 180}}, /* pread64 */
    {CALL_WRITE,           {  1,   4,   4,  64,   4,   4}}, /* write */
    {CALL_READV,           { 19, 145, 145,  65, 145, 145}}, /* readv */
    {CALL_READV,           {295, 333, 361,  69, 320, 328}}, /* preadv */
    {CALL_READV,           {327, 378, 392, 286, 380, 376}}, /* preadv2 */
    {CALL_WRITEV,          { 20, 146, 146,  66, 146, 146}}, /* writev */
    {CALL_WRITEV,          {328, 379, 393, 287, 381, 377}}, /* pwritev2 */
    {CALL_SEND,            { NO,  NO, 289,  NO, 334,  NO}}, /* send */
    {CALL_SEND,            { 44, 369, 290, 206, 335, 369}}, /* sendto */
    {CALL_RECEIVE,         { NO,  NO, 291,  NO, 336,  NO}}, /* recv */
    {CALL_RECEIVE,         { 45, 371, 292, 207, 337, 371}}, /* recvfrom */
    {CALL_SENDMSG,         { 46, 370, 296, 211, 341, 370}}, /* sendmsg */
    {CALL_RECVMSG,         { 47, 372, 297, 212, 342, 372}}, /* recvmsg */
    {CALL_SENDFILE,        { 40, 187, 187,  71, 186, 187}}, /* sendfile */
    {CALL_SENDFILE,        { NO, 239, 239,  NO,  NO,  NO}}, /* sendfile64 */
    {CALL_COPY_RANGE,      {326, 377, 391, 285, 379, 375}}, /* copy_file_range */
    {CALL_GETRANDOM,       {318, 355, 384, 278, 359, 349}}, /* getrandom */
    {CALL_CONNECT,         { 42, 362, 283, 203, 328, 362}}, /* connect */
    {CALL_ACCEPT,          { 43,  NO, 285, 202, 330,  NO}}, /* accept */
    {CALL_ACCEPT,          {288, 364, 366, 242, 344, 364}}, /* accept4 */
    {CALL_EPOLL_WAIT,      {232, 256, 252,  NO, 238, 251}}, /* epoll_wait */
    {CALL_EPOLL_WAIT,      {281, 319, 346,  22, 303, 312}}, /* epoll_pwait */
    {CALL_EPOLL_PWAIT2,    {441, 441, 441, 441, 441, 441}}, /* epoll_pwait2 */
    {CALL_SIGTIMEDWAIT,    {128, 177, 177, 137, 176, 177}}, /* rt_sigtimedwait */
    {CALL_SIGTIMEDWAIT_64, { NO, 421, 421,  NO,  NO,  NO}}, /* rt_sigtimedwait_time64 */
    {CALL_SEMTIMEDOP,      {220,  NO, 312, 192, 392, 392}}, /* semtimedop */
    {CALL_SEMTIMEDOP_64,   { NO, 420, 420,  NO,  NO,  NO}}, /* semtimedop_time64 */
    {CALL_GETEVENTS,       {208, 247, 245,   4, 229, 245}}, /* io_getevents */
    {CALL_SOCKETCALL,      { NO, 102,  NO,  NO, 102, 102}}, /* socketcall */
};

/* By socketcall()'s first argument. */
static const struct {
    enum call_kind kind;
    uint8_t count;
} socket_operations[] = {
    [3] = {CALL_CONNECT, 3}, [5] = {CALL_ACCEPT, 3}, [9] = {CALL_SEND, 4}, [10] = {CALL_RECEIVE, 4},
    [11] = {CALL_SEND, 6}, [12] = {CALL_RECEIVE, 6}, [16] = {CALL_SENDMSG, 3},
    [17] = {CALL_RECVMSG, 3}, [18] = {CALL_ACCEPT, 4},
};
// clang-format on

static enum call_kind kind_of(uint16_t machine, uint64_t number)
{
    /* Both have the kernel's generic numbers. */
    machine = machine == EM_RISCV ? EM_AARCH64 : machine;
    for (size_t column = 0; column < COUNT_OF(machines); column++)
        for (size_t i = 0; machines[column] == machine && i < COUNT_OF(known_calls); i++)
            if (known_calls[i].numbers[column] == number && number != NO)
                return known_calls[i].kind;
    return CALL_OTHER;
}

bool call_read_words(int memory, uint64_t address, unsigned size, uint64_t *words, size_t count)
{
    uint8_t bytes[64];
    if (pread(memory, bytes, size * count, (off_t)address) != (ssize_t)(size * count))
        return false;
    struct cursor cursor = cursor_over((struct bytes){bytes, size * count});
    cursor.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    for (size_t i = 0; i < count; i++)
        words[i] = cursor_uint(&cursor, size);
    return true;
}

bool call_flags_errors(const struct thread_registers *registers)
{
    return registers->set->evidence == CALL_BY_TRAP &&
           (registers_get(registers, PPC_TRAP) & 0xfff0) != PPC_SCV;
}

int64_t call_result(const struct thread_registers *registers)
{
    int64_t result = registers_get_signed(registers, registers->set->result);
    bool failed =
        call_flags_errors(registers) && (registers_get(registers, PPC_CONDITIONS) & PPC_FAILED);
    return failed ? -result : result;
}

void call_set_result(struct thread_registers *registers, int64_t result)
{
    if (call_flags_errors(registers)) {
        uint64_t others = registers_get(registers, PPC_CONDITIONS) & ~(uint64_t)PPC_FAILED;
        registers_put(registers, PPC_CONDITIONS, others | (result < 0 ? PPC_FAILED : 0));
        result = result < 0 ? -result : result;
    }
    registers_put(registers, registers->set->result, (uint64_t)result);
}

static bool is_thumb(const struct thread_registers *registers)
{
    return registers->machine == EM_ARM && (registers_get(registers, ARM_STATUS) & ARM_THUMB);
}

bool call_follows_instruction(const struct thread_registers *registers, int memory)
{
    uint64_t pc = registers_get(registers, registers->set->pc), code;
    /* A 64-bit x86 program may also use int 0x80, whose calls have other numbers. */
    uint32_t wanted = registers->machine == EM_X86_64    ? 0x050f
                      : is_thumb(registers)              ? 0xdf00
                      : registers->machine == EM_ARM     ? 0xef000000
                      : registers->machine == EM_AARCH64 ? 0xd4000001
                      : registers->machine == EM_RISCV   ? 0x00000073
                                                         : 0;
    unsigned size = registers->machine == EM_X86_64 || is_thumb(registers) ? 2 : 4;
    return !wanted || (call_read_words(memory, pc - size, size, &code, 1) && code == wanted);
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

bool call_first_argument(pid_t tid, const struct thread_registers *registers, uint64_t *value)
{
    if (registers->set->arguments[0] == REGISTER_ABSENT)
        return ask_as_seccomp_stop(tid, value) || ask_proc(tid, value);
    *value = registers_get(registers, registers->set->arguments[0]);
    return true;
}

static bool number_of(pid_t tid, const struct thread_registers *registers, uint64_t *number)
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

void call_restore_number(pid_t tid, const struct thread_registers *registers, uint64_t number)
{
    uint32_t code = S390_CALL_LENGTH | (uint32_t)number;
    if (registers->set->evidence == CALL_BY_REGISTER_SET)
        registers_exchange_word(tid, true, NOTE_S390_SYSTEM_CALL, &code);
}

bool call_read(pid_t tid, const struct thread_registers *registers, struct call *call)
{
    *call = (struct call){.result = call_result(registers)};
    if (!number_of(tid, registers, &call->number))
        return false;
    call->kind = kind_of(registers->machine, call->number);
    for (size_t i = 1; i < CALL_ARGUMENTS; i++)
        call->arguments[i] = registers_get(registers, registers->set->arguments[i]);
    return true;
}

bool call_complete(struct call *call, uint64_t first, const struct thread_registers *registers,
                   int memory)
{
    call->arguments[0] = first;
    if (call->kind != CALL_SOCKETCALL)
        return true;
    call->kind = first < COUNT_OF(socket_operations) ? socket_operations[first].kind : CALL_OTHER;
    if (call->kind == CALL_OTHER)
        return true;
    call->socket_operation = first;
    return call_read_words(memory, call->arguments[1], registers->set->word, call->arguments,
                           socket_operations[first].count);
}

void call_arrange_restart(struct thread_registers *registers, uint64_t first_argument)
{
    const struct register_set *set = registers->set;
    if (set->evidence != CALL_BY_INSTRUCTION) {
        call_set_result(registers, -RESTART_UNLESS_HANDLED);
        return;
    }
    registers_put(registers, set->pc,
                  registers_get(registers, set->pc) - (is_thumb(registers) ? 2 : 4));
    registers_put(registers, set->result, first_argument);
}

bool call_arrange_jump(struct thread_registers *registers, uint64_t pc, uint64_t sp,
                       uint64_t *return_address)
{
    *return_address = registers_get(registers, registers->set->pc) | is_thumb(registers);
    registers_put(registers, registers->set->pc, pc);
    registers_put(registers, registers->set->sp, sp);
    if (!is_thumb(registers))
        return true;
    uint64_t status = registers_get(registers, ARM_STATUS);
    registers_put(registers, ARM_STATUS, status & ~(uint64_t)ARM_THUMB);
    return !(status & ARM_IF_THEN);
}
