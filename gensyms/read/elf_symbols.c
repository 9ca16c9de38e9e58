#include "gensyms/read/elf_symbols.h"

#include "common/base/text.h"

#define PPC64_OLD_DESCRIPTOR_SIZE 24

struct reader {
    const struct elf_symbols_request *request;
    range_vector sections; /* by index: where each executable section is, else empty */
    const struct object_section *descriptors;
    const char *file;
    bool gold;
};

static void place_sections(struct reader *reader)
{
    const struct elf_object *object = reader->request->object;
    vector_each (section, &object->sections) {
        struct range *range = vector_add(&reader->sections);
        uint64_t address = section->header.sh_addr;
        /* .init is freed once a module has started, so other code has its addresses. */
        if (section->header.sh_flags & SHF_EXECINSTR &&
            (object->image.type != ET_REL ||
             (placement_find(reader->request->placement, section->name, &address) &&
              !text_starts_with(section->name, ".init"))))
            *range = (struct range){address, address + section->header.sh_size};
    }
}

/* In ppc64's first ABI a function's symbol is a descriptor, whose first word is the entry. */
static bool follow_descriptor(const struct reader *reader, struct symbol *symbol)
{
    const struct elf_object *code = reader->request->code;
    if (!code)
        return false;
    struct cursor in = elf_object_loaded_at(code, symbol->start);
    symbol->start = cursor_u64(&in);
    symbol->limit = elf_object_code_end(code, symbol->start);
    if (symbol->size == PPC64_OLD_DESCRIPTOR_SIZE)
        symbol->size = 0;
    return !in.failure;
}

static bool locate(const struct reader *reader, const struct table_symbol *entry,
                   struct symbol *symbol)
{
    const struct elf_object *object = reader->request->object;
    symbol->start = entry->value;
    symbol->size = entry->size;
    if (symbol->kind >= SYMBOL_FUNCTION && object->machine->mode_bit) {
        symbol->thumb = object->machine->thumb && entry->value & 1;
        symbol->start &= ~(uint64_t)1;
    }
    if (!reader->sections.count) {
        symbol->limit =
            symbol->kind >= SYMBOL_FUNCTION ? elf_object_code_end(object, symbol->start) : 0;
        return true;
    }
    if (entry->section >= reader->sections.count)
        return false;
    if (elf_object_section_at(object, entry->section) == reader->descriptors)
        return symbol->kind >= SYMBOL_FUNCTION && follow_descriptor(reader, symbol);
    struct range section = reader->sections.items[entry->section];
    if (object->image.type == ET_REL)
        symbol->start += section.start;
    symbol->limit = section.end;
    return symbol->start >= section.start;
}

/* Assemblers' own labels, and the marks between ARM's or RISC-V's code and data. */
static bool is_annotation(const struct table_symbol *entry)
{
    const char *name = entry->name;
    return entry->type == STT_NOTYPE &&
           (name[0] == '$' || text_starts_with(name, ".L") || text_starts_with(name, ".annobin"));
}

static bool classify(const struct table_symbol *entry, struct symbol *symbol)
{
    if (entry->type == STT_FUNC)
        symbol->kind = SYMBOL_FUNCTION;
    else if (entry->type == STT_GNU_IFUNC)
        symbol->kind = SYMBOL_INDIRECT;
    else if (entry->type == STT_NOTYPE)
        symbol->kind = symbols_kind_of_label(text_bytes(entry->name));
    else if (entry->type != STT_OBJECT)
        return false;

    if (entry->binding == STB_LOCAL || entry->visibility == STV_HIDDEN ||
        entry->visibility == STV_INTERNAL)
        symbol->reach = SYMBOL_LOCAL;
    else if (entry->old_version)
        symbol->reach = SYMBOL_OLD_VERSION;
    else
        symbol->reach = entry->binding == STB_WEAK ? SYMBOL_WEAK : SYMBOL_GLOBAL;
    return true;
}

static void set_name(const struct reader *reader, const char *name, struct symbol *symbol)
{
    const struct elf_arch *arch = reader->request->object->arch;
    const char *target = arch->stub_target ? arch->stub_target(name) : NULL;
    if (target) {
        int length = (int)strcspn(target, "@");
        symbol->name = text_bytes(arena_format(reader->request->arena, "%.*s@plt", length, target));
        return;
    }
    if (reader->descriptors && name[0] == '.' && name[1])
        name++;
    symbol->name = text_bytes(name);
    const char *version = strchr(name + 1, '@');
    /* Go's names hold a module's version after an @, and are no symbol versions. */
    if (!version || strchr(name, '/') || strcmp(version, "@plt") == 0)
        return;
    symbol->name.size = version - name;
    if (version[1] != '@' && symbol->reach != SYMBOL_LOCAL)
        symbol->reach = SYMBOL_OLD_VERSION;
}

static void set_file(struct reader *reader, const char *name)
{
    bool useless = !*name || strcmp(name, "<artificial>") == 0;
    /* gold lists the symbols that it made local under the last file, which is the run time's. */
    if (reader->gold && (text_starts_with(name, "crt") || text_ends_with(name, ".o")))
        useless = true;
    reader->file = useless ? NULL : name;
}

void elf_symbols_read(const struct elf_symbols_request *request, const struct symbol_table *table,
                      symbol_vector *symbols)
{
    const struct elf_object *object = request->object;
    struct reader reader = {request, .gold = elf_object_section(object, ".note.gnu.gold-version")};
    if (object->arch->descriptors)
        reader.descriptors = elf_object_section(object, object->arch->descriptors);
    place_sections(&reader);

    struct table_symbol entry;
    for (size_t i = 1; symbol_table_get(table, i, &entry); i++) {
        if (entry.type == STT_FILE)
            set_file(&reader, entry.name);
        struct symbol symbol = {0};
        if (!entry.section || !entry.name[0] || is_annotation(&entry) ||
            !classify(&entry, &symbol) || !locate(&reader, &entry, &symbol) ||
            symbol.start >= symbol.limit)
            continue;
        set_name(&reader, entry.name, &symbol);
        if (entry.binding == STB_LOCAL && entry.visibility == STV_DEFAULT)
            symbol.file = reader.file;
        vector_push(symbols, symbol);
    }
    vector_free(&reader.sections);
}
