#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include "common/jumps/jumps.h"
#include "postproc/code/disassemble.h"
#include "postproc/code/no_return.h"

#include <cmocka.h>

#define AT 0x1000
#define CODE(text)                                                                                 \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }
#define X86_64                                                                                     \
    {                                                                                              \
        .machine = EM_X86_64, .bits = 64                                                           \
    }
#define I386                                                                                       \
    {                                                                                              \
        .machine = EM_386, .bits = 32                                                              \
    }
#define ARM64                                                                                      \
    {                                                                                              \
        .machine = EM_AARCH64, .bits = 64                                                          \
    }
#define ARM                                                                                        \
    {                                                                                              \
        .machine = EM_ARM, .bits = 32                                                              \
    }
#define PPC64LE                                                                                    \
    {                                                                                              \
        .machine = EM_PPC64, .bits = 64                                                            \
    }
#define PPC64BE                                                                                    \
    {                                                                                              \
        .machine = EM_PPC64, .bits = 64, .big_endian = true                                        \
    }
#define S390X                                                                                      \
    {                                                                                              \
        .machine = EM_S390, .bits = 64, .big_endian = true                                         \
    }

struct example {
    struct module_info module;
    struct bytes code;
    const char *text; /* how it starts */
    enum flow flow;
    uint64_t target;
    bool conditional, thumb;
};

static void check(const struct example *examples, size_t count)
{
    for (const struct example *it = examples; it < examples + count; it++) {
        AUTO(disassembler) struct disassembler *disassembler = NULL;
        AUTO_BUFFER struct buffer text = {0};
        struct instruction decoded;
        assert_null(disassembler_open(&it->module, &disassembler));
        disassembler_start(disassembler, it->thumb);
        disassembler_next(disassembler, it->code, AT, &decoded, &text);
        text.size = MIN_OF(text.size, strlen(it->text));
        assert_string_equal(buffer_text(&text), it->text);
        assert_int_equal(decoded.size, it->code.size);
        assert_int_equal(decoded.flow, it->flow);
        assert_int_equal(decoded.has_target ? decoded.target : 0, it->target);
        assert_int_equal(decoded.conditional, it->conditional);
    }
}

static void x86_flow(void **state)
{
    (void)state;
    const struct example examples[] = {
        {X86_64, CODE("\x48\x0f\xaf\xc1"), "imul rax, rcx"},
        {X86_64, CODE("\x7c\xf8"), "jl 0xffa", FLOW_JUMP, 0xffa, true},
        {X86_64, CODE("\xe9\x00\x01\x00\x00"), "jmp 0x1105", FLOW_JUMP, 0x1105},
        {X86_64, CODE("\xe8\xfb\xff\xff\xff"), "call 0x1000", FLOW_CALL, 0x1000},
        {X86_64, CODE("\xff\xe0"), "jmp rax", FLOW_INDIRECT},
        {X86_64, CODE("\xff\x25\x00\x01\x00\x00"), "jmp", FLOW_INDIRECT},
        {X86_64, CODE("\xc3"), "ret", FLOW_LEAVE},
        {X86_64, CODE("\x0f\x0b"), "ud2", FLOW_STOP},
        {X86_64, CODE("\x06"), ".byte 0x06"},
        {I386, CODE("\x40"), "inc eax"},
    };
    check(examples, COUNT_OF(examples));
}

static void avx512_and_knights_corner(void **state)
{
    (void)state;
#ifndef HAVE_ZYDIS
    print_message("built without Zydis\n");
    skip();
#endif
    const struct example examples[] = {
        {X86_64, CODE("\x62\xf2\xf5\x49\xb8\xc2"), "vfmadd231pd zmm0 {k1}, zmm1, zmm2"},
        {X86_64, CODE("\x9b\xd9\x38"), "fwait; fnstcw"},
        {{.machine = EM_K1OM}, CODE("\x62\xf1\xf9\x08\x58\xc1"), "vaddpd zmm0"},
        {{.machine = EM_K1OM},
         CODE("\xc5\xf0\x85\xf0\xff\xff\xff"),
         "jknzd k1",
         FLOW_JUMP,
         0xff7,
         true},
    };
    check(examples, COUNT_OF(examples));
}

static void arm_flow(void **state)
{
    (void)state;
    const struct example examples[] = {
        {ARM64, CODE("\x20\x0c\x42\x1f"), "fmadd d0, d1, d2, d3"},
        {ARM64, CODE("\xc1\xff\xff\x54"), "b.ne", FLOW_JUMP, 0xff8, true},
        {ARM64, CODE("\x40\x00\x00\xb4"), "cbz x0", FLOW_JUMP, 0x1008, true},
        {ARM64, CODE("\x04\x00\x00\x94"), "bl", FLOW_CALL, 0x1010},
        {ARM64, CODE("\x20\x00\x1f\xd6"), "br x1", FLOW_INDIRECT},
        {ARM64, CODE("\xc0\x03\x5f\xd6"), "ret", FLOW_LEAVE},
        {ARM64, CODE("\xff\x0b\x5f\xd6"), "", FLOW_LEAVE}, /* retaa, which Capstone 4 lacks */
        {ARM64, CODE("\xff\xff\xff\xff"), ".byte 0xff, 0xff, 0xff, 0xff"},
        {ARM64, CODE("\x20\x0c"), ".byte 0x20, 0x0c"},
        {ARM, CODE("\xfc\xff\xff\x1a"), "bne", FLOW_JUMP, 0xff8, true},
        {ARM, CODE("\x10\x80\xbd\x08"), "popeq", FLOW_LEAVE, 0, true},
        {ARM, CODE("\xfc\xd1"), "bne", FLOW_JUMP, 0xffc, true, true},
        {ARM, CODE("\xff\xf7\xfc\xff"), "bl", FLOW_CALL, 0xffc, .thumb = true},
        {ARM, CODE("\x7f\xf4\xfc\xaf"), "bne.w", FLOW_JUMP, 0xffc, true, true},
        {ARM, CODE("\xdf\xe8\x03\xf0"), "tbb", FLOW_INDIRECT, .thumb = true},
    };
    check(examples, COUNT_OF(examples));
}

static void ibm_flow(void **state)
{
    (void)state;
    const struct example examples[] = {
        {PPC64LE, CODE("\xf8\xff\x00\x42"), "bdnz", FLOW_JUMP, 0xff8, true},
        {PPC64BE, CODE("\x42\x00\xff\xf8"), "bdnz", FLOW_JUMP, 0xff8, true},
        {PPC64LE, CODE("\x20\x00\x82\x4d"), "beqlr", FLOW_LEAVE, 0, true},
        {PPC64LE, CODE("\x20\x04\x80\x4e"), "bctr", FLOW_INDIRECT},
        {S390X, CODE("\xa7\x17\xff\xfc"), "brctg", FLOW_JUMP, 0xff8, true},
        {S390X, CODE("\xec\x12\xff\xfc\x60\x64"), "cgrj", FLOW_JUMP, 0xff8, true},
        {S390X, CODE("\xc0\xe5\x00\x00\x00\x08"), "brasl", FLOW_CALL, 0x1010},
        {S390X, CODE("\x07\xfe"), "br", FLOW_LEAVE},
    };
    check(examples, COUNT_OF(examples));
}

static void an_it_block_makes_a_return_conditional(void **state)
{
    (void)state;
    AUTO(disassembler) struct disassembler *disassembler = NULL;
    AUTO_BUFFER struct buffer text = {0};
    struct instruction decoded;
    assert_null(disassembler_open(&(struct module_info)ARM, &disassembler));
    disassembler_start(disassembler, true);
    for (unsigned i = 0; i < 3; i++) {
        struct bytes code = {(const uint8_t *)(i ? "\x70\x47" : "\x08\xbf"), 2};
        disassembler_next(disassembler, code, AT + 2 * i, &decoded, &text);
        assert_int_equal(decoded.conditional, i == 1);
        buffer_append_text(&text, "; ");
    }
    assert_string_equal(buffer_text(&text), "it eq; bxeq lr; bx lr; ");
}

static void a_module_s_blank_branch_leaves_it(void **state)
{
    (void)state;
    const struct example examples[] = {
        {{.kind = MODULE_KMOD, .machine = EM_X86_64}, CODE("\xe9\0\0\0\0"), "jmp", FLOW_LEAVE},
        {{.kind = MODULE_KMOD, .machine = EM_AARCH64}, CODE("\0\0\0\x14"), "b", FLOW_LEAVE},
    };
    check(examples, COUNT_OF(examples));
}

static void an_unknown_machine_is_named(void **state)
{
    (void)state;
    struct disassembler *disassembler = NULL;
    AUTO(error)
    struct error *error = disassembler_open(&(struct module_info){.machine = 4242}, &disassembler);
    assert_non_null(error);
    assert_string_equal(
        error->message,
        "disassembly is unavailable: there is no decoder for ELF machine type 4242");
}

static void fatal_functions_are_known_by_name(void **state)
{
    (void)state;
    assert_true(no_return_by_name("abort@plt"));
    assert_true(no_return_by_name("_ZSt20__throw_length_errorPKc"));
    assert_true(no_return_by_name("_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE"));
    assert_false(no_return_by_name("abort_transaction"));
    assert_false(no_return_by_name("error"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_flow),
        cmocka_unit_test(avx512_and_knights_corner),
        cmocka_unit_test(arm_flow),
        cmocka_unit_test(ibm_flow),
        cmocka_unit_test(an_it_block_makes_a_return_conditional),
        cmocka_unit_test(a_module_s_blank_branch_leaves_it),
        cmocka_unit_test(an_unknown_machine_is_named),
        cmocka_unit_test(fatal_functions_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
