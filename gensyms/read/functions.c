#include "gensyms/read/functions.h"

#include "gensyms/read/aliases.h"
#include "gensyms/read/families.h"
#include "gensyms/read/go_functions.h"
#include "gensyms/read/plt.h"

#define MINIDEBUG_MAX (256u << 20)
#define X86_JUMP 0xe9
#define X86_JUMP_SIZE 5
#define X86_ENDBR_SIZE 4

struct gathering {
    const struct function_sources *sources;
    struct syms_builder *builder;
    symbol_vector symbols;
    struct elf_object *minidebug;
    struct arena arena;
};

static void gathering_free(struct gathering *gathering)
{
    vector_free(&gathering->symbols);
    elf_object_free(gathering->minidebug);
    arena_free(&gathering->arena);
}

static void warn(struct gathering *gathering, const struct elf_object *object, struct error *error)
{
    if (error)
        syms_builder_warn(gathering->builder, "%s: %s", object->path, error->message);
    error_free(error);
}

static void add_table(struct gathering *gathering, const struct elf_object *object,
                      enum syms_source source)
{
    const struct function_sources *sources = gathering->sources;
    struct symbol_table table;
    warn(gathering, object,
         source == SYMS_SOURCE_DYNSYM ? symbol_table_dynamic(object, &table)
                                      : symbol_table_static(object, &table));
    struct elf_symbols_request request = {object, sources->code, &sources->placement,
                                          &gathering->arena};
    size_t before = gathering->symbols.count;
    elf_symbols_read(&request, &table, &gathering->symbols);
    struct syms_header *header = &gathering->builder->header;
    if (gathering->symbols.count > before && source > header->source) {
        header->source = source;
        header->names_from = arena_string(&gathering->builder->arena, object->path);
    }
}

static struct error *add_minidebug(struct gathering *gathering)
{
    const struct elf_object *code = gathering->sources->code;
    const struct object_section *section = elf_object_section(code, ".gnu_debugdata");
    if (!section)
        return NULL;
    struct cursor in = elf_object_contents(code, section);
    struct bytes packed = cursor_bytes(&in, cursor_left(&in));
    TRY(elf_object_unpack(code->path, packed, MINIDEBUG_MAX, &gathering->minidebug));
    TRY(elf_object_load(gathering->minidebug));
    add_table(gathering, gathering->minidebug, SYMS_SOURCE_MINIDEBUG);
    return NULL;
}

static bool jump_target(const struct elf_object *code, const struct symbol *symbol,
                        uint64_t *target)
{
    if (symbol->size != X86_JUMP_SIZE && symbol->size != X86_ENDBR_SIZE + X86_JUMP_SIZE)
        return false;
    struct cursor in = elf_object_loaded_at(code, symbol->start + symbol->size - X86_JUMP_SIZE);
    bool jumps = cursor_u8(&in) == X86_JUMP;
    *target = symbol->start + symbol->size + (int32_t)cursor_u32(&in);
    return jumps && !in.failure;
}

/* Many x86 kernels export a vDSO function as one jump to its body, which has no symbol. */
static void add_vdso_bodies(const struct elf_object *code, symbol_vector *symbols)
{
    AUTO_VECTOR symbol_vector bodies = {0};
    vector_each (symbol, symbols) {
        struct symbol body = *symbol;
        body.size = 0;
        if (jump_target(code, symbol, &body.start) && !symbols_at(symbols, body.start)) {
            body.limit = elf_object_code_end(code, body.start);
            vector_push(&bodies, body);
        }
    }
    vector_each (body, &bodies)
        vector_push(symbols, *body);
}

static void choose_symbols(struct gathering *gathering)
{
    symbol_vector *symbols = &gathering->symbols;
    AUTO_VECTOR symbol_vector all = {
        must_copy(symbols->items, symbols->count * sizeof *symbols->items), symbols->count,
        symbols->count};
    symbols_choose(symbols);
    if (all.count > symbols->count)
        aliases_add(&all, symbols, gathering->sources->placement.bias, gathering->builder);
}

static void add_code_symbols(struct gathering *gathering, range_vector *frames)
{
    const struct elf_object *code = gathering->sources->code;
    struct syms_header *header = &gathering->builder->header;
    if (code->lost_sections)
        warn(gathering, code, error_new("its section headers are damaged or cut off"));
    add_table(gathering, code, SYMS_SOURCE_DYNSYM);
    if (header->source < SYMS_SOURCE_MINIDEBUG)
        warn(gathering, code, error_wrap(add_minidebug(gathering), ".gnu_debugdata"));
    struct go_table go;
    if (header->source < SYMS_SOURCE_SYMTAB && go_functions_find(code, &go)) {
        go_functions_add_symbols(code, &go, &gathering->arena, &gathering->symbols);
        header->source = SYMS_SOURCE_SYMTAB;
        header->names_from = arena_string(&gathering->builder->arena, code->path);
    }
    warn(gathering, code, frames_read(code, frames));
    choose_symbols(gathering);
    if (code->arch->vdso_jumps && strcmp(header->module.path, "[vdso]") == 0)
        add_vdso_bodies(code, &gathering->symbols);
    else
        plt_add_stubs(code, &gathering->arena, &gathering->symbols);
}

void functions_add_symbol(const struct symbol *symbol, uint64_t bias, struct syms_builder *builder)
{
    struct string_pool *strings = &builder->strings;
    vector_push(&builder->functions,
                (struct syms_function_row){
                    .start = symbol->start + bias,
                    .size = symbol->size,
                    .name = string_pool_add_sized(strings, (const char *)symbol->name.data,
                                                  symbol->name.size),
                    .path = string_pool_add(strings, symbol->file),
                    .flags = symbol->thumb ? SYMS_FUNCTION_THUMB : 0,
                    .owner = symbol->owner ? symbol->owner + bias : 0,
                });
}

void functions_add_named(const struct function_sources *sources, range_vector *frames,
                         struct syms_builder *builder)
{
    CLEANUP(gathering_free) struct gathering gathering = {sources, builder};
    builder->header.source = SYMS_SOURCE_FRAMES;
    if (sources->symbols)
        add_table(&gathering, sources->symbols, SYMS_SOURCE_SYMTAB);
    if (sources->code && sources->code->image.type != ET_REL)
        add_code_symbols(&gathering, frames);
    choose_symbols(&gathering);
    symbols_bound(&gathering.symbols, frames);
    vector_reserve(&builder->functions, gathering.symbols.count);
    vector_each (symbol, &gathering.symbols)
        functions_add_symbol(symbol, sources->placement.bias, builder);
    families_link(builder);
}

static int compare_rows(const void *a, const void *b)
{
    const struct syms_function_row *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

static void sort_rows(struct syms_builder *builder)
{
    for (size_t i = 1; i < builder->functions.count; i++) {
        if (builder->functions.items[i].start < builder->functions.items[i - 1].start) {
            vector_sort(&builder->functions, compare_rows);
            return;
        }
    }
}

size_t functions_add_unnamed(const range_vector *frames, uint64_t bias,
                             struct syms_builder *builder)
{
    sort_rows(builder);
    size_t named = builder->functions.count, next = 0;
    vector_each (frame, frames) {
        uint64_t start = frame->start + bias, end = frame->end + bias;
        const struct syms_function_row *rows = builder->functions.items;
        while (next < named && rows[next].start + rows[next].size <= start)
            next++;
        if (next < named)
            end = MIN_OF(end, rows[next].start);
        if (end > start)
            vector_push(&builder->functions,
                        (struct syms_function_row){.start = start, .size = end - start});
    }
    sort_rows(builder);
    return builder->functions.count - named;
}
