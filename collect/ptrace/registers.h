/* The registers of a stopped thread, on each architecture. */
#pragma once

#include <sys/types.h>

#include "collect/track/record.h"
#include "collect/unwind/arch_table.h"

struct thread_registers {
    const struct register_set *set;
    uint16_t machine;
    size_t size;
    union {
        uint64_t wide[64];
        uint32_t narrow[128];
    };
};

/* Whether this build knows the registers of its architecture. */
bool registers_supported(void);
/* False when the thread is gone, or its ABI is unknown. */
bool registers_read(pid_t tid, struct thread_registers *registers);
bool registers_write(pid_t tid, struct thread_registers *registers);
/* Reads or writes a register set that is a single 32-bit word. */
bool registers_exchange_word(pid_t tid, bool write, unsigned note_type, uint32_t *value);

uint64_t registers_get(const struct thread_registers *registers, unsigned index);
int64_t registers_get_signed(const struct thread_registers *registers, unsigned index);
void registers_put(struct thread_registers *registers, unsigned index, uint64_t value);

/* As perf events would deliver them. The result points to `values`, and has no stack yet. */
struct user_state registers_for_unwinding(pid_t tid, const struct thread_registers *registers,
                                          uint64_t values[RECORD_REGISTERS_MAX]);
