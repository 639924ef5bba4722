#pragma once

#include <math.h>
#include <stdint.h>

static inline uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Steps of this length visit all of `count` places, and any number of them are evenly spread.
static inline uint64_t golden_step(uint64_t count) {
    uint64_t step = (uint64_t)((double)count * (sqrt(5) - 1) / 2);
    while (common_divisor(step, count) != 1)
        step++;
    return step;
}
