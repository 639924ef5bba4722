// How each tensor core adds up its products. Vendors leave that open, so the rules are those that
// Khattak and Mikaitis measured and that Microsoft's MMA-Sim describes.
#pragma once

#include "isa/elements.h"

typedef enum {
    SUM_ON_HOST,    // in FP32 and in order of K, which is exact for integers
    SUM_FUSED,      // one fused multiply-add after another
    SUM_PAIRWISE,   // a tree of FP32 additions, with no subnormals
    SUM_ALIGNED,    // C and the products are cut to the same last place, and added at once
    SUM_TWO_STAGES, // the products are added in that way, and then their sum is added to C
    SUM_OF_GROUPS,  // exact sums of products are scaled, and then aligned with C
    SUM_AND_POPC,   // this and the next take the bytes of single bits as elements
    SUM_XOR_POPC,
} SumMethod;

typedef struct {
    SumMethod method;
    uint8_t block;         // the products that are added at once, or that make a group
    uint8_t fraction_bits; // that each term keeps, below the largest exponent
    uint8_t result_bits;   // of fraction, that an FP32 result keeps
} Summation;

// `arch` is the GPU's. `is_scaled_fp4` is for packed E2M1 with block scales.
Summation summation_of(unsigned arch, Element input, bool is_scaled_fp4, bool prefers_host);
