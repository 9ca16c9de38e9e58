#include "postproc/profile/names.h"

#include "tests/support/unit.h"

TEST(symbols_are_demangled_and_clones_lose_their_suffix)
{
    static const char *const cases[][3] = {
        {"f", "f", "f"},
        {"f.cold", "f", "f.cold"},
        {"f.part.0.cold.12", "f", "f.part.0.cold.12"},
        {"f.lto_priv.0", "f", "f.lto_priv.0"},
        {"f.llvm.8812", "f", "f.llvm.8812"},
        {"main._omp_fn.0", "main._omp_fn.0", "main._omp_fn.0"},
        {"main.func1.2", "main.func1.2", "main.func1.2"},
        {"tree.clone", "tree.clone", "tree.clone"},
        {".cold", ".cold", ".cold"},
        {"_ZN2ns1fEi.isra.0", "ns::f(int)", "ns::f(int).isra.0"},
        {"_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f()", "(anonymous namespace)::f()"},
        {"_Z1fIiEvT_", "f<int>(int)", "f<int>(int)"},
        {"_Z1fv._omp_fn.1", "f()._omp_fn.1", "f()._omp_fn.1"},
        {"_Znwm@plt", "operator new(unsigned long)@plt", "operator new(unsigned long)@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.123", "core::fmt::write", "core::fmt::write.123"},
        {"_ZN13_$LT$a..b$GT$1f17h0123456789abcdefE.llvm.7", "<a::b>::f", "<a::b>::f.llvm.7"},
        {"_RNvCs1234_5crate4work.9", "crate::work", "crate::work.9"},
        {"_Znot_mangled", "_Znot_mangled", "_Znot_mangled"},
    };
    AUTO_STRING_POOL struct string_pool pool = {0};
    AUTO_NAMES struct names names = {.pool = &pool};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(names_function(&names, cases[i][0]), cases[i][1]);
        assert_string_equal(names_exact(&names, cases[i][0]), cases[i][2]);
    }
}

TEST(a_symbol_that_expands_without_bound_stays_mangled)
{
    /* Each parameter is a pair of the one before. */
    AUTO_BUFFER struct buffer symbol = {0};
    buffer_append_text(&symbol, "_Z1f1pIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_printf(&symbol, "S_IS%c_S%c_E", *digit, *digit);
    AUTO_STRING_POOL struct string_pool pool = {0};
    AUTO_NAMES struct names names = {.pool = &pool};
    assert_string_equal(names_exact(&names, buffer_text(&symbol)), buffer_text(&symbol));
}

TEST(a_name_may_be_typed_without_scope_arguments_or_parameters)
{
    const char *name = "ns::Grid<std::pair<int, int> >::step(void (*)(int)) const";
    assert_true(names_match("step", name));
    assert_true(names_match("Grid::step", name));
    assert_true(names_match("ns::Grid<std::pair<int, int> >::step", name));
    assert_true(names_match("operator()", "f()::{lambda()#1}::operator()() const"));
    assert_false(names_match("tep", name));
    assert_false(names_match("Grid", name));
    assert_false(names_match("f", "f()::{lambda()#1}::operator()() const"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_demangled_and_clones_lose_their_suffix),
        cmocka_unit_test(a_symbol_that_expands_without_bound_stays_mangled),
        cmocka_unit_test(a_name_may_be_typed_without_scope_arguments_or_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
