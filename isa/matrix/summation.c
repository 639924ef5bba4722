#include "isa/matrix/summation.h"

#include "isa/arch.h"
#include "sim/base/bits.h"

typedef enum { TF32, HALVES, BYTES, SCALED_FP4 } InputClass;

// An architecture has the last row for its input that is not later than itself.
static const struct {
    unsigned arch;
    InputClass input;
    Summation summation;
} rules[] = {
    {70, HALVES, {SUM_ALIGNED, 4, 23, 23}},
    {75, HALVES, {SUM_ALIGNED, 8, 24, 23}},
    {80, TF32, {SUM_ALIGNED, 4, 24, 23}},
    {89, BYTES, {SUM_ALIGNED, 16, 13, 13}},
    {90, HALVES, {SUM_ALIGNED, 16, 25, 23}},
    {90, TF32, {SUM_ALIGNED, 8, 25, 23}},
    {90, BYTES, {SUM_ALIGNED, 32, 13, 13}},
    {100, BYTES, {SUM_ALIGNED, 32, 25, 23}},
    {100, SCALED_FP4, {SUM_OF_GROUPS, 16, 35, 23}},
    {ARCH_GFX90A, HALVES, {SUM_PAIRWISE, 4, 23, 23}},
    {ARCH_GFX942, HALVES, {SUM_TWO_STAGES, 8, 24, 23}},
    {ARCH_GFX942, TF32, {SUM_TWO_STAGES, 4, 24, 23}},
    {ARCH_GFX942, BYTES, {SUM_TWO_STAGES, 16, 24, 23}},
};

Summation summation_of(unsigned arch, Element input, bool is_scaled_fp4, bool prefers_host) {
    if (input == ELEMENT_F32)
        return (Summation){.method = SUM_FUSED};
    if (prefers_host || element_is_whole(input))
        return (Summation){.method = SUM_ON_HOST};
    InputClass wanted = is_scaled_fp4               ? SCALED_FP4
                        : input == ELEMENT_TF32     ? TF32
                        : element_bits(input) == 16 ? HALVES
                                                    : BYTES;
    // Code that is too new for its GPU gets the rule of the first one that has the format.
    Summation found = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].input == wanted && (rules[i].arch <= arch || !found.block))
            found = rules[i].summation;
    }
    return found;
}
