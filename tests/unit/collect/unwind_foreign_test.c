/* Unwinds hand-made stacks over small assembled programs of other architectures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <unistd.h>

#include "collect/unwind/arch_table.h"
#include "collect/unwind/unwind.h"
#include "common/base/input_file.h"

/* Programs are linked with their text here, and mapped from their start at BASE. */
#define TEXT 0x11000
#define BASE 0x10000
#define STACK 0x7f000

struct program {
    struct buffer image;
    struct trc_keyed_module module;
    struct trc_keyed_mapping mapping;
    struct unwind_registers registers;
    struct buffer stack;
};

static const struct trc_keyed_mapping *find(void *context, uint64_t address)
{
    struct program *program = context;
    return address - BASE < program->mapping.size ? &program->mapping : NULL;
}

static bool lend_file(void *context, const struct trc_keyed_mapping *mapping,
                      struct elf_source *file)
{
    struct program *program = context;
    *file = elf_source_memory(buffer_bytes(&program->image));
    return mapping != NULL;
}

static int start(void **state)
{
    *state = must_calloc(1, sizeof(struct program));
    return 0;
}

static int finish(void **state)
{
    struct program *program = *state;
    buffer_free(&program->image);
    buffer_free(&program->stack);
    free(program);
    return 0;
}

static void assemble(struct program *program, const char *triplet, const char *machine,
                     const char *source)
{
    char path[] = "/tmp/unwind-test-XXXXXX", command[512];
    close(mkstemp(path));
    snprintf(command, sizeof command,
             "%s-gcc -nostdlib -static -Wl,-Ttext-segment=%#x,-Ttext=%#x,--build-id=none "
             "-x assembler - -o %s",
             triplet, BASE, TEXT, path);
    FILE *compiler = popen(command, "w");
    fputs(source, compiler);
    int status = pclose(compiler);
    error_discard(input_read_file(path, 1 << 20, &program->image));
    unlink(path);
    assert_int_equal(status, 0);
    program->module = (struct trc_keyed_module){1, {.kind = MODULE_USER, .path = "app"}};
    program->mapping = (struct trc_keyed_mapping){1, &program->module, BASE, 0x2000, 0};
    program->registers.arch = unwind_arch_named(machine);
}

static void need_compiler(const char *triplet)
{
    char command[128];
    snprintf(command, sizeof command, "command -v %s-gcc >/dev/null", triplet);
    if (system(command) != 0) {
        print_message("%s-gcc is not installed\n", triplet);
        skip();
    }
}

static void set_stack(struct program *program, const uint64_t *words, size_t count)
{
    program->stack.size = 0;
    for (size_t i = 0; i < count; i++)
        buffer_put_le(&program->stack, words[i], program->registers.arch->word);
    unwind_registers_set(&program->registers, program->registers.arch->sp, STACK);
}

#define SET_STACK(program, ...)                                                                    \
    set_stack(program, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

/* `expected` lists the callers' offsets from TEXT, and ends in "entry" or "cut". */
static void expect(struct program *program, uint64_t pc, uint64_t link, const char *expected)
{
    AUTO(unwinder) struct unwinder *unwinder = unwinder_new();
    AUTO_BUFFER struct buffer got = {0};
    struct unwind_space space = {program, find, lend_file};
    struct trc_frame frames[8];
    enum trc_cut cut;
    program->registers.pc = TEXT + pc;
    if (program->registers.arch)
        unwind_registers_set(&program->registers, program->registers.arch->link, link);
    struct unwind_sample sample = {program->registers, buffer_bytes(&program->stack)};
    size_t count = unwind_stack(unwinder, &space, &sample, frames, COUNT_OF(frames), &cut);
    for (size_t i = 1; i < count; i++)
        buffer_printf(&got, "%x ", (unsigned)(frames[i].address - TEXT));
    buffer_append_text(&got, cut == TRC_CUT_NONE ? "entry" : "cut");
    assert_string_equal(buffer_text(&got), expected);
}

static void arm64_strips_authentication_codes(void **state)
{
    struct program *program = *state;
    need_compiler("aarch64-linux-gnu");
    assemble(program, "aarch64-linux-gnu", "aarch64",
             ".arch armv8.3-a; .globl _start\n"
             "_start: .cfi_startproc; .cfi_undefined x30; bl signed; .cfi_endproc\n"
             ".org 0x100; signed: .cfi_startproc; paciasp; .cfi_negate_ra_state\n"
             "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16\n"
             ".cfi_offset x30, -8; nop; .cfi_endproc\n");
    SET_STACK(program, 0, 0x002b000000000000 + TEXT + 4);
    expect(program, 0x108, 0, "4 entry");
    expect(program, 0x104, 0x002b558000000000 + TEXT + 4, "4 entry"); /* 39-bit addresses */
}

static void arm64_finds_its_stack_pointer_after_a_frame_record(void **state)
{
    struct program *program = *state;
    need_compiler("aarch64-linux-gnu");
    assemble(program, "aarch64-linux-gnu", "aarch64",
             ".globl _start\n"
             "_start: .cfi_startproc; .cfi_undefined x30; bl tabled; .cfi_endproc\n"
             ".org 0x100; tabled: .cfi_startproc; stp x29, x30, [sp, -32]!\n"
             ".cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24\n"
             "mov x29, sp; bl bare; nop; .cfi_endproc\n"
             ".org 0x200; bare: stp x29, x30, [sp, -32]!; mov x29, sp; nop\n");
    SET_STACK(program, STACK + 32, TEXT + 0x10c, 7, 7, 0, TEXT + 4, 7, 7);
    unwind_registers_set(&program->registers, 29, STACK);
    expect(program, 0x208, TEXT + 0x10c, "10c 4 entry");
    /* No call precedes this address, so it is no return address. */
    SET_STACK(program, STACK + 32, TEXT + 0x108, 7, 7, 0, TEXT + 4, 7, 7);
    expect(program, 0x208, TEXT + 0x108, "cut");
}

static void ppc64_crosses_a_caller_with_no_frame(void **state)
{
    struct program *program = *state;
    need_compiler("powerpc64le-linux-gnu");
    assemble(program, "powerpc64le-linux-gnu", "ppc64le",
             ".abiversion 2; .globl _start\n"
             "_start: .cfi_startproc; .cfi_undefined lr; bl wrapper; .cfi_endproc\n"
             ".org 0x100; wrapper: .cfi_startproc; mflr 0; std 0, 16(1); .cfi_offset lr, 16\n"
             "bctrl; nop; .cfi_endproc\n"
             ".org 0x200; .cfi_startproc; blr; .cfi_endproc\n");
    SET_STACK(program, 0, 7, TEXT + 4, 7);
    expect(program, 0x200, TEXT + 0x10c, "10c 4 entry");
}

#define THUMB_PROGRAM(table)                                                                       \
    ".syntax unified; .thumb; .globl _start, __aeabi_unwind_cpp_pr0\n"                             \
    "__aeabi_unwind_cpp_pr0 = 0\n"                                                                 \
    ".thumb_func; _start: bl work\n"                                                               \
    ".org 0x100; .thumb_func; work: .fnstart\n"                                                    \
    "push {r4, lr}; sub sp, #8\n" table "\n"                                                       \
    "1: cbz r0, 2f; bl leaf; b 1b\n"                                                               \
    "2: add sp, #8; pop {r4, pc}; .fnend\n"                                                        \
    ".org 0x200; .thumb_func; leaf: .fnstart; .cantunwind; nop; bx lr; .fnend\n"

static void thumb_unwinds_everywhere(struct program *program, const char *source)
{
    const uint64_t to_start = TEXT + 5;
    need_compiler("arm-linux-gnueabihf");
    assemble(program, "arm-linux-gnueabihf", "armv7l", source);
    SET_STACK(program, 7, 7, 7, 7);
    expect(program, 0x100, to_start, "4 entry");
    SET_STACK(program, 7, to_start, 7, 7);
    expect(program, 0x102, to_start, "4 entry");
    expect(program, 0x10e, 0, "4 entry");
    SET_STACK(program, 7, 7, 7, to_start);
    expect(program, 0x104, 0, "4 entry");
    expect(program, 0x10c, 0, "4 entry");
    expect(program, 0x200, TEXT + 0x10b, "10a 4 entry");
    /* Nothing bears the link register out, so it is not taken on trust. */
    SET_STACK(program, 7, 7, 7);
    expect(program, 0x200, TEXT + 0x10b, "cut");
}

static void thumb_with_a_table(void **state)
{
    thumb_unwinds_everywhere(*state, THUMB_PROGRAM(".save {r4, lr}; .pad #8"));
}

static void thumb_without_a_table(void **state)
{
    thumb_unwinds_everywhere(*state, THUMB_PROGRAM(".cantunwind"));
}

static void k1om_unwinds_and_an_unknown_machine_does_not(void **state)
{
    enum {
        MACHINE_AT = 18,
        K1OM = 181,
        UNHEARD_OF = 0x77
    };
    struct program *program = *state;
    need_compiler("x86_64-linux-gnu");
    assemble(program, "x86_64-linux-gnu", "k1om",
             ".globl _start\n"
             "_start: .cfi_startproc; .cfi_undefined rip; call work; .cfi_endproc\n"
             ".org 0x100; work: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; nop\n"
             ".cfi_endproc\n");
    SET_STACK(program, 7, TEXT + 5);
    program->image.data[MACHINE_AT] = K1OM;
    expect(program, 0x101, 0, "5 entry");
    program->image.data[MACHINE_AT] = UNHEARD_OF;
    expect(program, 0x101, 0, "cut");
    assert_null(program->registers.arch = unwind_arch_named("sparc64"));
    expect(program, 0x101, 0, "cut");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(arm64_strips_authentication_codes, start, finish),
        cmocka_unit_test_setup_teardown(arm64_finds_its_stack_pointer_after_a_frame_record, start,
                                        finish),
        cmocka_unit_test_setup_teardown(ppc64_crosses_a_caller_with_no_frame, start, finish),
        cmocka_unit_test_setup_teardown(thumb_with_a_table, start, finish),
        cmocka_unit_test_setup_teardown(thumb_without_a_table, start, finish),
        cmocka_unit_test_setup_teardown(k1om_unwinds_and_an_unknown_machine_does_not, start,
                                        finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
