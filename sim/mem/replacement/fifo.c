// Evicts the line that was filled longest ago. The state is the way after the one filled last.
#include "sim/mem/replacement.h"

static uint64_t way_after(uint64_t state, unsigned way) {
    (void)state;
    return way + 1;
}

static unsigned oldest(uint64_t state, unsigned ways) {
    return (unsigned)(state % ways);
}

const ReplacementPolicy fifo_replacement = {state_unchanged, way_after, oldest};
