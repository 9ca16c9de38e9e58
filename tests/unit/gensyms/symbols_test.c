#include "tests/support/expect.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "gensyms/read/families.h"
#include "gensyms/read/functions.h"
#include "gensyms/read/kallsyms_table.h"

static struct symbol symbol(const char *name, uint64_t start, uint64_t size,
                            enum symbol_reach reach)
{
    return (struct symbol){
        start,         size, .limit = 0x100, .name = text_bytes(name), .kind = SYMBOL_FUNCTION,
        .reach = reach};
}

static void assert_ranges(const symbol_vector *symbols, const char *expected)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_each (item, symbols)
        buffer_printf(&text, "%.*s %" PRIx64 "-%" PRIx64 "%s, ", (int)item->name.size,
                      item->name.data, item->start, item->start + item->size,
                      item->owner ? " continued" : "");
    assert_string_equal(buffer_text(&text), expected);
}

static void the_public_alias_wins_in_any_order(void **state)
{
    (void)state;
    const struct symbol aliases[] = {
        symbol("read", 0x10, 8, SYMBOL_WEAK),   symbol("__read", 0x10, 8, SYMBOL_GLOBAL),
        symbol("rd", 0x10, 8, SYMBOL_LOCAL),    symbol("r", 0x10, 8, SYMBOL_OLD_VERSION),
        symbol("read64", 0x10, 8, SYMBOL_WEAK), symbol("reed", 0x10, 8, SYMBOL_WEAK),
    };
    for (size_t turn = 0; turn < 2 * COUNT_OF(aliases); turn++) {
        AUTO_VECTOR symbol_vector symbols = {0};
        for (size_t i = 0; i < COUNT_OF(aliases); i++)
            vector_push(&symbols, aliases[(turn / 2 + (turn % 2 ? i : 5 * i)) % COUNT_OF(aliases)]);
        symbols_choose(&symbols);
        assert_ranges(&symbols, "read 10-18, ");
    }
}

static void missing_sizes_and_nesting_give_ranges_that_are_apart(void **state)
{
    (void)state;
    const struct symbol given[] = {
        symbol("to_symbol", 0x00, 0, 0),  symbol("to_frame_end", 0x10, 0, 0),
        symbol("to_frame", 0x20, 0, 0),   symbol("outer", 0x40, 0x30, 0),
        symbol("label", 0x44, 0, 0),      symbol("inner", 0x50, 0x10, 0),
        symbol("to_section", 0xf0, 0, 0),
    };
    struct range frames[] = {{0x10, 0x18}, {0x28, 0x30}};
    AUTO_VECTOR symbol_vector symbols = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        vector_push(&symbols, given[i]);
    symbols_choose(&symbols);
    symbols_bound(&symbols, &(range_vector){frames, COUNT_OF(frames)});
    assert_ranges(&symbols, "to_symbol 0-10, to_frame_end 10-18, to_frame 20-28, outer 40-50, "
                            "inner 50-60, outer 60-70 continued, to_section f0-100, ");
}

static void kallsyms_names_stop_at_the_end_of_their_region(void **state)
{
    (void)state;
    CLEANUP(kallsyms_table_free) struct kallsyms_table table = {0};
    buffer_append_text(&table.text,
                       "1000 T _text\n1000 t __first\n1010 T __sched_text_start\n"
                       "1010 t __schedule\n1040 T _etext\n1800 D data\n"
                       "9010 t last\t[one]\n9000 t $x\t[one]\n9000 t start\t[one]\n"
                       "b000 t other\t[two]\nd000 t late\t[one]\nf000 t prog\t[bpf]\n");
    assert_ok(kallsyms_table_parse(&table));
    assert_ranges(&table.functions.items[0], "__first 1000-1010, __schedule 1010-1040, ");
    assert_ranges(kallsyms_table_module(&table, "one"),
                  "start 9000-9010, last 9010-a000, late d000-e000, ");
    assert_int_equal(kallsyms_table_module_base(&table, "two"), 0xb000);
    assert_int_equal(kallsyms_table_module_base(&table, "bpf"), 0);
}

static void kallsyms_keeps_the_bounds_of_wanted_functions(void **state)
{
    (void)state;
    uint64_t wanted[] = {0x1024, 0x1050};
    u64_vector only_at = {wanted, COUNT_OF(wanted)};
    CLEANUP(kallsyms_table_free) struct kallsyms_table table = {.only_at = &only_at};
    buffer_append_text(&table.text, "1000 T a\n1010 T b\n1020 t alias\n1020 T c\n1030 T d\n"
                                    "1040 T e\n1050 T f\n1060 T _etext\n");
    assert_ok(kallsyms_table_parse(&table));
    assert_ranges(&table.functions.items[0], "c 1020-1030, d 1030-1050, f 1050-1060, ");
}

static void add_row(struct syms_builder *builder, const char *name, const char *file)
{
    struct symbol row = symbol(name, 0x10 * (builder->functions.count + 1), 0x10, 0);
    row.file = file;
    functions_add_symbol(&row, 0, builder);
}

static void assert_families(const struct syms_builder *builder, const char *expected)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_each (row, &builder->functions)
        buffer_printf(&text, "%s:%" PRIx64 " ",
                      row->path ? string_pool_get(&builder->strings, row->path) : "-", row->owner);
    assert_string_equal(buffer_text(&text), expected);
}

static void a_function_and_its_parts_share_one_path(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    add_row(&builder, "f", NULL);
    add_row(&builder, "f.cold", "a.c");
    add_row(&builder, "f", "b.c");
    add_row(&builder, "f.cold.1", "b.c");
    add_row(&builder, "g", NULL);
    add_row(&builder, "g.part.0", "a.c");
    add_row(&builder, "g.part.0.cold", "a.c");
    add_row(&builder, "g.colder", "a.c");
    families_link(&builder);
    assert_families(&builder, "a.c:0 a.c:10 b.c:0 b.c:30 -:0 -:0 -:60 a.c:0 ");

    struct family_paths before = {0};
    families_remember(&builder, &before);
    builder.functions.items[0].path = string_pool_add(&builder.strings, "/a.c");
    builder.functions.items[5].path = string_pool_add(&builder.strings, "/a.h");
    families_share_paths(&builder, &before);
    assert_families(&builder, "/a.c:0 /a.c:10 b.c:0 b.c:30 /a.h:0 /a.h:0 /a.h:60 a.c:0 ");

    AUTO_VECTOR u64_vector addresses = {0};
    vector_push(&addresses, 0x34);
    families_add_parts(&builder, &addresses);
    assert_int_equal(addresses.count, 3);
    assert_memory_equal(addresses.items, ((uint64_t[]){0x30, 0x34, 0x40}), 3 * sizeof(uint64_t));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_public_alias_wins_in_any_order),
        cmocka_unit_test(missing_sizes_and_nesting_give_ranges_that_are_apart),
        cmocka_unit_test(kallsyms_names_stop_at_the_end_of_their_region),
        cmocka_unit_test(kallsyms_keeps_the_bounds_of_wanted_functions),
        cmocka_unit_test(a_function_and_its_parts_share_one_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
