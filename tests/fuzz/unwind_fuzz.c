/* An ELF file through the collector's unwinder, with a stack that returns to all over its code. */
#include "collect/unwind/unwind.h"
#include "tests/support/memory_file.h"

#define START 0x10000000
#define STACK 0x7f000000
#define STACK_WORDS 128
#define SAMPLES 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct subject {
    struct trc_keyed_mapping mapping;
    int fd;
};

static const struct trc_keyed_mapping *find(void *context, uint64_t address)
{
    const struct subject *subject = context;
    return address - START < subject->mapping.size ? &subject->mapping : NULL;
}

static bool lend_file(void *context, const struct trc_keyed_mapping *mapping,
                      struct elf_source *file)
{
    (void)mapping;
    *file = elf_source_file(((struct subject *)context)->fd, 0);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_MEMORY_FILE struct memory_file file = memory_file_of((struct bytes){data, size});
    AUTO_ARENA struct arena arena = {0};
    struct elf_image image;
    if (error_discard(
            elf_image_read(elf_source_file(file.fd, 0), ELF_HEADERS_ONLY, &arena, &image)))
        return 0;
    struct trc_keyed_module module = {1, image.module};
    module.info.kind = MODULE_SHARED;
    module.info.path = "/lib/subject.so";
    struct subject subject = {{1, &module, START, size}, file.fd};
    struct unwind_sample sample = {{unwind_arch_of_elf(image.module.machine, image.module.bits)}};
    AUTO_BUFFER struct buffer stack = {0};
    for (uint64_t i = 0, width = image.module.bits / 8; i < STACK_WORDS; i++) {
        uint64_t word = i % 4 ? START + i * 86 % size : STACK + (i + 4) * width;
        for (uint64_t k = 0; k < width; k++)
            buffer_put_u8(&stack,
                          (uint8_t)(word >> 8 * (image.module.big_endian ? width - 1 - k : k)));
    }
    sample.stack = buffer_bytes(&stack);
    sample.registers.known = (UINT64_C(1) << UNWIND_REGISTER_COUNT) - 1;
    for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
        sample.registers.values[i] = STACK;
    AUTO(unwinder) struct unwinder *unwinder = unwinder_new();
    struct trc_frame frames[32];
    enum trc_cut cut;
    for (size_t i = 0; sample.registers.arch && i < SAMPLES; i++) {
        sample.registers.pc = START + i * size / SAMPLES / 2 * 2;
        if (!unwind_stack(unwinder, &(struct unwind_space){&subject, find, lend_file}, &sample,
                          frames, COUNT_OF(frames), &cut))
            abort();
    }
    return 0;
}
