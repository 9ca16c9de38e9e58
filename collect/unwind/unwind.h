/*
 * Turns a thread's registers and a copy of its stack into frames.
 *
 * Each frame is left by its module's call frame information, or failing that by its frame pointer.
 * A step that cannot be trusted ends the stack, which is then reported as incomplete.
 */
#pragma once

#include "collect/unwind/arch.h"
#include "common/target/elf_image.h"
#include "formats/trc/writer.h"

/* The address space of the sampled process, at the moment of the sample. */
struct unwind_space {
    void *context;
    /* The executable mapping that holds `address`, or NULL. */
    const struct trc_keyed_mapping *(*find)(void *context, uint64_t address);
    /*
     * Lends the file of a mapping that `find` gave, until the next callback. False when there is
     * none that is known to be the right one. Asked only for addresses that are not yet cached.
     */
    bool (*lend_file)(void *context, const struct trc_keyed_mapping *mapping,
                      struct elf_source *file);
};

/* Caches tables and rules by module key, within a fixed budget. It holds no descriptor. */
struct unwinder *unwinder_new(void) NEVER_NULL;
void unwinder_free(struct unwinder *unwinder);
DEFINE_AUTO(unwinder, unwinder_free)

/*
 * Fills `frames`, innermost first, and returns how many: at least one, if `capacity` allows.
 * `stack` is the memory from the stack pointer up. *complete tells whether the last frame is the
 * thread's entry.
 */
size_t unwind_stack(struct unwinder *unwinder, const struct unwind_space *space,
                    const struct unwind_registers *registers, struct bytes stack,
                    struct trc_frame *frames, size_t capacity, bool *complete);

/*
 * For a chain of frames that the kernel found by frame pointers: whether `frame`, its outermost,
 * is where a thread starts, or is the C library's caller of main or of a thread's function.
 */
bool unwind_is_outermost(struct unwinder *unwinder, const struct unwind_space *space,
                         const struct trc_frame *frame);
