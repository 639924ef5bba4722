// Round robin within a small active set. A warp leaves the set when it waits for memory or at a
// barrier, and the oldest ready warp outside takes its place (after Gebhart et al., ISCA 2011).
#include "sim/plugin/built_in.h"

typedef struct {
    uint64_t limit;
    uint64_t active[LANESIM_MOST_SUBCORES];
} State;

static void start(const LanesimNode *node) {
    ((State *)node->state)->limit = node->key(node, "sm.active_warps");
}

static uint32_t pick(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    State *state = node->state;
    uint64_t active =
        warps->last == LANESIM_NONE ? 0 : state->active[warps->subcore] & warps->running;
    while (lanesim_count(active) < state->limit && (ready & ~active))
        active |= lanesim_bit(lanesim_oldest(warps, ready & ~active));
    state->active[warps->subcore] = active;
    return ready & active ? lanesim_next_in_turn(warps, ready & active) : LANESIM_NONE;
}

const LanesimPolicy two_level_scheduler = {
    .name = "two-level",
    .kind = LANESIM_SCHEDULER,
    .state_bytes = sizeof(State),
    .pick_warp = pick,
    .start = start,
};
