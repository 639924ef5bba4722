// The interface of a reconvergence policy. A policy only chooses which lanes of a warp run next;
// whatever it chooses, each lane runs its own instructions in its own order. To add one, write a
// file in policies/ and add a row to sim/config/policies.def. docs/reconvergence.md walks through
// that.
#pragma once

#include "sim/simt/graph.h"

typedef struct {
    const FlowGraph *graph;
    LanePlaces lanes;           // those that are held wait for others at a barrier or a collective
    uint32_t depth[WARP_LANES]; // how many calls each is in
    LaneMask stalled;           // known to be waiting for memory, if the policy asks to be told
} WarpView;

// An instruction that has just run. The view already shows where its lanes went.
typedef struct {
    uint32_t node, depth;
    LaneMask active, enabled;
} Issued;

typedef struct {
    size_t state_bytes; // for each warp; zero at its start
    // Some lanes that are at one instruction and not held. It may be asked again before they run.
    // If it picks none, those that min-pc would pick are run. Lanes that are at the same
    // collective, or have just been let go by the same barrier, are added to them.
    LaneMask (*pick)(const void *state, const WarpView *view);
    void (*follow)(void *state, const WarpView *view, Issued issued); // may be NULL
    bool avoids_stalls;
    const char *habit; // ends "the lanes wait for ever, because"
} ReconvergencePolicy;

#define RECONVERGENCE(id, name) extern const ReconvergencePolicy id##_reconvergence;
#include "sim/config/policies.def"

// What policies have in common.

static inline LaneMask free_lanes(const WarpView *view) {
    return view->lanes.live & ~view->lanes.held;
}

static inline LaneMask lanes_at(const WarpView *view, LaneMask among, uint32_t node,
                                uint32_t depth) {
    uint32_t there = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        there |= (uint32_t)((view->lanes.next[lane] == node) & (view->depth[lane] == depth))
                 << lane;
    return there & among;
}

// Those of `among` that are where its lowest is. It may be empty.
static inline LaneMask first_path(const WarpView *view, LaneMask among) {
    return among ? lanes_at(view, among, view->lanes.next[lowest_bit(among)],
                            view->depth[lowest_bit(among)])
                 : 0;
}

// Of an instruction's lanes, those that hardware runs first: the fewest that went one way, and on a
// tie those that went straight on.
static inline LaneMask leading_path(const WarpView *view, Issued issued) {
    LaneMask left = issued.active & view->lanes.live;
    LaneMask best = first_path(view, left);
    left &= ~best;
    for (LaneMask path = 0; (path = first_path(view, left)); left &= ~path) {
        unsigned goes_on =
            follows_in_memory(view->graph, issued.node, view->lanes.next[lowest_bit(path)]);
        best = count_bits(path) < count_bits(best) + goes_on ? path : best;
    }
    return best;
}
