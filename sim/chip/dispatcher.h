// Hands blocks to SMs, at a finite rate, as room for them comes free.
//
// Grids are served by priority and then in order of arrival. One that still has blocks to send
// keeps later ones off its SMs, even where theirs would fit, as was measured on NVIDIA's GPUs by
// Amert et al. (RTSS 2017) and Gilman et al. (Performance 2020). Running blocks are not preempted.
#pragma once

#include "sim/chip/grid.h"

typedef ARRAY(Grid *) GridList;

typedef struct {
    Node node;
    const Config *config;
    NodeHooks *hooks;
    const Instance *placement;
    Grid *const *grids;   // by owner
    Ledger *ledgers;      // by SM
    uint16_t *port_users; // by SM: how many it was last told share its port for writes
    SmSet writers;        // the SMs that have a share of one
    GridList arriving;    // whose launch latency has not passed, soonest first
    GridList queue;       // that have blocks to send, in the order that they are served
    Tick next_dispatch;
} Dispatcher;

void dispatcher_init(Dispatcher *dispatcher, HookHost *host, NodeId id, Grid *const *grids);

void dispatcher_add(Dispatcher *dispatcher, Grid *grid);

// Whether it could send one of the grid's blocks now.
bool dispatcher_has_room(const Dispatcher *dispatcher, const Grid *grid);

// Hands the blocks that have ended back to their sources, and forgets all others.
void dispatcher_abandon(Dispatcher *dispatcher);
