#include "tests/support/expect.h"

#include "common/machine/machine.h"

static void names_give_the_machine_and_its_width(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint16_t number;
        uint8_t bits;
    } cases[] = {
        {"x86_64", 62, 64}, {"k1om", 181, 64},  {"i686", 3, 32},     {"aarch64_be", 183, 64},
        {"arm64", 183, 64}, {"armv7l", 40, 32}, {"ppc64le", 21, 64}, {"ppc", 20, 32},
        {"s390x", 22, 64},  {"s390", 22, 32},   {"mips64", 8, 64},   {"riscv32", 243, 32},
        {"vax", 0, 0},      {"", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint16_t number = 0;
        uint8_t bits = 0;
        assert_int_equal(machine_named(cases[i].name, &number, &bits), cases[i].number != 0);
        assert_int_equal(number, cases[i].number);
        assert_int_equal(bits, cases[i].bits);
        assert_int_equal(machine_of(number)->number, number);
    }
    assert_int_equal(machine_of(999)->family, EM_NONE);
}

static void code_may_have_its_own_byte_order(void **state)
{
    (void)state;
    assert_false(machine_code_is_big_endian(machine_of(EM_AARCH64), true));
    assert_true(machine_code_is_big_endian(machine_of(EM_PPC64), true));
    assert_false(machine_code_is_big_endian(machine_of(EM_PPC64), false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_give_the_machine_and_its_width),
        cmocka_unit_test(code_may_have_its_own_byte_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
