// Advances simulated time in windows.
//
// No message takes less than the window's length, so within a window nodes cannot affect one
// another: each runs through it alone, and in any order. Time with nothing due is skipped, and a
// node with nothing to do is not looked at.
#pragma once

#include "sim/mem/network.h"

typedef struct {
    Network *network;
    Tick window;
    // Does all that the node has due before `until`, and returns when it is next due.
    Tick (*run_node)(void *context, NodeId node, Tick until);
    void *context;
} Calendar;

// When anything is next due, or NEVER.
Tick calendar_next(const Calendar *calendar);

// `start` must not be later than calendar_next.
void calendar_run_window(const Calendar *calendar, Tick start);
