// The program's clocks read real time outside lanesim's calls, and simulated time inside them. The
// driver brackets each call with these two functions, on the thread that makes the call.
//
// They need no lock. Calls of different threads may overlap, and then the clocks advance by the
// longest of them. Where calls nest, only the outermost counts. Program code that runs inside a
// call would see how long the simulation has taken, so leave before a callback and enter after it.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/clock_library.h"

static inline void program_clock_enter(void) {
    if (lanesim_clock_enter)
        lanesim_clock_enter();
}

static inline void program_clock_leave(uint64_t simulated_picoseconds) {
    if (lanesim_clock_leave)
        lanesim_clock_leave(divide_up(simulated_picoseconds, 1000));
}
