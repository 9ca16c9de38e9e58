#include "gensyms/read/symbol_table.h"

#define VERSION_HIDDEN 0x8000

static size_t entry_size(const struct symbol_table *table)
{
    return table->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static struct error *from_section(const struct elf_object *object, uint32_t type,
                                  struct symbol_table *table)
{
    *table = (struct symbol_table){.word = elf_object_word(object)};
    const struct object_section *section = elf_object_section_of_type(object, type);
    if (!section)
        return NULL;
    const struct object_section *strings = elf_object_section_at(object, section->header.sh_link);
    table->entries = elf_object_contents(object, section);
    table->strings = elf_object_contents(object, strings);
    table->count = table->entries.size / entry_size(table);
    if (table->entries.failure)
        return error_new("%s is damaged: %s", section->name, table->entries.failure);
    if (table->strings.failure || strings->header.sh_type != SHT_STRTAB) {
        table->strings = (struct cursor){0};
        return error_new("%s is damaged: its names are missing", section->name);
    }
    return NULL;
}

struct error *symbol_table_static(const struct elf_object *object, struct symbol_table *table)
{
    TRY(from_section(object, SHT_SYMTAB, table));
    table->wide_indexes =
        elf_object_contents(object, elf_object_section_of_type(object, SHT_SYMTAB_SHNDX));
    return NULL;
}

/* Only the end of the last hash chain tells how many symbols there are. */
static size_t count_from_gnu_hash(struct cursor in, unsigned word)
{
    uint32_t buckets = cursor_u32(&in), first = cursor_u32(&in), filters = cursor_u32(&in);
    cursor_skip(&in, 4 + (uint64_t)filters * word);
    uint32_t last = 0;
    for (uint32_t i = 0; i < buckets && !in.failure; i++) {
        uint32_t start = cursor_u32(&in);
        last = MAX_OF(last, start);
    }
    if (last < first)
        return first;
    cursor_skip(&in, (uint64_t)(last - first) * 4);
    while (!(cursor_u32(&in) & 1) && !in.failure)
        last++;
    return in.failure ? 0 : (size_t)last + 1;
}

static size_t count_from_hash(const struct elf_object *object, struct cursor in)
{
    unsigned width = object->arch->wide_hash ? elf_object_word(object) : 4;
    cursor_skip(&in, width);
    return cursor_uint(&in, width);
}

static void from_segment(const struct elf_object *object, struct symbol_table *table)
{
    GElf_Phdr segment;
    if (!elf_object_segment(object, PT_DYNAMIC, &segment))
        return;
    struct cursor in = elf_object_loaded_at(object, segment.p_vaddr);
    size_t count = 0;
    for (uint64_t tag; (tag = cursor_uint(&in, table->word)) != DT_NULL;) {
        struct cursor target = elf_object_loaded_at(object, cursor_uint(&in, table->word));
        if (tag == DT_SYMTAB)
            table->entries = target;
        else if (tag == DT_STRTAB)
            table->strings = target;
        else if (tag == DT_VERSYM)
            table->versions = target;
        else if (tag == DT_HASH && !count)
            count = count_from_hash(object, target);
        else if (tag == DT_GNU_HASH && !count)
            count = count_from_gnu_hash(target, table->word);
    }
    table->count = MIN_OF(count, table->entries.size / entry_size(table));
}

struct error *symbol_table_dynamic(const struct elf_object *object, struct symbol_table *table)
{
    TRY(from_section(object, SHT_DYNSYM, table));
    table->versions =
        elf_object_contents(object, elf_object_section_of_type(object, SHT_GNU_versym));
    if (!object->sections.count)
        from_segment(object, table);
    return NULL;
}

/* 0 when the array does not reach that far. */
static uint64_t element(struct cursor array, size_t index, unsigned width)
{
    cursor_seek(&array, (uint64_t)index * width);
    return cursor_uint(&array, width);
}

bool symbol_table_get(const struct symbol_table *table, size_t index, struct table_symbol *symbol)
{
    if (index >= table->count)
        return false;
    struct cursor in = table->entries, strings = table->strings;
    cursor_seek(&in, index * entry_size(table));
    cursor_seek(&strings, cursor_u32(&in));
    symbol->name = cursor_string(&strings);
    if (table->word == 4) {
        symbol->value = cursor_u32(&in);
        symbol->size = cursor_u32(&in);
    }
    uint8_t info = cursor_u8(&in);
    symbol->type = GELF_ST_TYPE(info);
    symbol->binding = GELF_ST_BIND(info);
    symbol->visibility = GELF_ST_VISIBILITY(cursor_u8(&in));
    symbol->section = cursor_u16(&in);
    if (table->word == 8) {
        symbol->value = cursor_u64(&in);
        symbol->size = cursor_u64(&in);
    }
    symbol->absolute = symbol->section == SHN_ABS;
    if (symbol->section >= SHN_LORESERVE)
        symbol->section =
            symbol->section == SHN_XINDEX ? element(table->wide_indexes, index, 4) : 0;
    symbol->old_version =
        table->versions.size && element(table->versions, index, 2) & VERSION_HIDDEN;
    return true;
}
