// Evicts the line that was used longest ago. The state lists the ways, four bits each, from the
// most recently used; it is stored XOR the order 0, 1, 2... so that zero is a valid start.
#include "sim/mem/replacement.h"

#define IN_ORDER UINT64_C(0xfedcba9876543210)
#define EACH_NIBBLE UINT64_C(0x1111111111111111)

static uint64_t move_to_front(uint64_t state, unsigned way) {
    uint64_t order = state ^ IN_ORDER;
    uint64_t differences = order ^ (way * EACH_NIBBLE);
    unsigned position =
        lowest_bit((differences - EACH_NIBBLE) & ~differences & (EACH_NIBBLE << 3)) - 3;
    uint64_t newer = order & low_bits(position);
    uint64_t older = order & ~low_bits(position + 4);
    return (older | newer << 4 | way) ^ IN_ORDER;
}

static unsigned last_in_order(uint64_t state, unsigned ways) {
    return ((state ^ IN_ORDER) >> (4 * (ways - 1))) & 0xf;
}

const ReplacementPolicy lru_replacement = {move_to_front, move_to_front, last_in_order};
