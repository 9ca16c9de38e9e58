#include "common/target/go_table.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define TEXT_MAX 65536
#define DATA_MAX (UINT64_C(1) << 28)
#define INLINE_SERIES 2
#define INLINE_DATA 3

/* Words of the runtime's `moduledata`. A slice is an address, a length and a capacity. */
enum {
    MODULE_HEADER = 0,
    MODULE_NAMES = 1,
    MODULE_UNITS = 4,
    MODULE_FILES = 7,
    MODULE_VALUES = 10,
    MODULE_FUNCTIONS = 13,
    MODULE_INDEX = 16,
    MODULE_TEXT = 22,
    MODULE_DATA_1_18 = 38,
    MODULE_DATA_1_20 = 40,
    MODULE_WORDS,
};

/* Bytes that were read from the table, and a cursor over them. */
struct piece {
    uint8_t bytes[256];
    struct cursor in;
};

static struct cursor *read_piece(const struct go_table *table, struct go_memory memory,
                                 struct go_part part, uint64_t offset, size_t size,
                                 struct piece *piece)
{
    size = offset < part.size ? (size_t)MIN_OF(size, part.size - offset) : 0;
    size = memory.read(memory.context, part.address + offset, piece->bytes, size);
    piece->in = (struct cursor){piece->bytes, size, .big_endian = table->big_endian};
    return &piece->in;
}

static struct go_part slice_at(const uint64_t *words, int at, unsigned item_size)
{
    return (struct go_part){words[at], words[at + 1] * item_size};
}

static bool take_module(const uint64_t *words, struct go_memory memory, unsigned word,
                        struct go_table *table)
{
    struct piece piece;
    struct go_part header = {words[MODULE_HEADER], words[MODULE_NAMES] - words[MODULE_HEADER]};
    if (!header.size || header.size > sizeof piece.bytes ||
        words[MODULE_NAMES + 1] != words[MODULE_NAMES + 2])
        return false;
    struct cursor *in = read_piece(table, memory, header, 0, (size_t)header.size, &piece);
    uint32_t magic = cursor_u32(in);
    cursor_skip(in, 2);
    table->quantum = cursor_u8(in);
    bool same_word = cursor_u8(in) == word;
    uint64_t count = cursor_uint(in, word);
    table->has_start_lines = magic == MAGIC_1_20;
    table->count = (uint32_t)count;
    table->text = words[MODULE_TEXT];
    table->function_data = words[table->has_start_lines ? MODULE_DATA_1_20 : MODULE_DATA_1_18];
    table->names = slice_at(words, MODULE_NAMES, 1);
    table->units = slice_at(words, MODULE_UNITS, 4);
    table->files = slice_at(words, MODULE_FILES, 1);
    table->values = slice_at(words, MODULE_VALUES, 1);
    table->functions = slice_at(words, MODULE_FUNCTIONS, 1);
    return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && same_word && !in->failure &&
           table->quantum && count + 1 == words[MODULE_INDEX + 1] && count < UINT32_MAX &&
           count < table->functions.size / 8;
}

/* Some linkers leave a pointer's value in its relocation alone. */
static void relocate(Elf *elf, uint64_t address, unsigned word, u64_vector *words)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Rela entry;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
            if (!GELF_R_SYM(entry.r_info) && (entry.r_offset - address) / word < words->count)
                words->items[(entry.r_offset - address) / word] = (uint64_t)entry.r_addend;
    }
}

static bool search_words(const u64_vector *words, struct go_memory memory, unsigned word,
                         struct go_table *table)
{
    for (size_t i = 0; i + MODULE_WORDS <= words->count; i++)
        if (take_module(words->items + i, memory, word, table))
            return true;
    return false;
}

static bool search_section(Elf *elf, Elf_Scn *section, struct go_memory memory,
                           struct go_table *table)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) || header.sh_size > DATA_MAX)
        return false;
    Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf)
        return false;
    unsigned word = gelf_getclass(elf) == ELFCLASS64 ? 8 : 4;
    struct cursor in = {data->d_buf, data->d_size, .big_endian = table->big_endian};
    AUTO_VECTOR u64_vector words = {0};
    while (cursor_left(&in) >= word)
        vector_push(&words, cursor_uint(&in, word));
    if (search_words(&words, memory, word, table))
        return true;
    relocate(elf, header.sh_addr, word, &words);
    return search_words(&words, memory, word, table);
}

static Elf_Scn *section_named(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            text_equal(elf_strptr(elf, names, header.sh_name), name))
            return section;
    return NULL;
}

/*
 * The table has no section of its own in every kind of link, and from Go 1.26 it does not say where
 * the code starts. The runtime's record of the module has both.
 */
bool go_table_find(Elf *elf, struct go_memory memory, struct go_table *table)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return false;
    *table = (struct go_table){.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB};
    return search_section(elf, section_named(elf, ".go.module"), memory, table) ||
           search_section(elf, section_named(elf, ".noptrdata"), memory, table);
}

/* The index holds each function's entry and the place of its record, then the last one's end. */
static uint64_t entry_of(const struct go_table *table, struct go_memory memory, uint32_t index)
{
    struct piece piece;
    return table->text +
           cursor_u32(read_piece(table, memory, table->functions, UINT64_C(8) * index, 4, &piece));
}

uint32_t go_function_index(const struct go_table *table, struct go_memory memory, uint64_t address)
{
    uint32_t low = 0, high = table->count;
    if (address < entry_of(table, memory, low) || address >= entry_of(table, memory, high))
        return table->count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(address < entry_of(table, memory, middle) ? &high : &low) = middle;
    }
    return low;
}

/* Item `wanted` of the next `count`, or `absent`. */
static uint32_t pick(struct cursor *in, uint32_t count, uint32_t wanted, uint32_t absent)
{
    struct cursor items = cursor_sub(in, UINT64_C(4) * count);
    cursor_skip(&items, UINT64_C(4) * wanted);
    return wanted < count ? cursor_u32(&items) : absent;
}

bool go_function_read(const struct go_table *table, struct go_memory memory, uint32_t index,
                      struct go_function *function)
{
    struct piece piece;
    if (index >= table->count)
        return false;
    struct cursor *in =
        read_piece(table, memory, table->functions, UINT64_C(8) * index, 12, &piece);
    uint32_t entry = cursor_u32(in), record = cursor_u32(in), end = cursor_u32(in);
    *function = (struct go_function){table->text + entry, table->text + end};

    in = read_piece(table, memory, table->functions, record, sizeof piece.bytes, &piece);
    bool agrees = cursor_u32(in) == entry;
    function->name = cursor_u32(in);
    cursor_skip(in, 8); /* arguments, and the way out of deferred calls */
    function->frame_sizes = cursor_u32(in);
    function->files = cursor_u32(in);
    function->lines = cursor_u32(in);
    uint32_t series_count = cursor_u32(in);
    function->unit = cursor_u32(in);
    function->start_line = table->has_start_lines ? cursor_u32(in) : 0;
    cursor_skip(in, 1); /* a number that changes with each release */
    function->flags = cursor_u8(in);
    cursor_skip(in, 1);
    uint32_t data_count = cursor_u8(in);
    function->inlines = pick(in, series_count, INLINE_SERIES, 0);
    uint32_t calls = pick(in, data_count, INLINE_DATA, UINT32_MAX);
    function->inlined_calls = calls == UINT32_MAX ? 0 : table->function_data + calls;
    return agrees && end > entry && !in->failure;
}

void go_runs(const struct go_table *table, struct go_memory memory,
             const struct go_function *function, uint32_t series, go_run_vector *runs)
{
    struct piece piece = {0};
    struct cursor *in = &piece.in;
    uint64_t offset = series, address = function->entry;
    uint32_t value = UINT32_MAX;
    runs->count = 0;
    while (series && address < function->end) {
        if (cursor_left(in) < 10) {
            offset += in->at;
            read_piece(table, memory, table->values, offset, sizeof piece.bytes, &piece);
        }
        uint32_t change = cursor_uvar32(in);
        if (!change && runs->count)
            return;
        uint64_t size = (uint64_t)cursor_uvar32(in) * table->quantum;
        if (in->failure)
            return;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        address = MIN_OF(address + size, function->end);
        if (size || !runs->count)
            vector_push(runs, (struct go_run){address, (int32_t)value});
    }
}

int32_t go_runs_at(const go_run_vector *runs, uint64_t address)
{
    size_t low = 0, high = runs->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < runs->count ? runs->items[low].value : -1;
}

bool go_inlined_call(const struct go_table *table, struct go_memory memory,
                     const struct go_function *function, int32_t index,
                     struct go_inlined_call *call)
{
    struct piece piece;
    size_t size = table->has_start_lines ? 16 : 20;
    struct go_part calls = {function->inlined_calls, function->inlined_calls ? DATA_MAX : 0};
    struct cursor *in = read_piece(table, memory, calls, (uint64_t)index * size, size, &piece);
    cursor_skip(in, table->has_start_lines ? 4 : 12);
    call->name = cursor_u32(in);
    call->call = function->entry + cursor_u32(in);
    call->start_line = table->has_start_lines ? cursor_u32(in) : 0;
    return !in->failure && call->call < function->end;
}

/* An offset into the middle of a string shows that the table is not as expected. */
static const char *string_at(const struct go_table *table, struct go_memory memory,
                             struct go_part part, uint32_t offset, struct buffer *text)
{
    struct piece piece;
    text->size = 0;
    if (offset && cursor_u8(read_piece(table, memory, part, offset - 1, 1, &piece)))
        return "";
    while (text->size < TEXT_MAX) {
        size_t size = read_piece(table, memory, part, (uint64_t)offset + text->size,
                                 sizeof piece.bytes, &piece)
                          ->size;
        size_t length = strnlen((const char *)piece.bytes, size);
        buffer_append(text, piece.bytes, length);
        if (length < size)
            return buffer_text(text);
        if (!size)
            break;
    }
    return "";
}

const char *go_name(const struct go_table *table, struct go_memory memory, uint32_t name,
                    struct buffer *text)
{
    return string_at(table, memory, table->names, name, text);
}

const char *go_file(const struct go_table *table, struct go_memory memory,
                    const struct go_function *function, int32_t file, struct buffer *text)
{
    struct piece piece;
    struct cursor *in = read_piece(table, memory, table->units,
                                   4 * ((uint64_t)function->unit + (uint32_t)file), 4, &piece);
    uint32_t offset = cursor_u32(in);
    return file < 0 || in->failure ? "" : string_at(table, memory, table->files, offset, text);
}
