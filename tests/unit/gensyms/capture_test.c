/* Captures from small x86-64 files that the test assembles. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/cursor.h"
#include "gensyms/code/capture.h"

#include <cmocka.h>

/* `dispatch` is at 0 and takes 0x20 bytes, `other` follows it, and 0x4000 bytes have no function.
 */
static const char program[] = ".text\n"
                              "dispatch: jmp *table(, %rdi, 8)\n"
                              "0: call other\n"
                              "1: ret\n"
                              ".org 0x20\n"
                              ".globl other\n"
                              "other: ret\n"
                              ".org 0x4040, 0x90\n"
                              ".section .rodata\n"
                              "table: .quad 0b, 1b, 0b\n"
                              ".quad 1, 2\n";

#define EXECUTABLE                                                                                 \
    "-static -nostdlib "                                                                           \
    "-Wl,--build-id=none,-eother,-Ttext=0x400000,--section-start=.rodata=0x500000"

static void capture(const char *flags, struct code_request request, uint64_t text,
                    struct syms_builder *builder)
{
#ifndef __x86_64__
    print_message("the samples are x86-64 code\n");
    skip();
#endif
    char path[] = "/tmp/tprof-capture-XXXXXX";
    close(mkstemp(path));
    AUTO_FREE char *command = must_format("cc -x assembler - %s -o %s", flags, path);
    FILE *assembler = popen(command, "w");
    fputs(program, assembler);
    assert_int_equal(pclose(assembler), 0);
    AUTO(elf_object) struct elf_object *object = NULL;
    assert_null(elf_object_open(path, 0, &object));
    unlink(path);
    assert_null(elf_object_map(object));
    request.elf = object;
    vector_push(&builder->functions, (struct syms_function_row){text + 0x20, 1, .name = 1});
    vector_push(&builder->functions, (struct syms_function_row){text, 0x20, .name = 1});
    code_capture(&request, builder);
}

static void assert_row(const struct syms_builder *builder, size_t index, uint64_t start,
                       uint32_t size, uint32_t flags)
{
    assert_true(index < builder->code.count);
    assert_int_equal(builder->code.items[index].start, start);
    assert_int_equal(builder->code.items[index].size, size);
    assert_int_equal(builder->code.items[index].flags, flags);
}

static uint64_t value_in(const struct syms_builder *builder, size_t row, size_t offset,
                         unsigned width)
{
    struct cursor in = cursor_over(buffer_bytes(&builder->code_bytes));
    cursor_seek(&in, builder->code.items[row].at + offset);
    return cursor_uint(&in, width);
}

static void a_slid_kernel_keeps_the_function_and_exactly_its_table(void **state)
{
    (void)state;
    uint64_t slide = 0x1200000, address = 0x400007 + slide;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    capture(EXECUTABLE,
            (struct code_request){.addresses = &address, .address_count = 1, .placement = {slide}},
            0x400000 + slide, &builder);
    assert_int_equal(builder.code.count, 2);
    assert_row(&builder, 0, 0x400000 + slide, 0x20, 0);
    assert_row(&builder, 1, 0x500000 + slide, 24, SYMS_CODE_DATA);
    assert_int_equal(builder.covers.items[0].start, 0x400000 + slide);
    assert_int_equal(builder.header.covers_all, 0);
}

static void a_kernel_module_is_relocated_to_its_sections(void **state)
{
    (void)state;
    const struct module_segment sections[] = {{.address = 0xffffffffc0001000, .name = ".text"},
                                              {.address = 0xffffffffc0009000, .name = ".rodata"}};
    uint64_t text = sections[0].address;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    capture("-c",
            (struct code_request){
                .addresses = &text, .address_count = 1, .placement = {0, sections, 2}},
            text, &builder);
    assert_row(&builder, 0, text, 0x20, 0);
    assert_row(&builder, 1, sections[1].address, 24, SYMS_CODE_DATA);
    assert_int_equal(value_in(&builder, 0, 8, 4), 0x20 - 12);
    assert_int_equal(value_in(&builder, 1, 8, 8), text + 12);
}

static void an_address_without_a_function_gets_a_window(void **state)
{
    (void)state;
    const uint64_t addresses[] = {0x404000, 0x402000, 0x500000, 0x12};
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    capture(EXECUTABLE, (struct code_request){.addresses = addresses, .address_count = 4}, 0x400000,
            &builder);
    assert_int_equal(builder.code.count, 2);
    assert_row(&builder, 0, 0x401800, 0x1000, 0);
    assert_row(&builder, 1, 0x403800, 0x840, 0);
}

static void everything_is_all_code_and_its_tables(void **state)
{
    (void)state;
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    capture(EXECUTABLE, (struct code_request){.everything = true}, 0x400000, &builder);
    assert_int_equal(builder.code.count, 2);
    assert_row(&builder, 0, 0x400000, 0x4040, 0);
    assert_row(&builder, 1, 0x500000, 24, SYMS_CODE_DATA);
    assert_int_equal(builder.header.covers_all, SYMS_DETAIL_CODE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slid_kernel_keeps_the_function_and_exactly_its_table),
        cmocka_unit_test(a_kernel_module_is_relocated_to_its_sections),
        cmocka_unit_test(an_address_without_a_function_gets_a_window),
        cmocka_unit_test(everything_is_all_code_and_its_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
