#include "isa/sass/semantics/special_functions.h"
#include "tests/isa/sass_world.h"

TEST(a_row_of_special_functions_rounds_as_the_c_library_does) {
    static const char *const names[] = {"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"};
    uint64_t rows = number_from_environment("SPECIAL_ROWS", 20000);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Instruction instruction;
        Operation operation;
        bind_text(formatted("MUFU.%s R0, R1", names[i]), &instruction, &operation);
        Step step = {.operation = &operation, .lanes = UINT32_MAX};
        uint64_t wrong = 0;
        for (uint64_t try = 0; try < rows; try++) {
            Row sources;
            Row results;
            EACH_LANE results[lane] = sources[lane] =
                lane % 2 ? random_word()
                         : bits_of_float(((float)random_choice(1 << 16) - 0x1p15F) /
                                         (float)(1 << lane / 2));
            special_of_row(&step, results);
            EACH_LANE {
                float wanted = special_of_float(&step, sources[lane]);
                wrong += results[lane] != (isnan(wanted) ? CANONICAL_NAN : bits_of_float(wanted));
            }
        }
        CHECK_STRING(wrong ? formatted("%" PRIu64 " wrong", wrong) : names[i], names[i]);
    }
}
