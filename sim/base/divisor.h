// Dividing many numbers by one, with a multiplication. A division takes some hosts 90 cycles.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t reciprocal;
    uint32_t value;
} Divisor;

typedef struct {
    uint64_t quotient;
    uint32_t remainder;
} Divided;

static inline Divisor divisor_of(uint32_t value) {
    return (Divisor){value ? UINT64_MAX / value : 0, value};
}

// The product is the quotient, or one less.
static inline Divided divide(uint64_t number, Divisor divisor) {
    __extension__ typedef unsigned __int128 Product;
    uint64_t quotient = (uint64_t)((Product)number * divisor.reciprocal >> 64);
    uint64_t remainder = number - quotient * divisor.value;
    uint64_t short_by = remainder >= divisor.value;
    return (Divided){quotient + short_by, (uint32_t)(remainder - (short_by ? divisor.value : 0))};
}
