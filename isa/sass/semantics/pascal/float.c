// Floating-point instructions that later chips lack.
#include "isa/sass/semantics/formats.h"

void run_select_by_float(Step *step) {
    static const FloatRow zeros;
    Row a;
    Row b;
    FloatRow tested;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    read_floats(step, 2, tested);
    uint32_t holds = 0;
    COMPARE_LANES(holds, step, tested, zeros);
    EACH_LANE a[lane] = in_mask(holds, lane) ? a[lane] : b[lane];
    write_result(step, a);
}

// Only MUFU reads the result, so it is left in the form that later chips give to that: a float,
// which for an angle counts turns.
void run_reduce_range(Step *step) {
    FloatRow values;
    read_floats(step, 0, values);
    if (has(step, MOD_SINCOS))
        EACH_LANE values[lane] = (float)(values[lane] / (2 * M_PI));
    write_floats(step, values);
}

void run_double_min_max(Step *step) {
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    DoubleRow a;
    DoubleRow b;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    EACH_LANE a[lane] = min_or_max(a[lane], b[lane], in_mask(minimum, lane), false);
    write_doubles(step, a);
}

void run_double_set(Step *step) {
    DoubleRow a;
    DoubleRow b;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    uint32_t holds = 0;
    COMPARE_LANES(holds, step, a, b);
    write_as_number(step, combine(step, holds));
}
