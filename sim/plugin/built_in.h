// The policies that lanesim comes with. Each is a file in policies/, written as a plug-in would be.
#pragma once

#include "sim/plugin/lanesim_plugin.h"

extern const LanesimPolicy youngest_scheduler, gto_scheduler, lrr_scheduler, two_level_scheduler,
    oldest_scheduler;
extern const LanesimPolicy first_free_placement;
extern const LanesimPolicy lru_replacement, fifo_replacement, random_replacement;
extern const LanesimPolicy fr_fcfs_dram, interleaved_pages, first_touch_pages;
extern const LanesimPolicy barrier_reconvergence, stack_reconvergence, min_pc_reconvergence,
    interleave_reconvergence, none_reconvergence;

// Ends with NULL.
extern const LanesimPolicy *const built_in_policies[];
