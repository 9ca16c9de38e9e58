#include "collect/ptrace/registers.h"

#include <sys/uio.h>

#include "collect/ptrace/ptrace_abi.h"

bool registers_supported(void)
{
    return unwind_arch_of_elf(MACHINE_NATIVE, 64);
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
    for (const struct unwind_arch *arch = unwind_arch_of_elf(MACHINE_NATIVE, 64); arch;
         arch = arch->compat) {
        registers->set = &arch->ptrace;
        registers->machine = arch->machine;
        if (registers->size >= (size_t)arch->ptrace.word * arch->ptrace.word_count)
            return true;
    }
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
    if (set->floating_count)
        exchange(tid, false, NT_FPREGSET, all.wide + set->floating_at,
                 set->floating_count * sizeof *all.wide);
    struct user_state state = {set->word == 8 ? REGISTERS_64 : REGISTERS_32, 0, values};
    for (unsigned bit = 0; bit < set->perf.count; bit++) {
        if (set->perf.slots[bit] != REGISTER_ABSENT) {
            state.register_mask |= UINT64_C(1) << bit;
            *values++ = registers_get(&all, set->perf.slots[bit]);
        }
    }
    return state;
}
