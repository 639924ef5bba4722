// Adding the products of an MMA to one word of its accumulator.
#pragma once

#include "isa/sass/semantics/formats.h"

// For 16-bit sums, it is the low half of the word.
INLINED uint32_t accumulate(Element sum, bool saturates, uint32_t old, float product) {
    if (sum == ELEMENT_F16)
        return narrow_to_half(widen_half(old & 0xffff, false) + product, false, ROUND_NEAREST);
    if (sum == ELEMENT_F32) {
        float total = float_of_bits(old) + product;
        return isnan(total) ? CANONICAL_NAN : bits_of_float(total);
    }
    // No sum of one instruction's integer products is too large for a float to hold exactly.
    int64_t total = (int64_t)(int32_t)old + (int64_t)product;
    if (saturates)
        total = total < INT32_MIN ? INT32_MIN : total > INT32_MAX ? INT32_MAX : total;
    return (uint32_t)total;
}
