#include "collect/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "collect/unwind/detached.h"
#include "collect/unwind/frame_image.h"

#define BLOCK_SIZE 4096
#define SECTION_COMPRESSED 0x800
/* What libdw keeps for a handle, and for each entry that it has parsed. */
#define HANDLE_COST 16384
#define ENTRY_COST 96

struct cfi {
    const struct layout *layout;
    size_t memory;
    struct frame_image eh_image, debug_image;
    struct frame_section entries, index;
    bool *block_loaded; /* NULL when there is no index, and all the entries have been loaded */
    Dwarf_CFI *eh, *debug;
    Dwarf *dwarf;
    bool eh_tried, debug_tried;
};

struct cfi *cfi_new(const struct layout *layout)
{
    struct cfi *cfi = must_calloc(1, sizeof *cfi);
    cfi->layout = layout;
    return cfi;
}

void cfi_free(struct cfi *cfi)
{
    if (!cfi)
        return;
    if (cfi->eh)
        dwarf_cfi_end(cfi->eh);
    dwarf_end(cfi->dwarf);
    frame_image_close(&cfi->eh_image);
    frame_image_close(&cfi->debug_image);
    free(cfi->block_loaded);
    free(cfi);
}

size_t cfi_memory(const struct cfi *cfi)
{
    return cfi->memory;
}

static void load(struct cfi *cfi, const struct elf_source *file,
                 const struct frame_section *section, uint64_t from, uint64_t size)
{
    cfi->memory += unwind_file_read(file, section->source.offset + from, section->bytes + from,
                                    (size_t)MIN_OF(size, section->source.size - from));
}

static struct cursor cursor_of(const struct cfi *cfi, const struct frame_section *section)
{
    return (struct cursor){section->bytes, (size_t)section->source.size,
                           .big_endian = cfi->layout->arch->big_endian};
}

static uint32_t u32_at(const struct cfi *cfi, uint64_t at)
{
    struct cursor in = cursor_of(cfi, &cfi->entries);
    cursor_seek(&in, at);
    return cursor_u32(&in);
}

static void load_blocks(struct cfi *cfi, const struct elf_source *file, uint64_t from,
                        uint64_t size)
{
    uint64_t end = MIN_OF(from + size, cfi->entries.source.size);
    for (uint64_t block = from / BLOCK_SIZE; block * BLOCK_SIZE < end; block++) {
        if (!cfi->block_loaded[block])
            load(cfi, file, &cfi->entries, block * BLOCK_SIZE, BLOCK_SIZE);
        cfi->block_loaded[block] = true;
    }
}

static void load_entry(struct cfi *cfi, const struct elf_source *file, uint64_t at)
{
    load_blocks(cfi, file, at, 8);
    load_blocks(cfi, file, at, (uint64_t)u32_at(cfi, at) + 4);
}

/* Reads the two entries that libdw is about to look at: the function's, and its common part. */
static void load_entries_for(struct cfi *cfi, const struct elf_source *file, uint64_t address)
{
    uint64_t at = eh_index_find(&cfi->layout->index, cursor_of(cfi, &cfi->index), address) -
                  cfi->entries.source.address;
    load_entry(cfi, file, at);
    load_entry(cfi, file, at + 4 - u32_at(cfi, at + 4));
}

static void open_eh_frame(struct cfi *cfi, const struct elf_source *file)
{
    const struct layout *layout = cfi->layout;
    struct frame_section sections[] = {{".eh_frame_hdr", SHF_ALLOC, layout->eh_frame_hdr},
                                       {".eh_frame", SHF_ALLOC, layout->eh_frame}};
    cfi->eh_tried = true;
    /* On ARM the section is usually just its terminator. */
    if (layout->eh_frame.size <= 4)
        return;
    bool indexed = layout->index.count && layout->eh_frame_hdr.size > EH_INDEX_HEADER_SIZE;
    if (!frame_image_open(&cfi->eh_image, layout->arch, sections + !indexed, indexed ? 2 : 1))
        return;
    cfi->index = sections[0];
    cfi->entries = sections[1];
    if (indexed) {
        load(cfi, file, &cfi->index, 0, UINT64_MAX);
        if (layout->index.count > (cfi->index.source.size - EH_INDEX_HEADER_SIZE) / 8)
            return;
        cfi->block_loaded = must_calloc(layout->eh_frame.size / BLOCK_SIZE + 1, sizeof(bool));
    } else {
        load(cfi, file, &cfi->entries, 0, UINT64_MAX);
        cfi->memory += 2 * layout->eh_frame.size;
    }
    cfi->memory += HANDLE_COST;
    cfi->eh = dwarf_getcfi_elf(cfi->eh_image.handle.elf);
}

static void load_debug_frame(struct cfi *cfi, const struct layout *layout,
                             const struct elf_source *file)
{
    struct frame_section section = {layout->debug_frame_gnu_zlib ? ".zdebug_frame" : ".debug_frame",
                                    layout->debug_frame_compressed ? SECTION_COMPRESSED : 0,
                                    layout->debug_frame};
    if (!frame_image_open(&cfi->debug_image, layout->arch, &section, 1))
        return;
    load(cfi, file, &section, 0, UINT64_MAX);
    cfi->memory += HANDLE_COST + 2 * section.source.size;
    cfi->dwarf = dwarf_begin_elf(cfi->debug_image.handle.elf, DWARF_C_READ, NULL);
    cfi->debug = cfi->dwarf ? dwarf_getcfi(cfi->dwarf) : NULL;
}

static void open_debug_frame(struct cfi *cfi, const struct elf_source *file)
{
    cfi->debug_tried = true;
    if (cfi->layout->debug_frame.size) {
        load_debug_frame(cfi, cfi->layout, file);
        return;
    }
    CLEANUP(layout_free) struct layout layout = {0};
    AUTO_CLOSE int fd = detached_frames_open(cfi->layout, file, &layout);
    struct elf_source detached = elf_source_file(fd, 0);
    if (fd >= 0)
        load_debug_frame(cfi, &layout, &detached);
}

static Dwarf_Frame *find_frame(struct cfi *cfi, const struct elf_source *file, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!cfi->eh_tried)
        open_eh_frame(cfi, file);
    if (cfi->eh && cfi->block_loaded)
        load_entries_for(cfi, file, address);
    cfi->memory += ENTRY_COST;
    if (cfi->eh && dwarf_cfi_addrframe(cfi->eh, address, &frame) == 0)
        return frame;
    if (!cfi->debug_tried)
        open_debug_frame(cfi, file);
    return cfi->debug && dwarf_cfi_addrframe(cfi->debug, address, &frame) == 0 ? frame : NULL;
}

static struct rule_value copy_expression(const Dwarf_Op *ops, size_t count,
                                         operation_vector *operations)
{
    if (count == 0 || count > UINT8_MAX)
        return rule_sum(SLOT_NONE, 0);
    struct rule_value value = {.offset = (int32_t)operations->count,
                               .operation_count = (uint8_t)count};
    for (size_t i = 0; i < count; i++) {
        struct rule_operation operation = {ops[i].atom, ops[i].number, ops[i].number2};
        if (ops[i].atom == DW_OP_skip || ops[i].atom == DW_OP_bra) {
            uint64_t target = ops[i].offset + 3 + (uint64_t)(int16_t)ops[i].number;
            for (operation.number = 0; operation.number < count; operation.number++)
                if (ops[operation.number].offset == target)
                    break;
        }
        vector_push(operations, operation);
    }
    return value;
}

static bool fits(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

static struct rule_value convert_value(const struct unwind_arch *arch, const Dwarf_Op *ops,
                                       size_t count, operation_vector *operations)
{
    if (count == 1 && ops->atom == DW_OP_bregx && fits(ops->number2))
        return rule_sum(unwind_arch_slot(arch, ops->number), (int32_t)ops->number2);
    if (count == 1 && ops->atom == DW_OP_call_frame_cfa)
        return rule_sum(SLOT_CFA, 0);
    if (count == 2 && ops->atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
        fits(ops[1].number))
        return rule_sum(SLOT_CFA, (int32_t)ops[1].number);
    return copy_expression(ops, count, operations);
}

enum register_state {
    REGISTER_UNDEFINED,
    REGISTER_SAME,
    REGISTER_SAVED
};

static enum register_state convert_register(const struct unwind_arch *arch, Dwarf_Frame *frame,
                                            int number, operation_vector *operations,
                                            struct rule_value *value)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    *value = rule_sum(SLOT_NONE, 0);
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return REGISTER_SAVED;
    if (count == 0)
        return ops ? REGISTER_UNDEFINED : REGISTER_SAME;
    if (count == 1 && ops->atom == DW_OP_regx) {
        value->base = unwind_arch_slot(arch, ops->number);
        return REGISTER_SAVED;
    }
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    *value = convert_value(arch, ops, count - is_value, operations);
    value->load = !is_value;
    return REGISTER_SAVED;
}

static bool convert(const struct unwind_arch *arch, Dwarf_Frame *frame,
                    operation_vector *operations, struct rule *rule)
{
    bool is_signal;
    Dwarf_Op *ops;
    size_t count;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (column < 0)
        return false;
    *rule = (struct rule){.kind = is_signal ? RULE_SIGNAL : RULE_EXACT};
    enum register_state state =
        convert_register(arch, frame, column, operations, &rule->return_address);
    if (state == REGISTER_UNDEFINED) {
        rule->kind = RULE_OUTERMOST;
        return true;
    }
    if (state == REGISTER_SAME)
        rule->return_address.base = unwind_arch_slot(arch, (uint64_t)column);
    if (dwarf_frame_cfa(frame, &ops, &count) != 0)
        return false;
    rule->cfa = convert_value(arch, ops, count, operations);
    /* libdw cannot tell a register that is undefined from one that has no rule: both are kept. */
    for (int number = 0; number <= MAX_OF(arch->slot_count - 1, arch->link_dwarf); number++) {
        struct rule_value value;
        uint8_t slot = unwind_arch_slot(arch, (uint64_t)number);
        if (slot != SLOT_NONE && number != column && (slot != arch->sp || is_signal) &&
            convert_register(arch, frame, number, operations, &value) == REGISTER_SAVED)
            rule_save(rule, slot, value);
    }
    return true;
}

bool cfi_rule(struct cfi *cfi, const struct elf_source *file, uint64_t address,
              operation_vector *operations, struct rule *rule)
{
    AUTO_FREE Dwarf_Frame *frame = find_frame(cfi, file, address);
    return frame && convert(cfi->layout->arch, frame, operations, rule);
}
