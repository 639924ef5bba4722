#include "sim/plugin/built_in.h"

// These have no hooks, and leave the simulator to do without.
static const LanesimPolicy no_prefetch = {.name = "none", .kind = LANESIM_PREFETCH};
static const LanesimPolicy no_bypass = {.name = "none", .kind = LANESIM_BYPASS};
static const LanesimPolicy as_recorded = {.name = "recorded", .kind = LANESIM_RECONVERGENCE};

const LanesimPolicy *const built_in_policies[] = {
    &youngest_scheduler,
    &gto_scheduler,
    &lrr_scheduler,
    &two_level_scheduler,
    &oldest_scheduler,
    &first_free_placement,
    &no_prefetch,
    &no_bypass,
    &lru_replacement,
    &fifo_replacement,
    &random_replacement,
    &fr_fcfs_dram,
    &interleaved_pages,
    &first_touch_pages,
    &as_recorded,
    &barrier_reconvergence,
    &stack_reconvergence,
    &min_pc_reconvergence,
    &interleave_reconvergence,
    &none_reconvergence,
    NULL,
};
