#include "postproc/profile/short_names.h"

#include "tests/support/unit.h"

TEST(templates_and_parameters_collapse_and_the_method_stays)
{
    static const char *const cases[][2] = {
        {"f", "f"},
        {"ns::Grid<std::pair<int, int> >::step(void (*)(int)) const", "ns::Grid<...>::step"},
        {"(anonymous namespace)::parse[abi:cxx11](char const*)", "parse"},
        {"std::__cxx11::list<int>::operator<<(int)", "std::list<...>::operator<<"},
        {"Cell::operator()(int) &&", "Cell::operator()"},
        {"Cell::operator->()", "Cell::operator->"},
        {"main(int, char**)::{lambda(int)#1}::operator()(int) const",
         "main::{lambda#1}::operator()"},
        {"run(int)::<lambda(unsigned int)>::operator()", "run::{lambda}::operator()"},
        {"<mesh::Cell<T> as core::clone::Clone>::clone", "mesh::Cell<...>::clone"},
        {"__solver_MOD_step", "solver::step"},
        {"main.(*Queue).Push", "main.(*Queue).Push"},
        {"never<closed::f", "never<closed::f"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer text = {0};
        short_name_append(&text, cases[i][0]);
        assert_string_equal(buffer_text(&text), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(templates_and_parameters_collapse_and_the_method_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
