/*
 * Turns a thread's registers and a copy of its stack into frames.
 *
 * Each frame is left by its module's call frame information, or failing that by its frame pointer.
 * A step that cannot be trusted ends the stack, which is then reported as incomplete.
 */
#pragma once

#include "collect/unwind/arch.h"
#include "common/target/elf_image.h"
#include "formats/trc/cut.h"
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
    /* See runtime_omits_frame_pointers(). It may be NULL. */
    bool (*omits_frame_pointers)(void *context);
};

struct unwind_sample {
    struct unwind_registers registers;
    struct bytes stack; /* the memory from the stack pointer up */
    /* The return addresses that the kernel found by frame pointers, if it was asked. */
    const uint64_t *chain;
    size_t chain_count;
    uint64_t
        *bottoms; /* if set, it receives each frame's stack pointer, or 0 where that is unknown */
};

/* Caches tables and rules by module key, within a fixed budget. It holds no descriptor. */
struct unwinder *unwinder_new(void) NEVER_NULL;
void unwinder_free(struct unwinder *unwinder);
DEFINE_AUTO(unwinder, unwinder_free)

/*
 * Fills `frames`, innermost first, and returns how many: at least one, if `capacity` allows.
 */
size_t unwind_stack(struct unwinder *unwinder, const struct unwind_space *space,
                    const struct unwind_sample *sample, struct trc_frame *frames, size_t capacity,
                    enum trc_cut *cut);

/*
 * For a chain that the kernel found by frame pointers, with no copy of the stack: drops the frames
 * that it is known to have invented, and gives how many are left. `arch` may be NULL.
 */
size_t unwind_check_chain(struct unwinder *unwinder, const struct unwind_space *space,
                          const struct unwind_arch *arch, struct trc_frame *frames, size_t count,
                          enum trc_cut *cut);
