// Evicts the line that was filled longest ago. The state is the way after the one filled last.
#include "sim/plugin/built_in.h"

static void note_way(const LanesimNode *node, void *set, uint32_t way,
                     const LanesimRequest *request) {
    (void)node, (void)request;
    *(uint64_t *)set = way + 1;
}

static uint32_t oldest(const LanesimNode *node, void *set, const LanesimRequest *request) {
    (void)request;
    return (uint32_t)(*(const uint64_t *)set % node->ways);
}

const LanesimPolicy fifo_replacement = {
    .name = "fifo",
    .kind = LANESIM_REPLACEMENT,
    .set_bytes = sizeof(uint64_t),
    .insert = note_way,
    .victim = oldest,
};
