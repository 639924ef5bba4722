#include "isa/sass/shortcuts/runner.h"

const Runner portable_runner = {run_one, run_many, run_straight};

const Runner *const *usable_runners(void) {
    static const Runner *const runners[] = {&avx512_runner, &avx2_runner, &portable_runner, NULL};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return runners + !(__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"));
#endif
    return runners + 2;
}
