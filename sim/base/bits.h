// Small integer helpers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

static inline uint64_t bit(unsigned index) {
    return UINT64_C(1) << index;
}

// The `count` lowest bits, for any count up to 64.
static inline uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : bit(count) - 1;
}

// Spelled out because the builtin is a library call on baseline x86-64.
static inline unsigned count_bits(uint64_t mask) {
    mask -= (mask >> 1) & UINT64_C(0x5555555555555555);
    mask = (mask & UINT64_C(0x3333333333333333)) + ((mask >> 2) & UINT64_C(0x3333333333333333));
    mask = (mask + (mask >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (unsigned)((mask * UINT64_C(0x0101010101010101)) >> 56);
}

// `mask` must not be zero.
static inline unsigned lowest_bit(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

static inline unsigned highest_bit(uint64_t mask) {
    return 63 - (unsigned)__builtin_clzll(mask);
}

// The low `bits` as a signed number, for any count.
static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    return !bits ? 0 : bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

// The low `bits`, from 1 to 64, in the opposite order.
static inline uint64_t reverse_bits(uint64_t value, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++)
        reversed |= (value >> i & 1) << (bits - 1 - i);
    return reversed;
}

// Runs the body once for each set bit of `mask`, lowest first, with its position in `index`.
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), index = 0;                                                \
         index##_left && ((index) = lowest_bit(index##_left), 1);                                  \
         index##_left &= index##_left - 1)

// A cheap multiplicative hash. Simulated address hashes use it, so changing it changes results.
static inline uint32_t scramble(uint64_t value) {
    value *= UINT64_C(0x9e3779b97f4a7c15);
    value ^= value >> 29;
    return (uint32_t)((value * UINT64_C(0xbf58476d1ce4e5b9)) >> 32);
}

// What a value of --seed adds to the input of a hash. It is zero for the seed 0.
static inline uint64_t salt_of(uint64_t seed) {
    return seed * UINT64_C(0xd1b54a32d192ed03);
}

// Maps a 32-bit hash evenly onto 0 .. count - 1.
static inline uint32_t hash_below(uint32_t hash, uint32_t count) {
    return (uint32_t)(((uint64_t)hash * count) >> 32);
}

// Chooses `share` values in every `whole`, with no pattern, and always the same ones.
static inline bool is_in_share(uint64_t value, uint32_t share, uint32_t whole) {
    return hash_below(scramble(value), whole) < share;
}
