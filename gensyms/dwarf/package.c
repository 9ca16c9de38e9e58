#include "gensyms/dwarf/package.h"

#define COLUMNS_MAX 64

void debug_package_free(struct debug_package *package)
{
    debug_sections_free(&package->sections);
    map_free(&package->rows);
}

/* GNU's version 2 takes four bytes, and DWARF 5's two and padding. */
static uint32_t read_version(struct cursor *in)
{
    struct cursor narrow = *in;
    return cursor_u32(in) == 2 ? 2 : cursor_u16(&narrow);
}

static struct error *read_index(struct debug_package *package)
{
    struct cursor in = debug_cursor(&package->sections, DEBUG_CU_INDEX, 0);
    package->version = read_version(&in);
    if (!in.failure && package->version != 2 && package->version != 5)
        return error_new("version %u is unknown", package->version);
    package->column_count = cursor_u32(&in);
    package->row_count = cursor_u32(&in);
    uint64_t slots = cursor_u32(&in);
    if (package->column_count > COLUMNS_MAX)
        cursor_fail(&in, "it lists too many sections");
    struct cursor ids = in;
    cursor_skip(&in, slots * 8);
    for (; slots && !in.failure; slots--) {
        uint64_t id = cursor_u64(&ids);
        uint32_t row = cursor_u32(&in);
        if (row > package->row_count)
            cursor_fail(&in, "a unit is past the end of the table");
        else if (row)
            map_intern(&package->rows, id, 0, row - 1);
    }
    package->columns_at = in.at;
    cursor_skip(&in, (2 * (uint64_t)package->row_count + 1) * package->column_count * 4);
    return cursor_error(&in);
}

struct error *debug_package_open(const struct elf_object *elf, unsigned workers,
                                 struct debug_package *package)
{
    struct debug_loading how = {.split = true, .workers = workers};
    TRY(debug_sections_load(elf, &how, &package->sections));
    if (!package->sections.bytes[DEBUG_CU_INDEX].size)
        return error_new("it has no .debug_cu_index");
    return error_wrap(read_index(package), ".debug_cu_index");
}

/* DEBUG_SECTIONS for one that is not read. */
static enum debug_section section_of(const struct debug_package *package, uint32_t column)
{
    switch (column) {
    case 1:
        return DEBUG_INFO;
    case 3:
        return DEBUG_ABBREV;
    case 6:
        return DEBUG_STR_OFFSETS;
    case 8:
        return package->version == 5 ? DEBUG_RNGLISTS : DEBUG_SECTIONS;
    default:
        return DEBUG_SECTIONS;
    }
}

static struct cursor row_at(const struct debug_package *package, uint64_t row)
{
    return debug_cursor(&package->sections, DEBUG_CU_INDEX,
                        package->columns_at + row * package->column_count * 4);
}

struct error *debug_package_extract(const struct debug_package *package, uint64_t id,
                                    struct debug_file **file)
{
    uint64_t row = (uint64_t)map_get(&package->rows, id, 0) + 1;
    struct cursor columns = row_at(package, 0), offsets = row_at(package, row),
                  sizes = row_at(package, row + package->row_count);
    struct debug_sections own = {.big_endian = package->sections.big_endian};
    own.bytes[DEBUG_STR] = package->sections.bytes[DEBUG_STR];
    for (uint32_t i = 0; i < package->column_count; i++) {
        enum debug_section which = section_of(package, cursor_u32(&columns));
        uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        if (which == DEBUG_SECTIONS)
            continue;
        struct cursor in = debug_cursor(&package->sections, which, offset);
        own.bytes[which] = cursor_bytes(&in, size);
        if (in.failure)
            return error_new(".debug_cu_index: a unit lies outside its section");
    }
    *file = debug_file_over(&own);
    return NULL;
}
