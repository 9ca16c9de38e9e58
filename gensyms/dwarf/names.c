#include "gensyms/dwarf/names.h"

#include <ctype.h>

#include "common/base/text.h"

/* Damaged references can go round in a circle. */
#define LINKS_MAX 16
#define CONTAINERS_MAX 64

/* What an entry says together with the entries that it completes. */
struct facts {
    const char *name, *linkage_name;
    bool external, has_file;
    uint16_t tag;
    uint32_t line;
    struct debug_unit *file_unit;
    uint64_t file;
    struct debug_ref origin;      /* of an out-of-line copy; otherwise the entry itself */
    struct debug_ref declaration; /* the end of the chain, which is inside its containers */
};

void debug_names_free(struct debug_names *names)
{
    vector_free(&names->descriptions);
    map_free(&names->by_entry);
    map_free(&names->by_description);
    map_free(&names->paths);
    map_free(&names->copies);
    buffer_free(&names->text);
}

uint32_t debug_names_path(struct debug_names *names, struct debug_unit *unit, uint64_t file)
{
    uint32_t *path = map_at(&names->paths, (uintptr_t)unit, file);
    if (*path != MAP_NONE)
        return *path;
    const struct debug_file_table *files =
        unit == names->unit ? names->files : debug_shared_files(unit);
    const struct debug_source *source = debug_source_path(files, file, &names->text);
    *path = source ? string_pool_add(&names->out->rows.strings, buffer_text(&names->text)) : 0;
    /* Assemblers write zeros for a file whose checksum they were not told. */
    static const uint8_t zeros[SYMS_MD5_SIZE];
    if (*path && source->md5 && memcmp(source->md5, zeros, sizeof zeros)) {
        struct syms_checksum_row row = {.path = *path};
        memcpy(row.md5, source->md5, sizeof row.md5);
        vector_push(&names->out->rows.checksums, row);
    }
    return *path;
}

static struct facts gather(struct debug_ref ref)
{
    struct facts facts = {.origin = ref};
    struct debug_entry entry;
    for (unsigned links = 0; links < LINKS_MAX && debug_entry_at(ref, &entry); links++) {
        facts.declaration = ref;
        facts.tag = entry.abbrev->tag;
        facts.external |= debug_entry_number(&entry, SLOT_EXTERNAL) != 0;
        if (!facts.name)
            facts.name = debug_entry_string(ref.unit, &entry, SLOT_NAME);
        if (!facts.linkage_name)
            facts.linkage_name = debug_entry_string(ref.unit, &entry, SLOT_LINKAGE_NAME);
        if (!facts.line)
            facts.line = debug_entry_number(&entry, SLOT_DECL_LINE);
        if (!facts.has_file && debug_entry_has(&entry, SLOT_DECL_FILE)) {
            facts.has_file = true;
            facts.file_unit = ref.unit;
            facts.file = debug_entry_number(&entry, SLOT_DECL_FILE);
        }
        bool copy = debug_entry_has(&entry, SLOT_ORIGIN);
        ref = debug_entry_ref(ref.unit, &entry, copy ? SLOT_ORIGIN : SLOT_SPECIFICATION);
        if (copy && !links)
            facts.origin = ref;
    }
    return facts;
}

static struct facts container_of(const struct debug_names *names, struct debug_ref ref)
{
    struct debug_outline own = {names->tree->containers.items, names->tree->containers.count};
    size_t offset = debug_outline_parent(
        ref.unit == names->unit ? &own : debug_shared_outline(ref.unit), ref.offset);
    return offset ? gather((struct debug_ref){ref.unit, offset}) : (struct facts){0};
}

/* Spelled as the demangler would, but for a lambda, whose number is not recorded. */
static void append_container(struct buffer *out, const struct facts *container,
                             const struct facts *member)
{
    if (container->name)
        buffer_append_text(out, container->name);
    else if (container->tag == DW_TAG_namespace)
        buffer_append_text(out, "(anonymous namespace)");
    else if (!member->name || !text_starts_with(member->name, "operator()"))
        buffer_append_text(out, "{unnamed type}");
    else if (container->line || member->line)
        buffer_printf(out, "{lambda:%u}", container->line ? container->line : member->line);
    else
        buffer_append_text(out, "{lambda}");
    buffer_append_text(out, "::");
}

static void append_containers(struct debug_names *names, const struct facts *member, unsigned depth)
{
    struct facts container = container_of(names, member->declaration);
    if (!container.tag || depth == CONTAINERS_MAX || names->text.size > STRING_MAX)
        return;
    append_containers(names, &container, depth + 1);
    append_container(&names->text, &container, member);
}

/* Whether the symbol can be that of a function of this name: a linker may have folded twins. */
static bool spells(const char *symbol, const char *name)
{
    if (!text_starts_with(symbol, "_Z"))
        return false;
    if (text_starts_with(name, "operator") && !isalnum((unsigned char)name[8]) && name[8] != '_')
        return name[8] != '(' || strstr(symbol, "cl");
    name += name[0] == '~';
    int size = (int)strcspn(name, "<");
    AUTO_FREE char *mangled = must_format("%d%.*s", size, size, name);
    return strstr(symbol, mangled) != NULL;
}

/* gcc gives no linkage name to a C++ function that is local to its unit, but its copy has one. */
static uint32_t symbol_of_copy(struct debug_names *names, const struct facts *function,
                               struct debug_ref ref)
{
    const struct debug_tree *tree = names->tree;
    if (!names->copies.count)
        for (size_t i = 0; i < tree->copies.count; i++)
            map_intern(&names->copies, (uintptr_t)tree->copies.items[i].entry.unit,
                       tree->copies.items[i].entry.offset, i);
    uint32_t index = map_get(&names->copies, (uintptr_t)ref.unit, ref.offset);
    if (index == MAP_NONE)
        index = map_get(&names->copies, (uintptr_t)function->origin.unit, function->origin.offset);
    if (index == MAP_NONE)
        return 0;
    const char *symbol =
        debug_functions_name_at(names->functions, tree->copies.items[index].address);
    if (!symbol || !spells(symbol, function->name))
        return 0;
    return string_pool_add_sized(&names->out->rows.strings, symbol, strcspn(symbol, "."));
}

enum language {
    LANGUAGE_FLAT, /* a function's name is its symbol */
    LANGUAGE_CXX,
    LANGUAGE_RUST,
    LANGUAGE_GNU_FORTRAN,
};

static enum language language_of(const struct debug_unit *unit)
{
    enum {
        CXX_17 = 0x2a,
        CXX_20 = 0x2b,
        FORTRAN_18 = 0x2d
    };
    switch (unit->language) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case CXX_17:
    case CXX_20:
    case DW_LANG_ObjC_plus_plus:
        return LANGUAGE_CXX;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case FORTRAN_18:
        return unit->producer && text_starts_with(unit->producer, "GNU") ? LANGUAGE_GNU_FORTRAN
                                                                         : LANGUAGE_FLAT;
    default:
        return LANGUAGE_FLAT;
    }
}

/* For a function with no linkage name: what comes nearest to its symbol once that is demangled. */
static uint32_t make_name(struct debug_names *names, const struct facts *function,
                          struct debug_ref ref, uint32_t path)
{
    struct string_pool *strings = &names->out->rows.strings;
    const struct debug_unit *home = function->declaration.unit;
    enum language language = language_of(home->language ? home : names->unit);
    if (language == LANGUAGE_FLAT)
        return string_pool_add(strings, function->name);
    struct facts container = container_of(names, function->declaration);
    names->text.size = 0;
    if (language == LANGUAGE_GNU_FORTRAN) {
        if (container.tag == DW_TAG_module && container.name && !function->external)
            buffer_printf(&names->text, "__%s_MOD_", container.name);
    } else if (!function->external || container.tag != DW_TAG_namespace) {
        /* The exception is extern "C" or #[no_mangle], whose symbol has no namespace. */
        append_containers(names, function, 0);
    }
    buffer_append_text(&names->text, function->name);
    struct debug_local local = {string_pool_add(strings, buffer_text(&names->text)), path,
                                function->line};
    if (language == LANGUAGE_CXX) {
        local.symbol = symbol_of_copy(names, function, ref);
        vector_push(&names->out->locals, local);
    }
    return local.symbol ? local.symbol : local.name;
}

uint32_t debug_names_describe(struct debug_names *names, struct debug_ref function)
{
    uint32_t *index = map_at(&names->by_entry, (uintptr_t)function.unit, function.offset);
    if (*index != MAP_NONE)
        return *index;
    struct facts facts = gather(function);
    struct debug_description description = {.line = facts.line};
    if (facts.has_file)
        description.path = debug_names_path(names, facts.file_unit, facts.file);
    if (facts.linkage_name)
        description.name = string_pool_add(&names->out->rows.strings, facts.linkage_name);
    else if (facts.name)
        description.name = make_name(names, &facts, function, description.path);
    names->broken_links += !facts.declaration.unit;
    *index = map_intern(&names->by_description, map_pair(description.name, description.path),
                        description.line, names->descriptions.count);
    if (*index == names->descriptions.count)
        vector_push(&names->descriptions, description);
    return *index;
}
