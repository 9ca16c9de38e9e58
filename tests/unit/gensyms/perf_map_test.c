#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "common/base/text.h"
#include "gensyms/jit/jit.h"

static struct error *read_map(struct bytes text, struct syms_builder *builder)
{
    return jit_read(&(struct jit_request){.path = "map", .contents = text}, builder);
}

/* Functions as "START-END NAME", with a ? after the ambiguous, and then the warnings. */
static void check_bytes(struct bytes text, const char *expected)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_BUFFER struct buffer out = {0};
    assert_null(read_map(text, &builder));
    vector_each (row, &builder.functions)
        buffer_printf(&out, "%llx-%llx %s%s\n", (unsigned long long)row->start,
                      (unsigned long long)row->start + row->size,
                      string_pool_get(&builder.strings, row->name),
                      row->flags & SYMS_FUNCTION_AMBIGUOUS ? "?" : "");
    vector_each (warning, &builder.warnings)
        buffer_printf(&out, "%s\n", *warning);
    assert_string_equal(buffer_text(&out), expected);
}

static void check(const char *text, const char *expected)
{
    check_bytes(text_bytes(text), expected);
}

static void untidy_maps_read_like_clean_ones(void **state)
{
    (void)state;
    static const char *const maps[] = {
        "7f00 10 one\n7fa0 2c JS:*two  words a.js:3\n",
        "0x7f00 0x10 one\n0X7FA0 0X2C JS:*two  words a.js:3\n",
        "7f00\t10\tone\n  7fa0   2c \t JS:*two  words a.js:3  \n",
        "7f00 10 one\r\n7fa0 2c JS:*two  words a.js:3\r\n",
        "\357\273\2777f00 10 one\n\n \n7fa0 2c JS:*two  words a.js:3\n\n",
        "7fa0 2c JS:*two  words a.js:3\n# a comment\n0000000000007f00 10 one",
        "7f00 10 one\n7fa0 2c JS:*two  words a.js:3\n7f",
        "7f00 10 one\n7fa0 2c JS:*two  words a.js:3\n0x8000 0x",
        "7f00 10 one\n7fa0 2c JS:*two  words a.js:3\n8000 10 ",
        "7f00 10 one\n7f00 10 one\n7fa0 0 empty\n7fa0 2c JS:*two  words a.js:3\n",
    };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        check(maps[i], "7f00-7f10 one\n7fa0-7fcc JS:*two  words a.js:3\n");
    check("", "");
}

static void utf16_is_read(void **state)
{
    (void)state;
    static const uint8_t text[] = {0xff, 0xfe, 'a', 0, ' ', 0, '2', 0, ' ', 0, 0xe9, 0, '\n', 0};
    check_bytes((struct bytes){text, sizeof text}, "a-c \xc3\xa9\n");
}

static void the_later_entry_wins_and_is_ambiguous(void **state)
{
    (void)state;
    check("100 10 old\n100 10 new\n200 10 alone\n", "100-110 new?\n200-210 alone\n");
    check("100 40 old\n110 10 new\n", "100-110 old\n110-120 new?\n120-140 old\n");
    check("110 10 old\n100 40 new\n", "100-140 new?\n");
    check("100 20 a\n110 20 b\n100 20 a\n", "100-120 a?\n120-130 b\n");
}

static void bad_lines_are_reported_by_number(void **state)
{
    (void)state;
    check("100 10 good\r\n\r\nhello\r\n200 big x\r\n300 10\r\n400 100000000 x\r\n"
          "ffffffffffffffff 2 x\r\n500 10 last\r\nrubbish",
          "100-110 good\n500-510 last\n"
          "map: line 3: the address is not hexadecimal; expected START SIZE NAME\n"
          "map: line 4: the size is not hexadecimal; expected START SIZE NAME\n"
          "map: line 5: the name is missing; expected START SIZE NAME\n"
          "map: line 6: the size is too large; expected START SIZE NAME\n"
          "map: line 7: the size is too large; expected START SIZE NAME\n"
          "map: line 9: the address is not hexadecimal; expected START SIZE NAME\n");
}

static void many_bad_lines_are_counted(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_BUFFER struct buffer text = {0};
    for (unsigned i = 0; i < 500; i++)
        buffer_printf(&text, "%x 1 f\nrubbish\n", i);
    assert_null(read_map(buffer_bytes(&text), &builder));
    assert_int_equal(builder.warnings.count, 11);
    assert_string_equal(builder.warnings.items[10], "map: 500 lines in all cannot be read");
}

static void another_kind_of_file_is_an_error(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO(error) struct error *error = read_map(text_bytes("\nint main(void);\n"), &builder);
    assert_non_null(error);
    assert_true(text_starts_with(error->message, "map: line 2: the address is not hexadecimal"));
}

/* Each entry holds all the later ones, the worst case for anything that looks back. */
static void a_million_nested_entries_are_resolved(void **state)
{
    (void)state;
    enum {
        COUNT = 1000000
    };
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_BUFFER struct buffer text = {0};
    for (unsigned i = 0; i < COUNT; i++)
        buffer_printf(&text, "%x %x %c\n", i, 2 * (COUNT - i), 'a' + i % 26);
    assert_null(read_map(buffer_bytes(&text), &builder));
    assert_int_equal(builder.functions.count, 2 * COUNT - 1);
    assert_string_equal(string_pool_get(&builder.strings, builder.functions.items[27].name), "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untidy_maps_read_like_clean_ones),
        cmocka_unit_test(utf16_is_read),
        cmocka_unit_test(the_later_entry_wins_and_is_ambiguous),
        cmocka_unit_test(bad_lines_are_reported_by_number),
        cmocka_unit_test(many_bad_lines_are_counted),
        cmocka_unit_test(another_kind_of_file_is_an_error),
        cmocka_unit_test(a_million_nested_entries_are_resolved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
