// Advances simulated time.
//
// Messages take time, so a node can safely run ahead of those that might write to it: by the least
// latency from them. The nodes form two sides, the SMs and all the rest, which take turns to run as
// far ahead of each other as that allows. Within a turn each node runs alone, and the order does
// not matter. Time with nothing due is skipped, and a node with nothing to do is not looked at.
#pragma once

#include "sim/mem/network.h"

typedef struct {
    size_t first_node, end_node;
    Tick to_other_side; // the least latency of a message to the other side
    Tick within;        // the same between its own nodes; NEVER if they exchange none
} Side;

typedef struct {
    Network *network;
    Side sides[2];
    // Does all that the node has due before `until`, and returns when it is next due.
    Tick (*run_node)(void *context, NodeId node, Tick until);
    void *context;
} Calendar;

// When anything is next due, or NEVER.
Tick calendar_next(const Calendar *calendar);

// Gives each side a turn. Nothing that is due at or after `stop` is done.
void calendar_advance(const Calendar *calendar, Tick stop);
