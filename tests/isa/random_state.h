// Random instructions and random state, for tests that hold two ways of executing against each
// other.
#pragma once

#include "isa/lanes.h"
#include "tests/support/test.h"

enum { MEMORY_BYTES = 8192 };

uint32_t random_choice(uint32_t bound);

#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__})[random_choice(COUNT_OF(((const char *[]){__VA_ARGS__})))]

// Replaces each % and the letter after it with what `operand` gives for that letter.
const char *expand_pattern(const char *pattern, const char *(*operand)(char kind));

// Half of them are edge cases of integers or floats.
uint32_t random_word(void);
void fill_with_random_words(void *words, size_t bytes);
LaneMask random_lanes(unsigned width);

// Rows, repeats, columns and scatters in MEMORY_BYTES from `origin`, some of which pass the end.
// `rows` gets the low words, and then the high ones.
void choose_addresses(uint32_t *rows, unsigned width, uint64_t origin);
