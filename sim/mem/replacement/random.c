// Evicts any line, by a fixed sequence. The state counts the set's fills.
#include "sim/mem/replacement.h"

static uint64_t count_fill(uint64_t state, unsigned way) {
    (void)way;
    return state + 1;
}

static unsigned any_way(uint64_t state, unsigned ways) {
    return hash_below(scramble(state), ways);
}

const ReplacementPolicy random_replacement = {state_unchanged, count_fill, any_way};
