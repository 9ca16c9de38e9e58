#include "collect/ptrace/frame_chain.h"

#include "collect/ptrace/call.h"
#include "collect/unwind/arch_table.h"

size_t frame_chain_read(const struct user_state *user, int memory, uint64_t chain[FRAME_CHAIN_MAX])
{
    struct unwind_registers registers;
    if (!unwind_registers_from_perf(unwind_arch_of_elf(MACHINE_NATIVE, 64), user->abi,
                                    user->register_mask, user->registers, &registers) ||
        !registers.arch || !unwind_arch_chains_frames(registers.arch))
        return 0;
    const struct unwind_arch *arch = registers.arch;
    uint64_t fp = registers.values[arch->fp], record[2];
    size_t count = 0;
    chain[count++] = registers.pc;
    for (; count < FRAME_CHAIN_MAX && fp && fp % arch->word == 0; fp = record[0]) {
        struct cursor copy = cursor_over(user->stack);
        copy.big_endian = arch->big_endian;
        cursor_seek(&copy, fp - registers.values[arch->sp]);
        for (size_t i = 0; i < COUNT_OF(record); i++)
            record[i] = arch->word == 8 ? cursor_u64(&copy) : cursor_u32(&copy);
        if (copy.failure && !call_read_words(memory, fp, arch->word, record, COUNT_OF(record)))
            break;
        chain[count++] = record[1];
    }
    return count;
}
