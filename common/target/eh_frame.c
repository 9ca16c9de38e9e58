#include "common/target/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "common/base/map.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0xf0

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

/* libdw splits entries into their fields, and leaves the pointers in them encoded. */
static int entry_at(const struct cursor *section, unsigned word, Dwarf_Off offset, Dwarf_Off *next,
                    Dwarf_CFI_Entry *entry)
{
    const unsigned char ident[EI_NIDENT] = {[EI_CLASS] = word == 8 ? ELFCLASS64 : ELFCLASS32,
                                            [EI_DATA] =
                                                section->big_endian ? ELFDATA2MSB : ELFDATA2LSB};
    Elf_Data data = {.d_buf = (void *)section->data, .d_size = section->size};
    return offset < section->size ? dwarf_next_cfi(ident, &data, true, offset, next, entry) : 1;
}

/* How the FDEs of the CIE at `offset` give addresses; DW_EH_PE_omit when that cannot be told. */
static unsigned encoding_of(const struct cursor *section, unsigned word, Dwarf_Off offset)
{
    Dwarf_CFI_Entry entry;
    if (entry_at(section, word, offset, &offset, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    struct cursor in = {entry.cie.augmentation_data, entry.cie.augmentation_data_size};
    for (const char *letter = entry.cie.augmentation; *entry.cie.augmentation == 'z' && *letter;
         letter++) {
        unsigned encoding = strchr("RLP", *letter) ? cursor_u8(&in) : 0;
        if (*letter == 'R')
            return in.failure ? DW_EH_PE_omit : encoding;
        if (*letter == 'P')
            read_value(&in, encoding, word);
    }
    return DW_EH_PE_absptr;
}

struct error *eh_frame_ranges(struct cursor in, uint64_t address, unsigned word,
                              range_vector *ranges)
{
    AUTO_MAP struct map encodings = {0}; /* by the offset of the CIE */
    while (cursor_left(&in)) {
        size_t offset = in.at;
        Dwarf_Off next;
        Dwarf_CFI_Entry entry;
        /* Older versions of libdw take the terminator for damage. */
        if (!cursor_u32(&in))
            break;
        if (entry_at(&in, word, offset, &next, &entry) != 0) {
            cursor_fail(&in, "an entry is cut short or malformed");
            break;
        }
        cursor_seek(&in, next);
        if (dwarf_cfi_cie_p(&entry))
            continue;
        uint32_t *encoding = map_at(&encodings, entry.fde.CIE_pointer, 0);
        if (*encoding == MAP_NONE)
            *encoding = encoding_of(&in, word, entry.fde.CIE_pointer);
        struct cursor fde = {in.data, entry.fde.end - in.data, entry.fde.start - in.data,
                             in.big_endian};
        uint64_t start = read_pointer(&fde, *encoding, word, address);
        uint64_t size = read_value(&fde, *encoding, word);
        if (fde.failure)
            cursor_fail(&in, fde.failure);
        else if (size && size <= UINT32_MAX && start + size > start)
            vector_push(ranges, (struct range){start, start + size});
    }
    return error_wrap(cursor_error(&in), ".eh_frame is damaged");
}

struct error *eh_index_read(struct cursor in, uint64_t address, unsigned word,
                            struct eh_index *index)
{
    unsigned version = cursor_u8(&in), pointer = cursor_u8(&in), count = cursor_u8(&in);
    unsigned rows = cursor_u8(&in);
    *index = (struct eh_index){address, read_pointer(&in, pointer, word, address), .word = word};
    TRY(error_wrap(cursor_error(&in), ".eh_frame_hdr is damaged"));
    if (version == 1 && pointer == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) && count == DW_EH_PE_udata4 &&
        rows == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        index->count = cursor_u32(&in);
    return NULL;
}

/* Column 0 is a function's address, and column 1 its entry's. */
static uint64_t index_cell(const struct eh_index *index, struct cursor in, size_t row,
                           size_t column)
{
    cursor_seek(&in, EH_INDEX_HEADER_SIZE + row * 8 + column * 4);
    uint64_t address = index->address + (uint64_t)(int32_t)cursor_u32(&in);
    return index->word == 4 ? (uint32_t)address : address;
}

uint64_t eh_index_find(const struct eh_index *index, struct cursor in, uint64_t address)
{
    size_t low = 0, high = index->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(index_cell(index, in, middle, 0) <= address ? &low : &high) = middle;
    }
    return index_cell(index, in, low, 1);
}
