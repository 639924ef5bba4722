// Advances simulated time.
//
// Messages take time, so a node can safely run ahead of those that might write to it: by the least
// latency from them. The nodes form two sides, which take turns to run as
// far ahead of each other as that allows. Within a window each node runs alone, and the order does
// not matter. Time with nothing due is skipped, and a node with nothing to do is not looked at.
#pragma once

#include "sim/engine/network.h"

typedef struct {
    size_t first_node, end_node;
    Tick to_other_side; // the least latency of a message to the other side
    Tick within;        // the same between its own nodes; NEVER if they exchange none
} Side;

typedef struct {
    Network *network;
    Side sides[2];
    // Does all that the nodes have due before `until`, and wakes each for when it is next due. They
    // are of one side, and in order. It may overwrite their list.
    void (*run_nodes)(void *context, NodeId *nodes, size_t count, Tick until);
    void *context;
    NodeId *list; // with room for all
    Tick horizon; // no node has run beyond it, so a message from outside may arrive then
} Calendar;

// When anything is next due, or NEVER.
Tick calendar_next(const Calendar *calendar);

// Runs each side for a window. Nothing that is due at or after `stop` is done.
void calendar_advance(Calendar *calendar, Tick stop);
