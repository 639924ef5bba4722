// Hit rates, and so what a launch asks of each level of memory.
#pragma once

#include "sim/analytic/footprint.h"
#include "sim/stats/result.h"

// What one static instruction's accesses meet past the L1. Times are cycles, with no queues.
typedef struct {
    double first_use;         // the mean latency of a line that its cluster has not had
    bool passes_l1;           // so that every reuse goes to the L2
    double port_in, port_out; // on its SM's ports, for each execution
} Route;

typedef struct {
    Route *routes; // by the index of an access
    // By class of reuse.
    double l1_misses[REUSE_CLASSES], l2_latency[REUSE_CLASSES];
    // A first use takes this many times as long in the first wave, which finds nothing from others.
    double first_wave;
    double first_trip, write_latency;
    double release; // at the end, for a private L2 to write back what it still holds

    // Over the whole launch.
    double cycles[RESOURCE_COUNT]; // of the resources that SMs share
    double port_in, port_out;      // summed over the SMs
    double sectors_loaded, l1_missed, l2_missed, dram_read, dram_written;
    double distinct_bytes;
    bool has_writes;
} Traffic;

// `sms` is how many the launch can use.
void traffic_find(Traffic *traffic, const Config *config, const Footprint *footprint,
                  const History *history, Occupancy occupancy, double sms);
void traffic_free(Traffic *traffic);
