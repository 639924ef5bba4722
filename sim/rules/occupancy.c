#include "sim/rules/occupancy.h"

#include "isa/arch.h"
static uint64_t registers_per_warp(const Config *config, BlockDemand demand) {
    return round_up(max_u64(demand.registers, 1) * demand.lanes, config->sm_register_unit);
}

static uint64_t shared_per_block(const Config *config, BlockDemand demand) {
    return round_up(demand.shared_bytes + config->shared_reserved, config->shared_unit);
}

static uint64_t smallest_carveout(const Config *config, uint64_t needed) {
    FOR_EACH_BIT(step, config->shared_carveouts) {
        if (step * CARVEOUT_STEP >= needed)
            return min_u64(step * CARVEOUT_STEP, config->shared_size);
    }
    return config->shared_size;
}

// As in CUDA's calculator, a preference gives way if it would not hold one block.
static uint64_t shared_available(const Config *config, BlockDemand demand) {
    if (!demand.carveout)
        return config->shared_size;
    uint64_t preferred = config->shared_size * (demand.carveout - 1) / 100;
    return smallest_carveout(config, max_u64(preferred, shared_per_block(config, demand)));
}

// A warp's registers all come from its own sub-core's file.
uint64_t warps_by_registers(const Config *config, BlockDemand demand) {
    return config->sm_registers / config->sm_subcores / registers_per_warp(config, demand);
}

uint64_t warps_by_scalar_registers(const Config *config, BlockDemand demand) {
    return demand.scalar_registers && config->sm_scalar_registers
               ? config->sm_scalar_registers / config->sm_subcores / demand.scalar_registers
               : UINT32_MAX;
}

// A P100 refuses a block that the four sub-cores of the other Pascals could not hold.
static uint64_t registers_to_launch(const Config *config, BlockDemand demand) {
    return round_up(divide_up(demand.threads, demand.lanes),
                    config->gpu_arch == 60 ? 4 : config->sm_subcores) *
           registers_per_warp(config, demand);
}

Occupancy compute_occupancy(const Config *config, BlockDemand demand) {
    uint64_t warps = divide_up(demand.threads, demand.lanes);
    uint64_t shared = shared_per_block(config, demand);
    Occupancy occupancy = {.warps_per_block = warps,
                           .shared_reserved = config->shared_reserved,
                           .shared_allocated = shared};
    uint64_t *allowed = occupancy.allowed_by;
    allowed[LIMIT_BLOCKS] = config->sm_max_blocks;
    allowed[LIMIT_WARPS] =
        demand.threads > config->sm_max_block_threads ? 0 : config->sm_max_warps / warps;
    allowed[LIMIT_REGISTERS] =
        registers_to_launch(config, demand) > config->sm_registers
            ? 0
            : warps_by_registers(config, demand) * config->sm_subcores / warps;
    allowed[LIMIT_SHARED] =
        shared ? shared_available(config, demand) / shared : config->sm_max_blocks;

    allowed[LIMIT_SCALAR_REGISTERS] =
        demand.scalar_registers && config->sm_scalar_registers
            ? warps_by_scalar_registers(config, demand) * config->sm_subcores / warps
            : config->sm_max_blocks;
    allowed[LIMIT_BARRIERS] = demand.barriers && config->sm_barriers
                                  ? config->sm_barriers / demand.barriers
                                  : config->sm_max_blocks;

    // On a tie the warp slots are named: the SM is full, and nothing needs fixing.
    occupancy.limiter = LIMIT_WARPS;
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (allowed[limit] < allowed[occupancy.limiter])
            occupancy.limiter = limit;
    }
    // What a capture was seen to hold is named only if nothing that is known explains it.
    if (demand.most_blocks && demand.most_blocks < allowed[occupancy.limiter]) {
        occupancy.limiter = LIMIT_BLOCKS;
        allowed[LIMIT_BLOCKS] = demand.most_blocks;
    }
    occupancy.blocks = allowed[occupancy.limiter];
    occupancy.shared_carveout = demand.carveout
                                    ? shared_available(config, demand)
                                    : smallest_carveout(config, occupancy.blocks * shared);
    return occupancy;
}

static bool passes_pascal_limit(const Config *config, BlockDemand demand) {
    return !arch_has(config->gpu_arch, HAS_LARGE_SHARED) && demand.shared_bytes > KIB(48);
}

Occupancy launchable_occupancy(const Config *config, BlockDemand demand) {
    Occupancy occupancy = compute_occupancy(config, demand);
    if (passes_pascal_limit(config, demand)) {
        occupancy.limiter = LIMIT_SHARED;
        occupancy.blocks = occupancy.allowed_by[LIMIT_SHARED] = 0;
    }
    return occupancy;
}

uint64_t most_warps_in_subcore(const Config *config, BlockDemand demand) {
    Occupancy occupancy = compute_occupancy(config, demand);
    const uint64_t *allowed = occupancy.allowed_by;
    uint64_t blocks =
        min_u64(min_u64(allowed[LIMIT_BLOCKS], allowed[LIMIT_WARPS]), allowed[LIMIT_SHARED]);
    return min_u64(
        divide_up(blocks * occupancy.warps_per_block, config->sm_subcores),
        min_u64(warps_by_registers(config, demand), warps_by_scalar_registers(config, demand)));
}

void explain_misfit(const Config *config, BlockDemand demand, OccupancyLimit limit, Text *text) {
    uint64_t warps = divide_up(demand.threads, demand.lanes);
    uint64_t needed = warps;
    const char *what = "warps";
    KeyId key = KEY_sm_max_warps;
    if (limit == LIMIT_REGISTERS) {
        needed = registers_to_launch(config, demand);
        what = "registers";
        key = KEY_sm_registers;
    } else if (limit == LIMIT_SCALAR_REGISTERS) {
        needed = round_up(warps, config->sm_subcores) * demand.scalar_registers;
        what = "scalar registers";
        key = KEY_sm_scalar_registers;
    } else if (limit == LIMIT_BARRIERS) {
        needed = demand.barriers;
        what = "named barriers";
        key = KEY_sm_barriers;
    } else if (limit == LIMIT_SHARED && shared_per_block(config, demand) <= config->shared_size) {
        text_add(text, "before Volta a block may have only 48 KiB");
        return;
    } else if (limit == LIMIT_SHARED) {
        needed = shared_per_block(config, demand);
        what = "bytes of shared memory";
        key = KEY_shared_size;
    } else if (demand.threads > config->sm_max_block_threads) {
        needed = demand.threads;
        what = "threads";
        key = KEY_sm_max_block_threads;
    }
    text_add(text, "it needs %s %s, and %s is %s", label_count(needed).text, what,
             config_keys[key].name, label_count(config_value(config, key)).text);
}

uint64_t resident_clusters(const Config *config, uint64_t blocks, uint64_t size) {
    if (size <= 1)
        return blocks * config->sm_count;
    uint64_t clusters = 0;
    for (uint64_t gpc = 0; size <= config->cluster_max_blocks && gpc < gpc_count(config); gpc++) {
        uint64_t places = 0;
        for (uint64_t sm = 0; sm < config->sm_count; sm++)
            places += gpc_of(config, sm) == gpc ? blocks : 0;
        clusters += places / size;
    }
    return clusters;
}
