// Where instructions and constants come from when they miss in an SM's caches.
#pragma once

#include "sim/base/bits.h"
#include "sim/config/config.h"
#include "sim/rules/pipes.h"

enum { CONSTANT_BANK_BYTES = 1 << 16 };

// Whether a launch brings this line of its kernel, counted from the entry, close to the SMs. Other
// functions lie far from the entry.
static inline bool launch_prefetches(const Config *config, uint64_t line) {
    return line < config->icache_launch_prefetch / CODE_LINE_BYTES;
}

static inline uint64_t constant_bank(uint64_t address) {
    return address / CONSTANT_BANK_BYTES % CONSTANT_BANK_BYTES;
}

// Bank 0 has the parameters, which the launch has just written.
static inline bool constants_come_from_l2(const Config *config, uint64_t bank) {
    return config->l2_serves_fetches && bank;
}

// 2 to this many lines of the first constant cache make one of the second.
static inline unsigned constant_line_shift(const Config *config) {
    return highest_bit(config->constant_l2_line / CONSTANT_LINE_BYTES);
}
