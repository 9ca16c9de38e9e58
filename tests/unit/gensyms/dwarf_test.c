/* The DWARF reader on files described as data: what compilers do not write, or not on request. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <dwarf.h>
#include <elf.h>

#include "gensyms/dwarf/dwarf.h"

enum section {
    NONE,
    NAMES,
    INFO,
    ABBREV,
    LINE,
    SECTIONS
};
enum abbreviation {
    UNIT = 1,
    RANGELESS_UNIT,
    FUNCTION,
    ABSTRACT,
    INLINED,
    LINK
};

struct object {
    struct buffer sections[SECTIONS];
    uint64_t info_flags;
    size_t unit_start;
    struct debug_request request;
    struct syms_builder builder;
};

/* DWARF 4 for a 32-bit machine that no tool knows. */
static const uint8_t abbreviations[] = {
    /* clang-format off */
    UNIT, DW_TAG_compile_unit, 1, DW_AT_name, DW_FORM_string, DW_AT_stmt_list, DW_FORM_sec_offset,
        DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0,
    RANGELESS_UNIT, DW_TAG_compile_unit, 1, 0, 0,
    FUNCTION, DW_TAG_subprogram, 1, DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr,
        DW_AT_high_pc, DW_FORM_data4, 0, 0,
    ABSTRACT, DW_TAG_subprogram, 0, DW_AT_name, DW_FORM_indirect, 0, 0,
    INLINED, DW_TAG_inlined_subroutine, 1, DW_AT_abstract_origin, DW_FORM_ref_addr,
        DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, DW_AT_call_file, DW_FORM_data1,
        DW_AT_call_line, DW_FORM_data1, 0, 0,
    LINK, DW_TAG_subprogram, 0, DW_AT_specification, DW_FORM_ref_addr, 0, 0,
    0,
    /* clang-format on */
};

static const char section_names[] = "\0.shstrtab\0.debug_info\0.debug_abbrev\0.debug_line";

static int make_object(void **state)
{
    struct object *object = *state = must_calloc(1, sizeof *object);
    buffer_append(&object->sections[NAMES], section_names, sizeof section_names);
    buffer_append(&object->sections[ABBREV], abbreviations, sizeof abbreviations);
    object->request = (struct debug_request){.full = true};
    return 0;
}

static int free_object(void **state)
{
    struct object *object = *state;
    for (int i = 0; i < SECTIONS; i++)
        buffer_free(&object->sections[i]);
    syms_builder_free(&object->builder);
    free(object);
    return 0;
}

static void set_length(struct buffer *section, size_t at)
{
    for (unsigned i = 0; i < 4; i++)
        section->data[at + i] = (section->size - at - 4) >> 8 * i;
}

/* One sequence in a.c, with a row every 16 bytes from line `line` on. */
static void add_line_table(struct buffer *out, uint32_t start, uint32_t size, uint8_t line)
{
    static const char header[] = "\1\1\1\0\1\12\0\1\1\1\1\0\0\0\1\0a.c\0\0\0\0";
    size_t at = out->size;
    buffer_put_le(out, 0, 4);
    buffer_put_le(out, 4, 2);
    buffer_put_le(out, sizeof header, 4);
    buffer_append(out, header, sizeof header);
    buffer_append(out, (uint8_t[]){DW_LNS_advance_line, line - 1, 0, 5, DW_LNE_set_address}, 5);
    buffer_put_le(out, start, 4);
    for (uint32_t done = 0; done < size; done += 16)
        buffer_append(out, (uint8_t[]){DW_LNS_copy, DW_LNS_advance_pc, 16, DW_LNS_advance_line, 1},
                      5);
    buffer_append(out, (uint8_t[]){0, 1, DW_LNE_end_sequence}, 3);
    set_length(out, at);
}

static void add_header(struct object *object, enum abbreviation root)
{
    struct buffer *info = &object->sections[INFO];
    object->unit_start = info->size;
    buffer_append(info, (uint8_t[]){0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 4, root}, 12);
}

static void add_range(struct buffer *info, uint32_t start, uint32_t size)
{
    buffer_put_le(info, start, 4);
    buffer_put_le(info, size, 4);
}

static void open_unit(struct object *object, uint32_t start, uint32_t size, uint8_t line)
{
    struct buffer *info = &object->sections[INFO];
    add_header(object, UNIT);
    buffer_put_string(info, "a.c");
    buffer_put_le(info, object->sections[LINE].size, 4);
    add_range(info, start, size);
    add_line_table(&object->sections[LINE], start, size, line);
}

static void open_function(struct object *object, const char *name, uint32_t start, uint32_t size)
{
    buffer_put_u8(&object->sections[INFO], FUNCTION);
    buffer_put_string(&object->sections[INFO], name);
    add_range(&object->sections[INFO], start, size);
}

static uint32_t add_abstract(struct object *object, const char *name)
{
    struct buffer *info = &object->sections[INFO];
    uint32_t offset = info->size;
    buffer_append(info, (uint8_t[]){ABSTRACT, DW_FORM_string}, 2);
    buffer_put_string(info, name);
    return offset;
}

static void open_inlined(struct object *object, uint32_t origin, uint32_t start, uint32_t size)
{
    struct buffer *info = &object->sections[INFO];
    buffer_put_u8(info, INLINED);
    buffer_put_le(info, origin, 4);
    add_range(info, start, size);
    buffer_append(info, (uint8_t[]){1, 99}, 2);
}

static void close_entries(struct object *object, size_t count)
{
    while (count--)
        buffer_put_u8(&object->sections[INFO], 0);
    set_length(&object->sections[INFO], object->unit_start);
}

static void add_simple_unit(struct object *object, const char *name, uint32_t start, uint8_t line)
{
    open_unit(object, start, 16, line);
    open_function(object, name, start, 16);
    close_entries(object, 2);
}

static void write_image(const struct object *object, struct buffer *image)
{
    enum {
        HEADER = sizeof(Elf32_Ehdr),
        ENTRY = sizeof(Elf32_Shdr),
        UNKNOWN_MACHINE = 0x7654
    };
    buffer_append(image, (uint8_t[EI_NIDENT]){0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, 1}, 16);
    const uint16_t halves[] = {ET_EXEC, UNKNOWN_MACHINE, 1,        0,    0, 0,      0,
                               0,       HEADER,          0,        0,    0, HEADER, 0,
                               0,       ENTRY,           SECTIONS, NAMES};
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        buffer_put_le(image, halves[i], 2);
    uint32_t name = 0, offset = HEADER + SECTIONS * ENTRY;
    for (int i = 0; i < SECTIONS; i++) {
        uint32_t type = i == NONE ? SHT_NULL : i == NAMES ? SHT_STRTAB : SHT_PROGBITS;
        const uint32_t words[] = {name, type,   i == INFO ? object->info_flags : 0,
                                  0,    offset, object->sections[i].size,
                                  0,    0,      1,
                                  0};
        for (size_t word = 0; word < COUNT_OF(words); word++)
            buffer_put_le(image, words[word], 4);
        name += strlen(section_names + name) + 1;
        offset += object->sections[i].size;
    }
    for (int i = NAMES; i < SECTIONS; i++)
        buffer_append(image, object->sections[i].data, object->sections[i].size);
}

static struct error *read_object(struct object *object)
{
    AUTO_BUFFER struct buffer image = {0};
    write_image(object, &image);
    AUTO(elf_object) struct elf_object *elf = NULL;
    assert_null(elf_object_view("file", buffer_bytes(&image), &elf));
    assert_null(elf_object_map(elf));
    object->request.elf = elf;
    return debug_info_read(&object->request, &object->builder);
}

/* Each row as "START-END LINE" and its scopes from the inside out, and then the warnings. */
static void check(struct object *object, const char *expected)
{
    const struct syms_builder *builder = &object->builder;
    AUTO_BUFFER struct buffer out = {0};
    assert_null(read_object(object));
    vector_each (row, &builder->lines) {
        buffer_printf(&out, "%x-%x %u", (unsigned)row->start, (unsigned)row->start + row->size,
                      row->line);
        for (uint32_t at = row->scope; at; at = builder->scopes.items[at - 1].parent) {
            const char *name =
                string_pool_get(&builder->strings, builder->scopes.items[at - 1].name);
            buffer_printf(&out, " %s", name ? name : "?");
        }
        buffer_put_u8(&out, '\n');
    }
    vector_each (warning, &builder->warnings)
        buffer_printf(&out, "%s\n", *warning);
    assert_string_equal(buffer_text(&out), expected);
}

#define DAMAGED "file: the DWARF of 1 unit is damaged, so some lines and inlines are missing: "

static void lines_and_inlines_are_cut_at_each_others_bounds(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x30, 10);
    uint32_t inner = add_abstract(object, "inner");
    open_function(object, "outer", 0x100, 0x28);
    open_inlined(object, inner, 0x108, 0x10);
    close_entries(object, 3);
    object->request.placement.bias = 0x5000;
    check(object, "5100-5108 10 outer\n5108-5110 10 inner outer\n5110-5118 11 inner outer\n"
                  "5118-5120 11 outer\n5120-5128 12 outer\n5128-5130 12\n");
    assert_int_equal(object->builder.scopes.count, 2);
    assert_int_equal(object->builder.scopes.items[1].call_line, 99);
    assert_int_equal(object->builder.header.covers_all, SYMS_DETAIL_LINES);
}

static void the_first_unit_keeps_an_address_that_two_claim(void **state)
{
    add_simple_unit(*state, "kept", 0x100, 10);
    add_simple_unit(*state, "duplicate", 0x100, 20);
    check(*state, "100-110 10 kept\n");
}

/* gold gives discarded code its offsets from 0, so an inlined part can land on live code. */
static void all_of_a_discarded_function_is_ignored(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x10, 10);
    uint32_t inner = add_abstract(object, "inner");
    open_function(object, "live", 0x100, 0x10);
    close_entries(object, 1);
    open_function(object, "dead", 0, 0x200);
    open_inlined(object, inner, 0x104, 4);
    close_entries(object, 3);
    add_simple_unit(object, "tombstone", UINT32_MAX - 1, 20);
    check(object, "100-110 10 live\n");
}

static void only_touched_functions_are_read(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x20, 10);
    open_function(object, "cold", 0x100, 0x10);
    close_entries(object, 1);
    open_function(object, "hot", 0x110, 0x10);
    close_entries(object, 2);
    open_unit(object, 0x200, 0x10, 20);
    buffer_put_u8(&object->sections[INFO], 77); /* damage, which must go unseen */
    close_entries(object, 1);
    struct syms_builder *builder = &object->builder;
    vector_push(&builder->functions, (struct syms_function_row){0x100, 0x10});
    vector_push(&builder->functions, (struct syms_function_row){0x110, 0x10});
    object->request =
        (struct debug_request){.addresses = (const uint64_t[]){0x11f}, .address_count = 1};
    check(object, "110-120 11 hot\n");
    assert_int_equal(builder->header.covers_all, 0);
    assert_int_equal(builder->covers.count, 1);
    assert_int_equal(builder->covers.items[0].start, 0x110);
    assert_int_equal(builder->covers.items[0].size, 0x10);
    assert_int_equal(builder->functions.items[0].path, 0);
    assert_string_equal(string_pool_get(&builder->strings, builder->functions.items[1].path),
                        "a.c");
}

static void damage_costs_only_the_rest_of_its_unit(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x20, 10);
    open_function(object, "before", 0x100, 0x10);
    close_entries(object, 1);
    open_function(object, "during", 0x110, 0x10);
    buffer_put_u8(&object->sections[INFO], 77);
    close_entries(object, 2);
    add_simple_unit(object, "after", 0x200, 20);
    check(object,
          "100-110 10 before\n110-120 11\n200-210 20 after\n" DAMAGED
          "the unit of a.c: .debug_info: an entry has an unknown abbreviation at byte 62\n");
}

static void a_unit_of_an_unknown_version_is_passed_over(void **state)
{
    struct object *object = *state;
    add_simple_unit(object, "new", 0x100, 10);
    object->sections[INFO].data[4] = 6;
    add_simple_unit(object, "old", 0x200, 20);
    check(object, "200-210 20 old\n" DAMAGED
                  "the unit at byte 0 of .debug_info: DWARF version 6 is unknown\n");
}

static void references_in_a_circle_or_to_nowhere_give_no_name(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x10, 10);
    uint32_t circle = object->sections[INFO].size;
    buffer_put_u8(&object->sections[INFO], LINK);
    buffer_put_le(&object->sections[INFO], circle, 4);
    open_function(object, "outer", 0x100, 0x10);
    open_inlined(object, circle, 0x100, 0x10);
    open_inlined(object, 0x999999, 0x100, 0x10);
    close_entries(object, 4);
    check(object,
          "100-110 10 ? ? outer\n" DAMAGED
          "the unit of a.c: .debug_info: a function refers to an entry that is not there\n");
}

static void inlines_past_the_depth_limit_count_as_their_callers(void **state)
{
    struct object *object = *state;
    open_unit(object, 0x100, 0x10, 10);
    uint32_t inner = add_abstract(object, "inner");
    open_function(object, "outer", 0x100, 0x10);
    for (int i = 0; i < 2000; i++)
        open_inlined(object, inner, 0x100, 0x10);
    close_entries(object, 2002);
    assert_null(read_object(object));
    assert_int_equal(object->builder.scopes.count, SYMS_INLINE_DEPTH_MAX);
    assert_int_equal(object->builder.warnings.count, 1);
}

static void subprograms_alone_can_give_functions(void **state)
{
    struct object *object = *state;
    add_header(object, RANGELESS_UNIT);
    open_function(object, "generated", 0x7000, 0x40);
    close_entries(object, 2);
    object->request.add_functions = true;
    check(object, "7000-7040 0 generated\n");
    assert_int_equal(object->builder.functions.count, 1);
    assert_int_equal(object->builder.functions.items[0].size, 0x40);
}

static void a_compression_bomb_is_refused(void **state)
{
    struct object *object = *state;
    const uint32_t words[] = {2, UINT32_MAX, 1, 0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buffer_put_le(&object->sections[INFO], words[i], 4);
    object->info_flags = SHF_COMPRESSED;
    AUTO(error) struct error *error = read_object(object);
    assert_non_null(error);
    assert_string_equal(error->message, "the DWARF of file cannot be read: .debug_info: it claims "
                                        "to hold 4294967295 bytes in 4");
}

static void the_number_of_threads_changes_nothing(void **state)
{
    struct object *object = *state;
    for (unsigned i = 1; i < 200; i++) {
        AUTO_FREE char *name = must_format("f%u", i);
        add_simple_unit(object, name, i * 0x100, 1 + i % 50);
    }
    uint64_t digests[2];
    for (unsigned i = 0; i < 2; i++) {
        AUTO_BUFFER struct buffer encoded = {0};
        syms_builder_free(&object->builder);
        object->builder = (struct syms_builder){0};
        object->request.workers = i ? 8 : 1;
        assert_null(read_object(object));
        assert_int_equal(object->builder.lines.count, 199);
        digests[i] = syms_encode_layer(&object->builder, &encoded);
    }
    assert_int_equal(digests[0], digests[1]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_object, free_object)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_and_inlines_are_cut_at_each_others_bounds),
        TEST(the_first_unit_keeps_an_address_that_two_claim),
        TEST(all_of_a_discarded_function_is_ignored),
        TEST(only_touched_functions_are_read),
        TEST(damage_costs_only_the_rest_of_its_unit),
        TEST(a_unit_of_an_unknown_version_is_passed_over),
        TEST(references_in_a_circle_or_to_nowhere_give_no_name),
        TEST(inlines_past_the_depth_limit_count_as_their_callers),
        TEST(subprograms_alone_can_give_functions),
        TEST(a_compression_bomb_is_refused),
        TEST(the_number_of_threads_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
