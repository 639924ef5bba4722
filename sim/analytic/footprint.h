// How much memory a launch touches: within a stretch of one cluster's life, and in a run of
// consecutive clusters. A reuse distance is such a footprint, and a miss ratio is its slope (Xiang
// et al., ASPLOS 2013).
#pragma once

#include "sim/analytic/history.h"

// Lines that the ranges of some instructions cover together: as a rule, one array.
typedef struct {
    Range range;  // empty for local memory
    Range middle; // as in Reach
    // For a cluster; the first is its lines times four.
    double occupied, read, written;
    double lines, scattered_lines;
    double shared_along[AXIS_SETS], shared_in_sm; // as shares
} Region;

typedef struct {
    const Survey *survey;
    double resident; // clusters
    ARRAY(Region) regions;
    uint32_t *region_of; // by the index of an access
    double reused_lines[REUSE_CLASSES], reuse_time[REUSE_CLASSES], new_lines;
} Footprint;

void footprint_build(Footprint *footprint, const Survey *survey, uint64_t resident);
void footprint_free(Footprint *footprint);

// Whether each cluster picks lines at random from all of it.
bool is_random(const Region *region);

// The sectors that `clusters` consecutive ones touch, if each touches `each`.
double distinct_sectors(const Footprint *footprint, const Region *region, double each,
                        double clusters);

// The bytes of whole lines, over all regions.
double bytes_in_clusters(const Footprint *footprint, double clusters);
// The same for one cluster, in the mean time between uses of a class of reuse; or in all its life,
// for FIRST_USE.
double bytes_in_reuse(const Footprint *footprint, unsigned class);

// How many consecutive clusters' lines fill a cache.
double clusters_that_fit(const Footprint *footprint, double capacity);

// The sectors that a cache which holds `fit` clusters takes in, over the whole launch.
double sectors_missed(const Footprint *footprint, const Region *region, double each, double fit);

// What the launch leaves of a region in global memory.
Remnant remnant_of(const Footprint *footprint, const Region *region);
