#include "postproc/export/firefox_tables.h"

#include "postproc/export/stacks.h"

#define RESOURCE_LIBRARY 1
#define COLUMNS_MAX 9

/* Cells that are not numbers. */
#define CELL_NULL INT64_MIN
#define CELL_FALSE (INT64_MIN + 1)

/* The profiler takes addresses for 32-bit offsets into a library. */
#define ADDRESS_MAX INT32_MAX

enum table_id {
    STACKS,
    FRAMES,
    FUNCTIONS,
    RESOURCES,
    SYMBOLS,
    TABLE_COUNT,
};

static const struct {
    const char *name;
    const char *columns[COLUMNS_MAX + 1];
} layouts[TABLE_COUNT] = {
    [STACKS] = {"stackTable", {"prefix", "frame"}},
    [FRAMES] = {"frameTable",
                {"address", "inlineDepth", "category", "subcategory", "func", "nativeSymbol",
                 "innerWindowID", "line", "column"}},
    [FUNCTIONS] = {"funcTable",
                   {"name", "isJS", "relevantForJS", "resource", "source", "lineNumber",
                    "columnNumber"}},
    [RESOURCES] = {"resourceTable", {"lib", "name", "host", "type"}},
    [SYMBOLS] = {"nativeSymbols", {"libIndex", "address", "name", "functionSize"}},
};

static const struct {
    const char *name, *colour;
} categories[] = {
    [MODULE_UNKNOWN] = {"Other", "grey"},          [MODULE_USER] = {"Program", "yellow"},
    [MODULE_SHARED] = {"Libraries", "blue"},       [MODULE_KERNEL] = {"Kernel", "orange"},
    [MODULE_KMOD] = {"Kernel modules", "magenta"}, [MODULE_GENERATED] = {"Generated code", "green"},
    [MODULE_INTERPRETED] = {"Python", "purple"},
};

struct json_table {
    VECTOR(int64_t) columns[COLUMNS_MAX];
    struct map index;
};

struct firefox_tables {
    const struct profile *profile;
    struct firefox_shared *shared;
    struct json_table tables[TABLE_COUNT];
    struct map stack_rows; /* by the profile's stack */
    u32_vector missing;
};

void firefox_shared_free(struct firefox_shared *shared)
{
    string_pool_free(&shared->strings);
    string_pool_free(&shared->sources);
    vector_free(&shared->libs);
    map_free(&shared->lib_index);
}

struct firefox_tables *firefox_tables_new(const struct profile *profile,
                                          struct firefox_shared *shared)
{
    struct firefox_tables *tables = must_malloc(sizeof *tables);
    *tables = (struct firefox_tables){.profile = profile, .shared = shared};
    return tables;
}

void firefox_tables_free(struct firefox_tables *tables)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        for (size_t column = 0; column < COLUMNS_MAX; column++)
            vector_free(&tables->tables[id].columns[column]);
        map_free(&tables->tables[id].index);
    }
    map_free(&tables->stack_rows);
    vector_free(&tables->missing);
    free(tables);
}

/* The row with that key, which gets these cells if it is new. */
static uint32_t add_row(struct firefox_tables *tables, enum table_id id, uint64_t key_a,
                        uint64_t key_b, const int64_t cells[COLUMNS_MAX])
{
    struct json_table *table = &tables->tables[id];
    uint32_t next = table->columns[0].count;
    uint32_t row = map_intern(&table->index, key_a, key_b, next);
    for (size_t column = 0; row == next && layouts[id].columns[column]; column++)
        vector_push(&table->columns[column], cells[column]);
    return row;
}

static int64_t add_string(struct firefox_tables *tables, const char *text)
{
    return string_pool_add(&tables->shared->strings, text && *text ? text : "[unknown]") - 1;
}

static int64_t add_lib(struct firefox_tables *tables, uint32_t module)
{
    struct firefox_shared *shared = tables->shared;
    uint32_t code = tables->profile->modules.items[module].code;
    uint32_t lib = map_intern(&shared->lib_index, code, 0, shared->libs.count);
    if (lib == shared->libs.count)
        vector_push(&shared->libs, code);
    return lib;
}

static int64_t add_function(struct firefox_tables *tables, uint32_t index)
{
    const struct profile_function *function = &tables->profile->functions.items[index];
    int64_t lib = add_lib(tables, function->module);
    int64_t module_name = add_string(tables, tables->profile->modules.items[function->module].name);
    int64_t resource =
        add_row(tables, RESOURCES, lib, 0,
                (int64_t[COLUMNS_MAX]){lib, module_name, CELL_NULL, RESOURCE_LIBRARY});
    uint32_t source = string_pool_add(&tables->shared->sources, function->path);
    return add_row(tables, FUNCTIONS, index, 0,
                   (int64_t[COLUMNS_MAX]){
                       add_string(tables, function->label), CELL_FALSE, CELL_FALSE, resource,
                       source ? (int64_t)source - 1 : CELL_NULL, CELL_NULL, CELL_NULL});
}

static int64_t add_symbol(struct firefox_tables *tables, const struct profile_location *location)
{
    const struct profile_symbol *symbol = &tables->profile->symbols.items[location->symbol];
    const char *name = tables->profile->functions.items[symbol->function].label;
    bool placed = symbol->end <= ADDRESS_MAX;
    return add_row(
        tables, SYMBOLS, location->symbol, 0,
        (int64_t[COLUMNS_MAX]){add_lib(tables, symbol->module), placed ? (int64_t)symbol->start : 0,
                               add_string(tables, symbol->name ? symbol->name : name),
                               placed ? (int64_t)(symbol->end - symbol->start) : CELL_NULL});
}

static uint32_t add_frame(struct firefox_tables *tables, uint32_t location_index, uint32_t depth)
{
    const struct profile *profile = tables->profile;
    uint32_t known = map_get(&tables->tables[FRAMES].index, location_index, depth);
    if (known != MAP_NONE)
        return known;
    const struct profile_location *location = &profile->locations.items[location_index];
    struct profile_frame frame =
        profile_frames(profile, location)[location->frame_count - 1 - depth];
    uint64_t address = profile_code_address(location);
    /* A frame has no file of its own, and its line would be wrong in any other. */
    bool has_line = frame.line && frame.path == profile->functions.items[frame.function].path;
    int64_t function = add_function(tables, frame.function);
    return add_row(tables, FRAMES, location_index, depth,
                   (int64_t[COLUMNS_MAX]){address <= ADDRESS_MAX ? (int64_t)address : -1, depth,
                                          profile->modules.items[location->module].info.kind, 0,
                                          function, add_symbol(tables, location), 0,
                                          has_line ? (int64_t)frame.line : CELL_NULL, CELL_NULL});
}

static uint32_t add_cut_frame(struct firefox_tables *tables)
{
    int64_t function =
        add_row(tables, FUNCTIONS, PROFILE_NONE, 0,
                (int64_t[COLUMNS_MAX]){add_string(tables, STACKS_CUT_LABEL), CELL_FALSE, CELL_FALSE,
                                       -1, CELL_NULL, CELL_NULL, CELL_NULL});
    return add_row(tables, FRAMES, PROFILE_NONE, 0,
                   (int64_t[COLUMNS_MAX]){-1, 0, MODULE_UNKNOWN, 0, function, CELL_NULL, 0,
                                          CELL_NULL, CELL_NULL});
}

static uint32_t add_call(struct firefox_tables *tables, uint32_t prefix, uint32_t frame)
{
    return add_row(tables, STACKS, prefix, frame,
                   (int64_t[COLUMNS_MAX]){prefix == MAP_NONE ? CELL_NULL : (int64_t)prefix, frame});
}

uint32_t firefox_tables_add_stack(struct firefox_tables *tables, uint32_t stack)
{
    const struct profile *profile = tables->profile;
    uint32_t row = MAP_NONE;
    for (; stack != PROFILE_STACK_ROOT; stack = profile_parent(profile, stack)) {
        row = map_get(&tables->stack_rows, stack, 0);
        if (row != MAP_NONE)
            break;
        vector_push(&tables->missing, stack);
    }
    while (tables->missing.count) {
        stack = tables->missing.items[--tables->missing.count];
        if (stack == PROFILE_STACK_CUT) {
            row = add_call(tables, row, add_cut_frame(tables));
        } else {
            uint32_t location = profile->stacks.items[stack].location;
            for (uint32_t depth = 0; depth < profile->locations.items[location].frame_count;
                 depth++)
                row = add_call(tables, row, add_frame(tables, location, depth));
        }
        *map_at(&tables->stack_rows, stack, 0) = row;
    }
    return row;
}

void firefox_tables_append(const struct firefox_tables *tables, struct json *out)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const struct json_table *table = &tables->tables[id];
        json_object(out, layouts[id].name);
        for (size_t column = 0; layouts[id].columns[column]; column++) {
            json_array(out, layouts[id].columns[column]);
            vector_each (cell, &table->columns[column]) {
                if (*cell == CELL_NULL || *cell == CELL_FALSE)
                    json_literal(out, NULL, *cell == CELL_NULL ? "null" : "false");
                else
                    json_integer(out, NULL, MAX_OF(*cell, -1));
            }
            json_end(out);
        }
        json_unsigned(out, "length", table->columns[0].count);
        json_end(out);
    }
}

void firefox_append_categories(struct json *out)
{
    json_array(out, "categories");
    for (size_t kind = 0; kind < COUNT_OF(categories); kind++) {
        json_object(out, NULL);
        json_text(out, "name", categories[kind].name);
        json_text(out, "color", categories[kind].colour);
        json_literal(out, "subcategories", "[\"Other\"]");
        json_end(out);
    }
    json_end(out);
}
