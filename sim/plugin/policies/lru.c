// Evicts the line that was used longest ago. The state lists the ways, four bits each, from the
// most recently used; it is stored XOR the order 0, 1, 2... so that zero is a valid start.
#include "sim/plugin/built_in.h"

#include "sim/base/bits.h"

#define IN_ORDER UINT64_C(0xfedcba9876543210)
#define EACH_NIBBLE UINT64_C(0x1111111111111111)

static void move_to_front(const LanesimNode *node, void *set, uint32_t way,
                          const LanesimRequest *request) {
    (void)node, (void)request;
    uint64_t order = *(uint64_t *)set ^ IN_ORDER;
    uint64_t differences = order ^ (way * EACH_NIBBLE);
    unsigned position =
        lowest_bit((differences - EACH_NIBBLE) & ~differences & (EACH_NIBBLE << 3)) - 3;
    uint64_t newer = order & low_bits(position);
    uint64_t older = order & ~low_bits(position + 4);
    *(uint64_t *)set = (older | newer << 4 | way) ^ IN_ORDER;
}

static uint32_t last_in_order(const LanesimNode *node, void *set, const LanesimRequest *request) {
    (void)request;
    return ((*(const uint64_t *)set ^ IN_ORDER) >> (4 * (node->ways - 1))) & 0xf;
}

const LanesimPolicy lru_replacement = {
    .name = "lru",
    .kind = LANESIM_REPLACEMENT,
    .set_bytes = sizeof(uint64_t),
    .touch = move_to_front,
    .insert = move_to_front,
    .victim = last_in_order,
};
