#include "gensyms/read/frames.h"

static struct error *read_eh_frame(const struct elf_object *object, range_vector *ranges)
{
    unsigned word = elf_object_word(object);
    const struct object_section *section = elf_object_section(object, ".eh_frame");
    if (section)
        return eh_frame_ranges(elf_object_contents(object, section), section->header.sh_addr, word,
                               ranges);
    GElf_Phdr segment;
    if (object->sections.count || !elf_object_segment(object, PT_GNU_EH_FRAME, &segment))
        return NULL;
    struct eh_index index;
    TRY(eh_index_read(elf_object_loaded_at(object, segment.p_vaddr), segment.p_vaddr, word,
                      &index));
    return eh_frame_ranges(elf_object_loaded_at(object, index.entries), index.entries, word,
                           ranges);
}

/* Entries give only starts. Each range runs to the end of the code until the next one cuts it. */
static void read_arm_index(const struct elf_object *object, range_vector *ranges)
{
    GElf_Phdr segment;
    if (!object->machine->exidx || !elf_object_segment(object, PT_ARM_EXIDX, &segment))
        return;
    struct cursor in = elf_object_loaded_at(object, segment.p_vaddr);
    while (in.at < segment.p_filesz && cursor_left(&in) >= 8) {
        uint32_t here = segment.p_vaddr + in.at, offset = cursor_u32(&in);
        uint32_t start = (here + offset + ((offset & 0x40000000) << 1)) & ~1u;
        cursor_skip(&in, 4);
        vector_push(ranges, (struct range){start, UINT32_MAX});
    }
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *left = a, *right = b;
    int order = COMPARE(left->start, right->start);
    return order ? order : COMPARE(right->end, left->end);
}

static void tidy(const struct elf_object *object, range_vector *ranges)
{
    vector_sort(ranges, compare_ranges);
    size_t kept = 0;
    uint64_t code_end = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        struct range range = ranges->items[i];
        if (range.start >= code_end)
            code_end = elf_object_code_end(object, range.start);
        range.end = MIN_OF(range.end, code_end);
        if (i + 1 < ranges->count)
            range.end = MIN_OF(range.end, ranges->items[i + 1].start);
        if (range.end > range.start)
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
}

struct error *frames_read(const struct elf_object *object, range_vector *ranges)
{
    struct error *error = read_eh_frame(object, ranges);
    read_arm_index(object, ranges);
    tidy(object, ranges);
    return error;
}
