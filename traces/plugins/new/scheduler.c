// A warp scheduler. It stays on one warp for a few instructions, and then takes the oldest other.
//
//     lanesim run TRACE --plugin FILE.c --set mine.run=2
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { RUN };      // parameters
enum { SWITCHES }; // counters

// Each SM has one.
typedef struct {
    uint64_t in_a_row[LANESIM_MOST_SUBCORES];
} State;

static uint32_t pick_warp(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    uint64_t *in_a_row = &((State *)node->state)->in_a_row[warps->subcore];
    if (lanesim_can_stay(warps, ready) && ++*in_a_row < node->parameters[RUN])
        return warps->last;
    *in_a_row = 0;
    uint32_t chosen = lanesim_oldest(warps, lanesim_without_last(warps, ready));
    node->counters[SWITCHES] += chosen != warps->last;
    return chosen;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_SCHEDULER,
    .state_bytes = sizeof(State),
    .parameters = {[RUN] = {"run", 8, 1, 1000000, "Instructions that a warp may issue in a row"}},
    .counters = {[SWITCHES] = "switches"},
    .pick_warp = pick_warp,
};

LANESIM_PLUGIN(1, &policy);
