#include "gensyms/read/frames.h"

#include <dwarf.h>

#include "common/base/map.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0xf0
#define LONG_LENGTH 0xffffffff

struct eh_frame {
    struct cursor section;
    uint64_t address;
    unsigned word;
    struct map encodings; /* of FDE addresses, by the offset of the CIE */
};

static void eh_frame_free(struct eh_frame *frame)
{
    map_free(&frame->encodings);
}

static uint64_t read_value(struct cursor *in, unsigned encoding, unsigned word)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return cursor_uint(in, word);
    case DW_EH_PE_uleb128:
        return cursor_uvar(in);
    case DW_EH_PE_sleb128:
        return cursor_sleb(in);
    case DW_EH_PE_udata2:
        return cursor_u16(in);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_u16(in);
    case DW_EH_PE_udata4:
        return cursor_u32(in);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_u32(in);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(in);
    default:
        cursor_fail(in, "unknown pointer encoding");
        return 0;
    }
}

/* `base` is the address of the cursor's first byte. */
static uint64_t read_pointer(struct cursor *in, unsigned encoding, unsigned word, uint64_t base)
{
    uint64_t here = base + in->at, value = read_value(in, encoding, word);
    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        value += here;
    else if (encoding & BASE_MASK)
        cursor_fail(in, "unknown pointer base");
    return word == 4 ? (uint32_t)value : value;
}

static uint64_t read_length(struct cursor *in)
{
    uint64_t length = cursor_u32(in);
    return length == LONG_LENGTH ? cursor_u64(in) : length;
}

/* DW_EH_PE_omit when the entry cannot be understood. */
static unsigned read_cie(struct cursor in, uint64_t offset, unsigned word)
{
    cursor_seek(&in, offset);
    read_length(&in);
    uint32_t id = cursor_u32(&in);
    uint8_t version = cursor_u8(&in);
    const char *augmentation = cursor_string(&in);
    if (in.failure || id != 0)
        return DW_EH_PE_omit;
    if (augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    cursor_skip(&in, version >= 4 ? 2 : 0);
    cursor_uvar(&in);
    cursor_sleb(&in);
    if (version == 1)
        cursor_u8(&in);
    else
        cursor_uvar(&in);
    cursor_uvar(&in);
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'R') {
            unsigned encoding = cursor_u8(&in);
            return in.failure ? DW_EH_PE_omit : encoding;
        }
        if (*letter == 'L')
            cursor_u8(&in);
        else if (*letter == 'P')
            read_value(&in, cursor_u8(&in), word);
    }
    return DW_EH_PE_absptr;
}

static void read_entry(struct eh_frame *frame, struct cursor *entry, size_t offset,
                       range_vector *ranges)
{
    uint32_t back = cursor_u32(entry);
    if (back == 0)
        return;
    uint64_t cie = (uint64_t)offset - back;
    uint32_t *encoding = map_at(&frame->encodings, cie, 0);
    if (*encoding == MAP_NONE)
        *encoding = read_cie(frame->section, cie, frame->word);
    uint64_t start = read_pointer(entry, *encoding, frame->word, frame->address + offset);
    uint64_t size = read_value(entry, *encoding, frame->word);
    if (!entry->failure && size && size <= UINT32_MAX && start + size > start)
        vector_push(ranges, (struct range){start, start + size});
}

struct error *frames_parse_eh(struct cursor in, uint64_t address, unsigned word,
                              range_vector *ranges)
{
    CLEANUP(eh_frame_free) struct eh_frame frame = {in, address, word};
    for (uint64_t length; cursor_left(&in) && (length = read_length(&in));) {
        size_t offset = in.at;
        struct cursor entry = cursor_over(cursor_bytes(&in, length));
        entry.big_endian = in.big_endian;
        read_entry(&frame, &entry, offset, ranges);
        if (entry.failure)
            cursor_fail(&in, entry.failure);
    }
    return error_wrap(cursor_error(&in), ".eh_frame is damaged");
}

static struct error *read_eh_frame(const struct elf_object *object, range_vector *ranges)
{
    unsigned word = elf_object_word(object);
    const struct object_section *section = elf_object_section(object, ".eh_frame");
    if (section)
        return frames_parse_eh(elf_object_contents(object, section), section->header.sh_addr, word,
                               ranges);
    GElf_Phdr segment;
    if (object->sections.count || !elf_object_segment(object, PT_GNU_EH_FRAME, &segment))
        return NULL;
    struct cursor header = elf_object_loaded_at(object, segment.p_vaddr);
    cursor_skip(&header, 1);
    unsigned encoding = cursor_u8(&header);
    cursor_skip(&header, 2);
    uint64_t address = read_pointer(&header, encoding, word, segment.p_vaddr);
    TRY(error_wrap(cursor_error(&header), ".eh_frame_hdr is damaged"));
    return frames_parse_eh(elf_object_loaded_at(object, address), address, word, ranges);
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
