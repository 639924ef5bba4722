#include "sim/report/kernel_names.h"
#include "tests/support/test.h"

TEST(long_names_keep_the_template_arguments_that_tell_them_apart) {
    // What is not mangled stands for itself.
    static const char *const names[] = {
        "at::map<4, at::AddFunctor<float>, std::array<char*, 3ul>, (anonymous namespace)::Offsets>",
        "at::map<4, at::AddFunctor<short>, std::array<char*, 3ul>, (anonymous namespace)::Offsets>",
        "at::map<4, at::MulFunctor<float>, std::array<char*, 3ul>, (anonymous namespace)::Offsets>",
        "tile<SomeRatherLongTraits, 64, 128, unsigned long long>",
        "tile<SomeRatherLongTraits, 128, 64, unsigned long long>",
        "ns::brief<int>",
        "a_name_with_no_template_that_is_far_too_long_for_a_row_17"};
    static const char *const expected[] = {"map<AddFunctor, float, ...>",
                                           "map<AddFunctor, short, ...>",
                                           "map<MulFunctor, ...>",
                                           "tile<SomeRatherLongTraits, 64, ...>",
                                           "tile<SomeRatherLongTraits, 128, ...>",
                                           "ns::brief<int>",
                                           "a_name_with_n...ar_too_long_for_a_row_17"};
    Notes found = distinct_kernel_names(names, COUNT_OF(names), 40);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK_STRING(found.items[i], expected[i]);
    notes_free(&found);
}
