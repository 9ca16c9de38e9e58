#include "collect/ptrace/registers.h"

#include <elf.h>
#include <sys/uio.h>

#include "collect/ptrace/ptrace_abi.h"

#define NO REGISTER_ABSENT
#define MACHINE_ARM64 183
/* s390's floating-point registers, after their control word, are read in from here on. */
#define S390_FLOATING 32

#if defined(__x86_64__) || defined(__i386__) || defined(__k1om__)
#define FAMILY EM_X86_64
#elif defined(__aarch64__) || defined(__arm__)
#define FAMILY MACHINE_ARM64
#elif defined(__powerpc64__)
#define FAMILY EM_PPC64
#elif defined(__s390x__)
#define FAMILY EM_S390
#else
#define FAMILY EM_NONE
#endif

// clang-format off
#define PERF(indexes) .perf = (indexes), .perf_count = COUNT_OF(indexes)
#define RUN_OF_4(n) (n), (n) + 1, (n) + 2, (n) + 3
#define RUN_OF_16(n) RUN_OF_4(n), RUN_OF_4((n) + 4), RUN_OF_4((n) + 8), RUN_OF_4((n) + 12)
#define NO_8 NO, NO, NO, NO, NO, NO, NO, NO

static const uint8_t x86_64[] = {10, 5, 11, 12, 13, 14, 4, 19, 16, NO, NO, NO, NO, NO, NO, NO,
                                 9, 8, 7, 6, 3, 2, 1, 0};
static const uint8_t x86_32[] = {6, 0, 1, 2, 3, 4, 5, 15, 12};
static const uint8_t arm_64[] = {RUN_OF_16(0), RUN_OF_16(16), 32};
/* The program counter is number 15 to a 32-bit kernel, and 32 to a 64-bit one. */
static const uint8_t arm_32[] = {RUN_OF_16(0), NO_8, NO_8, 15};
static const uint8_t ppc_64[] = {RUN_OF_16(0), RUN_OF_16(16), 32, NO, NO, NO, 36};
static const uint8_t s390_64[] = {RUN_OF_16(2), RUN_OF_16(S390_FLOATING + 1), NO, 1};

static const struct register_set sets[] = {
    {EM_X86_64, 8, 27, .pc = 16, .sp = 19, PERF(x86_64), CALL_BY_NUMBER, .call_number = 15,
     .result = 10, .arguments = {14, 13, 12}, .read = 0, .write = 1, .sendto = 44, .close = 3},
    {EM_X86_64, 4, 17, .pc = 12, .sp = 15, PERF(x86_32), CALL_BY_NUMBER, .call_number = 11,
     .result = 6, .arguments = {0, 1, 2}, .read = 3, .write = 4, .sendto = 369, .close = 6},
    {MACHINE_ARM64, 8, 34, .pc = 32, .sp = 31, PERF(arm_64), CALL_BY_INSTRUCTION, .call_number = 8,
     .result = 0, .arguments = {NO, 1, 2}, .read = 63, .write = 64, .sendto = 206, .close = 57},
    {MACHINE_ARM64, 4, 18, .pc = 15, .sp = 13, PERF(arm_32), CALL_BY_INSTRUCTION, .call_number = 7,
     .result = 0, .arguments = {17, 1, 2}, .read = 3, .write = 4, .sendto = 290, .close = 6},
    {EM_PPC64, 8, 44, .pc = 32, .sp = 1, PERF(ppc_64), CALL_BY_TRAP, .call_number = 0,
     .result = 3, .arguments = {34, 4, 5}, .read = 3, .write = 4, .sendto = 335, .close = 6},
    {EM_S390, 8, 27, .pc = 1, .sp = 17, PERF(s390_64), CALL_BY_REGISTER_SET, .call_number = NO,
     .result = 4, .arguments = {26, 5, 6}, .read = 3, .write = 4, .sendto = 369, .close = 6},
};
// clang-format on

bool registers_supported(void)
{
    return FAMILY != EM_NONE;
}

static size_t exchange(pid_t tid, bool write, unsigned note_type, void *data, size_t size)
{
    struct iovec vector = {data, size};
    enum trace_request request = write ? TRACE_SET_REGISTERS : TRACE_GET_REGISTERS;
    return trace(request, tid, note_type, (uintptr_t)&vector) == 0 ? vector.iov_len : 0;
}

bool registers_read(pid_t tid, struct thread_registers *registers)
{
    registers->size = exchange(tid, false, NT_PRSTATUS, registers->wide, sizeof registers->wide);
    /* The size tells the ABI, and the wider one comes first. */
    for (registers->set = sets; registers->set < sets + COUNT_OF(sets); registers->set++)
        if (registers->set->machine == FAMILY &&
            registers->size >= (size_t)registers->set->word * registers->set->word_count)
            return true;
    return false;
}

bool registers_write(pid_t tid, struct thread_registers *registers)
{
    return exchange(tid, true, NT_PRSTATUS, registers->wide, registers->size) != 0;
}

bool registers_exchange_word(pid_t tid, bool write, unsigned note_type, uint32_t *value)
{
    return exchange(tid, write, note_type, value, sizeof *value) != 0;
}

uint64_t registers_get(const struct thread_registers *registers, unsigned index)
{
    return registers->set->word == 8 ? registers->wide[index] : registers->narrow[index];
}

int64_t registers_get_signed(const struct thread_registers *registers, unsigned index)
{
    uint64_t value = registers_get(registers, index);
    return registers->set->word == 8 ? (int64_t)value : (int32_t)value;
}

void registers_put(struct thread_registers *registers, unsigned index, uint64_t value)
{
    if (registers->set->word == 8)
        registers->wide[index] = value;
    else
        registers->narrow[index] = (uint32_t)value;
}

struct user_state registers_for_unwinding(pid_t tid, const struct thread_registers *registers,
                                          uint64_t values[RECORD_REGISTERS_MAX])
{
    const struct register_set *set = registers->set;
    struct thread_registers all = *registers;
    if (set->machine == EM_S390)
        exchange(tid, false, NT_FPREGSET, all.wide + S390_FLOATING, 17 * sizeof *all.wide);
    struct user_state state = {set->word == 8 ? REGISTERS_64 : REGISTERS_32, 0, values};
    for (unsigned bit = 0; bit < set->perf_count; bit++) {
        if (set->perf[bit] != NO) {
            state.register_mask |= UINT64_C(1) << bit;
            *values++ = registers_get(&all, set->perf[bit]);
        }
    }
    return state;
}
