#include "common/base/text.h"
#include "gensyms/dwarf/dwarf.h"
#include "gensyms/jit/readers.h"
#include "gensyms/read/functions.h"

typedef VECTOR(struct module_segment) segment_vector;

/* A run-time linker that hands out its objects writes each section's address into its header. */
static void list_placed_sections(const struct elf_object *object, segment_vector *placed)
{
    vector_each (section, &object->sections)
        if (section->header.sh_flags & SHF_ALLOC && section->header.sh_addr)
            vector_push(placed, (struct module_segment){.address = section->header.sh_addr,
                                                        .name = section->name});
}

/* Code that is in no section of the file can only have an absolute symbol. */
static void add_absolute_symbols(const struct symbol_table *table, symbol_vector *symbols)
{
    struct table_symbol entry;
    for (size_t i = 1; symbol_table_get(table, i, &entry); i++) {
        if (entry.section || !entry.name[0] || !entry.value || !entry.size ||
            (entry.type != STT_FUNC && entry.type != STT_NOTYPE))
            continue;
        vector_push(symbols, (struct symbol){
                                 .start = entry.value,
                                 .size = entry.size,
                                 .limit = UINT64_MAX,
                                 .name = text_bytes(entry.name),
                                 .kind = entry.type == STT_FUNC ? SYMBOL_FUNCTION : SYMBOL_LABEL,
                                 .reach = entry.binding == STB_LOCAL ? SYMBOL_LOCAL : SYMBOL_GLOBAL,
                             });
    }
}

static struct error *add_symbols(const struct elf_object *object, struct syms_builder *builder)
{
    struct symbol_table table;
    TRY(symbol_table_static(object, &table));
    if (!table.count)
        TRY(symbol_table_dynamic(object, &table));
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR segment_vector placed = {0};
    AUTO_VECTOR symbol_vector symbols = {0};
    list_placed_sections(object, &placed);
    struct placement placement = {.sections = placed.items, .section_count = placed.count};
    elf_symbols_read(&(struct elf_symbols_request){object, object, &placement, &arena}, &table,
                     &symbols);
    add_absolute_symbols(&table, &symbols);
    symbols_choose(&symbols);
    symbols_bound(&symbols, &(range_vector){0});
    vector_each (symbol, &symbols)
        functions_add_symbol(symbol, 0, builder);
    return NULL;
}

static struct error *add_subprograms(const struct jit_request *request,
                                     const struct elf_object *object, struct syms_builder *builder)
{
    if (!debug_info_present(object)) {
        builder->header.lines_problem = "the file has no DWARF";
        return NULL;
    }
    return debug_info_read(&(struct debug_request){.elf = object,
                                                   .full = request->full,
                                                   .addresses = request->addresses,
                                                   .address_count = request->address_count,
                                                   .add_functions = true},
                           builder);
}

struct error *jit_read_elf(const struct jit_request *request, struct syms_builder *builder)
{
    AUTO(elf_object) struct elf_object *object = NULL;
    TRY(elf_object_view(request->path, request->contents, &object));
    TRY(elf_object_load(object));
    AUTO(error) struct error *in_symbols = add_symbols(object, builder);
    AUTO(error) struct error *in_dwarf = add_subprograms(request, object, builder);
    if (!builder->functions.count && (in_symbols || in_dwarf))
        return in_symbols ? TAKE(in_symbols) : TAKE(in_dwarf);
    if (!builder->functions.count && (request->full || !debug_info_present(object)))
        return error_new("it has no function symbols with run-time addresses, and no DWARF "
                         "subprograms with them");
    if (in_symbols)
        syms_builder_warn(builder, "%s: %s", request->path, in_symbols->message);
    if (in_dwarf) {
        syms_builder_warn(builder, "%s", in_dwarf->message);
        builder->header.lines_problem = arena_string(&builder->arena, in_dwarf->message);
    }
    struct module_info *module = &builder->header.module;
    if (!module->machine) {
        module->machine = object->image.module.machine;
        module->bits = object->image.module.bits;
        module->big_endian = object->image.module.big_endian;
    }
    return NULL;
}
