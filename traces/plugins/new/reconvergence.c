// A reconvergence policy. The lanes at the lowest address run, unless another path has a quorum.
//
//     lanesim run TRACE --plugin FILE.c --set mine.quorum=8
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { QUORUM }; // parameters
enum { SPLITS }; // counters

static uint64_t pick_lanes(const LanesimNode *node, const LanesimWarp *warp) {
    uint64_t chosen = 0;
    for (uint64_t left = lanesim_free_lanes(warp), path = 0;
         (path = lanesim_first_path(warp, left)); left &= ~path) {
        if (lanesim_count(path) >= node->parameters[QUORUM])
            return path;
        if (!chosen || lanesim_next_of(warp, path)->pc < lanesim_next_of(warp, chosen)->pc)
            chosen = path;
    }
    return chosen;
}

static void follow(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued) {
    uint64_t lanes = issued.active & warp->lanes.live;
    node->counters[SPLITS] += lanesim_first_path(warp, lanes) != lanes;
}

// With `state_bytes`, each warp would have state of its own.
static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_RECONVERGENCE,
    .parameters = {[QUORUM] = {"quorum", LANESIM_LANES, 1, LANESIM_LANES,
                               "Lanes that go on without waiting for the rest"}},
    .counters = {[SPLITS] = "splits"},
    .pick_lanes = pick_lanes,
    .follow = follow,
    .habit = "it runs the same lanes for as long as they are in the loop",
};

LANESIM_PLUGIN(1, &policy);
