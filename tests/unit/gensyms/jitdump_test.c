#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "common/base/text.h"
#include "gensyms/jit/jit.h"

#define MICROSECOND 1000
#define V8_PADDING 0xdeadbeef

struct dump {
    struct buffer bytes;
    bool big_endian;
    uint64_t index; /* for the next load or move */
    struct jit_request request;
};

static void dump_free(struct dump *dump)
{
    buffer_free(&dump->bytes);
}

#define AUTO_DUMP CLEANUP(dump_free)

static void put(struct dump *dump, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++)
        buffer_put_u8(&dump->bytes, value >> 8 * (dump->big_endian ? width - 1 - i : i));
}

static struct dump start(bool big_endian, uint32_t padding, uint64_t flags)
{
    struct dump dump = {.big_endian = big_endian, .request = {"dump", .monotonic = true}};
    const uint32_t words[] = {0x4a695444, 1, 40, 62, padding, 77};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(&dump, words[i], 4);
    put(&dump, 0, 8);
    put(&dump, flags, 8);
    return dump;
}

static void record(struct dump *dump, uint32_t kind, size_t size, uint64_t nanoseconds)
{
    put(dump, kind, 4);
    put(dump, 16 + size, 4);
    put(dump, nanoseconds, 8);
}

/* Every byte of the code is the name's first letter. */
static void load(struct dump *dump, uint64_t time, uint64_t address, size_t size, const char *name)
{
    record(dump, 0, 40 + strlen(name) + 1 + size, time);
    const uint64_t words[] = {0, address, address, size, dump->index};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(dump, words[i], 8);
    buffer_put_string(&dump->bytes, name);
    for (size_t i = 0; i < size; i++)
        put(dump, name[0], 1);
}

static void move(struct dump *dump, uint64_t time, uint64_t from, uint64_t to, size_t size)
{
    record(dump, 1, 48, time);
    const uint64_t words[] = {0, to, from, to, size, dump->index};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(dump, words[i], 8);
}

/* Line 10 of a.js at `first`, and line 11 of "the same file" at `second`. */
static void lines(struct dump *dump, uint64_t address, uint64_t first, uint64_t second)
{
    record(dump, 2, 16 + 16 + sizeof "file:///a.js" + 16 + 2, 1);
    put(dump, address, 8);
    put(dump, 2, 8);
    for (unsigned i = 0; i < 2; i++) {
        put(dump, i ? second : first, 8);
        put(dump, 10 + i, 4);
        put(dump, 0, 4);
        buffer_put_string(&dump->bytes, i ? "\xff" : "file:///a.js");
    }
}

static struct error *read_dump(struct dump *dump, struct syms_builder *builder)
{
    dump->request.contents = buffer_bytes(&dump->bytes);
    return jit_read(&dump->request, builder);
}

static void describe(struct buffer *out, uint64_t address, uint32_t size, struct syms_interval when)
{
    buffer_printf(out, "%x-%x [%u,%u) ", (unsigned)address, (unsigned)address + size,
                  (unsigned)when.from, (unsigned)when.until);
}

static void check(struct dump *dump, const char *expected)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_BUFFER struct buffer out = {0};
    assert_null(read_dump(dump, &builder));
    vector_each (row, &builder.functions) {
        describe(&out, row->start, row->size, row->when);
        buffer_printf(&out, "%s%s\n", string_pool_get(&builder.strings, row->name),
                      row->flags & SYMS_FUNCTION_AMBIGUOUS ? "?" : "");
    }
    vector_each (row, &builder.lines) {
        describe(&out, row->start, row->size, builder.intervals.items[row->when - 1]);
        buffer_printf(&out, "%s:%u\n",
                      row->path ? string_pool_get(&builder.strings, row->path) : "?", row->line);
    }
    vector_each (row, &builder.code) {
        describe(&out, row->start, row->size, row->when);
        buffer_printf(&out, "code %c\n", builder.code_bytes.data[row->at]);
    }
    vector_each (warning, &builder.warnings)
        buffer_printf(&out, "%s\n", *warning);
    assert_string_equal(buffer_text(&out), expected);
}

static void reuse_ends_the_old_code_in_either_byte_order(void **state)
{
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        AUTO_DUMP struct dump dump = start(big_endian, 0, 0);
        load(&dump, 10 * MICROSECOND + 999, 0x100, 0x10, "old");
        load(&dump, 20 * MICROSECOND + 999, 0x100, 0x10, "new");
        check(&dump, "100-110 [10,20) old\n100-110 [20,0) new\n");
        assert_int_equal(jit_format_of(dump.request.contents), JIT_JITDUMP);
        assert_int_equal(jit_writer_pid(dump.request.contents), 77);
    }
}

static void partial_reuse_leaves_the_rest_its_name(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    load(&dump, 10 * MICROSECOND, 0x100, 0x20, "a");
    load(&dump, 11 * MICROSECOND, 0x120, 0x20, "b");
    load(&dump, 20 * MICROSECOND, 0x110, 0x20, "c");
    check(&dump, "100-120 [10,20) a\n120-140 [11,20) b\n110-130 [20,0) c\n"
                 "100-110 [20,0) a\n130-140 [20,0) b\n");
}

static void code_replaced_within_a_microsecond_is_dropped(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    load(&dump, 10 * MICROSECOND, 0x100, 0x10, "old");
    load(&dump, 10 * MICROSECOND + 1, 0x100, 0x10, "new");
    check(&dump, "100-110 [10,0) new\n");
}

static void a_move_takes_name_and_lines_along(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(true, 0, 0);
    dump.request.full = true;
    lines(&dump, 0x100, 0x100, 0x104);
    load(&dump, 10 * MICROSECOND, 0x100, 0x10, "f");
    move(&dump, 20 * MICROSECOND, 0x100, 0x108, 0x10);
    check(&dump, "100-110 [10,20) f\n108-118 [20,0) f\n"
                 "100-104 [10,20) /a.js:10\n104-110 [10,20) /a.js:11\n"
                 "108-10c [20,0) /a.js:10\n10c-118 [20,0) /a.js:11\n"
                 "100-110 [10,20) code f\n");
}

static void code_that_changes_places_is_followed_by_its_index(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    for (dump.index = 1; dump.index <= 2; dump.index++)
        load(&dump, 10 * MICROSECOND, dump.index * 0x100, 0x10, dump.index == 1 ? "a" : "b");
    for (dump.index = 1; dump.index <= 2; dump.index++)
        move(&dump, 20 * MICROSECOND, dump.index * 0x100, (3 - dump.index) * 0x100, 0x10);
    check(&dump, "100-110 [10,20) a\n200-210 [10,20) b\n200-210 [20,0) a\n100-110 [20,0) b\n");
}

static void records_out_of_order_go_by_their_times(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    load(&dump, 20 * MICROSECOND, 0x100, 0x10, "new");
    load(&dump, 10 * MICROSECOND, 0x100, 0x10, "old");
    check(&dump, "100-110 [10,20) old\n100-110 [20,0) new\n");
}

static void details_are_kept_only_where_asked(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    lines(&dump, 0x100, 0x100, 0x104);
    load(&dump, 10 * MICROSECOND, 0x100, 0x10, "cold");
    load(&dump, 10 * MICROSECOND, 0x110, 0x10, "hot");
    dump.request.addresses = (const uint64_t[]){0x500, 0x110};
    dump.request.address_count = 2;
    check(&dump, "100-110 [10,0) cold\n110-120 [10,0) hot\n110-120 [10,0) code h\n");
    dump.request.no_code = true;
    check(&dump, "100-110 [10,0) cold\n110-120 [10,0) hot\n");
}

static void the_offset_that_v8_and_llvm_add_to_lines_is_undone(void **state)
{
    (void)state;
    static const struct {
        uint32_t padding;
        uint64_t first, second;
        const char *lines;
    } cases[] = {
        {V8_PADDING, 0x148, 0x150, "108-110 [1,0) /a.js:10\n110-200 [1,0) /a.js:11\n"},
        {0, 0x140, 0x150, "100-110 [1,0) /a.js:10\n110-200 [1,0) /a.js:11\n"},
        {0, 0x148, 0x150, "148-150 [1,0) /a.js:10\n150-200 [1,0) /a.js:11\n"},
        {V8_PADDING, 0x150, 0x108, "108-150 [1,0) /a.js:11\n150-200 [1,0) /a.js:10\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_DUMP struct dump dump = start(false, cases[i].padding, 0);
        AUTO_FREE char *expected = must_format("100-200 [1,0) f\n%s", cases[i].lines);
        dump.request.full = dump.request.no_code = true;
        lines(&dump, 0x100, cases[i].first, cases[i].second);
        load(&dump, MICROSECOND, 0x100, 0x100, "f");
        check(&dump, expected);
    }
}

static void paths_that_v8_damaged_are_mended_from_the_name_or_left_out(void **state)
{
    (void)state;
    static const char paths[][24] = {
        "\x5b\xdc\0\0\0\0\0\0--------p/hot.js", "\0\xdc\0\0\0\0\0\0--------p/lib.js",
        "node:internal/modules.js", "\x5b\xdc\0\0\0\0\0\0--------p/hot.js"};
    AUTO_DUMP struct dump dump = start(false, V8_PADDING, 0);
    dump.request.full = dump.request.no_code = true;
    record(&dump, 2, 16 + COUNT_OF(paths) * (17 + sizeof paths[0]) + 4, 1);
    put(&dump, 0x100, 8);
    put(&dump, COUNT_OF(paths), 8);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        put(&dump, 0x140 + i, 8);
        put(&dump, 1 + i, 8);
        buffer_append(&dump.bytes, paths[i], sizeof paths[i]);
        put(&dump, 0, 1);
    }
    put(&dump, 0, 4);
    load(&dump, MICROSECOND, 0x100, 4, "JS:*f /home/my work/app/hot.js:2:23");
    check(&dump,
          "100-104 [1,0) JS:*f /home/my work/app/hot.js:2:23\n"
          "100-101 [1,0) /home/my work/app/hot.js:1\n101-102 [1,0) ?:2\n"
          "102-103 [1,0) node:internal/modules.js:3\n103-104 [1,0) /home/my work/app/hot.js:4\n");
}

static void load_order_decides_when_the_clock_cannot_be_matched(void **state)
{
    (void)state;
    static const struct {
        uint64_t flags, time;
        bool monotonic;
        const char *why;
    } cases[] = {
        {1, 150 * MICROSECOND, true, "it uses the processor's own counter"},
        {0, 0, true, "it has no times"},
        {0, 150 * MICROSECOND, false, "the trace was not recorded on CLOCK_MONOTONIC"},
        {0, 900 * MICROSECOND, true, "all its times are after the run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_DUMP struct dump dump = start(false, 0, cases[i].flags);
        dump.request.monotonic = cases[i].monotonic;
        dump.request.start_time = 100;
        dump.request.end_time = 200;
        load(&dump, cases[i].time * 2, 0x100, 0x10, "old");
        load(&dump, cases[i].time, 0x100, 0x10, "new");
        move(&dump, cases[i].time, 0x100, 0x200, 0x10);
        AUTO_FREE char *expected = must_format(
            "100-110 [0,0) new?\n200-210 [0,0) new\ndump: the jitdump's clock cannot be "
            "matched with the trace's (%s), so load order decides: each address is "
            "named after the last code there\n",
            cases[i].why);
        check(&dump, expected);
    }
}

static void damage_costs_only_what_it_touches(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    move(&dump, MICROSECOND, 0x900, 0x200, 0x10);
    record(&dump, 99, 0, MICROSECOND);
    load(&dump, MICROSECOND, 0x100, 0x10, "whole");
    load(&dump, MICROSECOND, 0x200, 0x10, "cut");
    dump.bytes.size--;
    check(&dump,
          "100-110 [1,0) whole\n"
          "dump: the record at byte 198 is cut or damaged, so code from there on has no "
          "names\n"
          "dump: 1 record cannot be used; at byte 40: it moves code that was never loaded\n");
}

static void zeros_at_the_end_are_no_damage(void **state)
{
    (void)state;
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    load(&dump, MICROSECOND, 0x100, 0x10, "f");
    for (int i = 0; i < 100; i++)
        put(&dump, 0, 1);
    check(&dump, "100-110 [1,0) f\n");
}

static void a_cut_header_is_an_error(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    dump.bytes.size--;
    AUTO(error) struct error *error = read_dump(&dump, &builder);
    assert_non_null(error);
    assert_true(text_starts_with(error->message, "dump: the jitdump's header is damaged"));
}

static void a_million_loads_are_replayed(void **state)
{
    (void)state;
    enum {
        COUNT = 1000000,
        PLACES = 1000
    };
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_DUMP struct dump dump = start(false, 0, 0);
    for (uint64_t i = 0; i < COUNT; i++)
        load(&dump, (i + 1) * MICROSECOND, 0x1000 + i % PLACES, 1, "f");
    assert_null(read_dump(&dump, &builder));
    assert_int_equal(builder.functions.count, COUNT);
    assert_int_equal(builder.functions.items[5].when.until, 6 + PLACES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reuse_ends_the_old_code_in_either_byte_order),
        cmocka_unit_test(partial_reuse_leaves_the_rest_its_name),
        cmocka_unit_test(code_replaced_within_a_microsecond_is_dropped),
        cmocka_unit_test(a_move_takes_name_and_lines_along),
        cmocka_unit_test(code_that_changes_places_is_followed_by_its_index),
        cmocka_unit_test(records_out_of_order_go_by_their_times),
        cmocka_unit_test(details_are_kept_only_where_asked),
        cmocka_unit_test(the_offset_that_v8_and_llvm_add_to_lines_is_undone),
        cmocka_unit_test(paths_that_v8_damaged_are_mended_from_the_name_or_left_out),
        cmocka_unit_test(load_order_decides_when_the_clock_cannot_be_matched),
        cmocka_unit_test(damage_costs_only_what_it_touches),
        cmocka_unit_test(zeros_at_the_end_are_no_damage),
        cmocka_unit_test(a_cut_header_is_an_error),
        cmocka_unit_test(a_million_loads_are_replayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
