// How times that overlap add up. Two equal ones get in each other's way, and a small one hides
// behind a large one, so they are combined as a p-norm. A higher order is a better overlap.
#pragma once

#include <math.h>

enum {
    ORDER_OF_MEMORY = 3, // requests that come at random to a queue
    ORDER_OF_BLOCKS = 3, // blocks that share an SM, each in a phase of its own
    ORDER_OF_WARPS = 4,  // warps that a scheduler fits round one another
    ORDER_OF_STAGES = 8, // units that buffers keep apart
};

// `load` has a part, `counted`, that is in `time` already.
static inline double overlap_part(double time, double load, double counted, int order) {
    return pow(pow(time, order) + fmax(pow(load, order) - pow(counted, order), 0), 1.0 / order);
}

static inline double overlap(double a, double b, int order) {
    return overlap_part(a, b, 0, order);
}

// The same law from a customer's side: how many times as long a visit takes at this utilisation.
static inline double slowdown(double utilisation, int order) {
    return pow(fmax(1 - pow(utilisation, order), 1e-18), -1.0 / order);
}

// Requests come to memory in bursts and a warp waits for its slowest, so waits grow from the first.
static inline double memory_slowdown(double utilisation) {
    return 1 - log(fmax(1 - utilisation, 1e-18)) / 4;
}

static inline double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}
