// How many blocks of a kernel an SM holds at once.
#pragma once

#include "sim/base/bits.h"
#include "sim/config/config.h"
#include "sim/stats/result.h"

typedef struct {
    uint64_t threads, lanes;
    uint64_t registers; // for each thread
    uint64_t shared_bytes;
    uint64_t scalar_registers; // for each warp
    uint64_t most_blocks;      // as a capture shows, or the code allows; 0 if neither says
    uint64_t barriers;         // the named ones that it uses
    uint64_t carveout;         // as in CacheHints
} BlockDemand;

// Whether the GPU has such a limit at all.
static inline bool has_limit(const Config *config, OccupancyLimit limit) {
    return limit == LIMIT_SCALAR_REGISTERS ? config->sm_scalar_registers != 0
                                           : limit != LIMIT_BARRIERS || config->sm_barriers;
}

// How many warps one sub-core's registers hold.
uint64_t warps_by_registers(const Config *config, BlockDemand demand);
uint64_t warps_by_scalar_registers(const Config *config, BlockDemand demand);

// `blocks` is 0 if not even one fits.
Occupancy compute_occupancy(const Config *config, BlockDemand demand);

// The same, with a limit that only the driver sets: before Volta a block has at most 48 KiB of
// shared memory. A trace from a later GPU can still be replayed there.
Occupancy launchable_occupancy(const Config *config, BlockDemand demand);

// As a compiler counts them: registers are not rounded to whole blocks.
uint64_t most_warps_in_subcore(const Config *config, BlockDemand demand);

// Adds why a block does not fit, with the key to change.
void explain_misfit(const Config *config, BlockDemand demand, OccupancyLimit limit, Text *text);

// SMs are dealt to the GPCs in pairs, which leaves some GPCs a pair larger.
static inline uint64_t gpc_count(const Config *config) {
    return max_u64(min_u64(config->cluster_gpcs, divide_up(config->sm_count, 2)), 1);
}

static inline uint64_t gpc_of(const Config *config, uint64_t sm) {
    return sm / 2 % gpc_count(config);
}

// How many clusters of `size` blocks the GPU holds at once, if an SM holds `blocks`.
uint64_t resident_clusters(const Config *config, uint64_t blocks, uint64_t size);
