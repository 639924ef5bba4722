#include "sim/chip/ledger.h"

// A register file is counted in fractions of this, since each sub-core's leftover is of no use.
#define WHOLE_FILE (UINT64_C(1) << 48)

BlockDemand demand_of(const Launch *launch) {
    // An SM starts no other block while one may yet take tensor memory.
    bool is_alone = launch->function->keeps_permit;
    return (BlockDemand){.threads = volume(launch->block),
                         .lanes = lanes_of_arch(launch->arch),
                         .registers = launch->registers,
                         .shared_bytes = launch->shared_bytes,
                         .scalar_registers = launch->scalar_registers,
                         .most_blocks = is_alone ? 1 : launch->excerpt.resident_blocks,
                         .barriers = launch->function->barriers,
                         .carveout = launch->hints.carveout};
}

Ledger ledger_claim(const Config *config, BlockDemand demand) {
    Occupancy occupancy = compute_occupancy(config, demand);
    uint64_t warps = occupancy.warps_per_block;
    uint64_t file = WHOLE_FILE / config->sm_subcores;
    return (Ledger){
        {[LEDGER_BLOCKS] = 1,
         [LEDGER_WARPS] = warps,
         [LEDGER_REGISTERS] = file / warps_by_registers(config, demand) * warps,
         [LEDGER_SCALAR_REGISTERS] = file / warps_by_scalar_registers(config, demand) * warps,
         [LEDGER_BARRIERS] = config->sm_barriers ? demand.barriers : 0,
         [LEDGER_TENSOR_MEMORY] = demand.most_blocks == 1,
         [LEDGER_SHARED] = occupancy.shared_allocated},
        occupancy.shared_carveout};
}

uint64_t ledger_room(const Config *config, const Ledger *sm, const Ledger *claim) {
    const uint64_t capacities[LEDGER_COLUMNS] = {
        [LEDGER_BLOCKS] = config->sm_max_blocks,
        [LEDGER_WARPS] = config->sm_max_warps,
        [LEDGER_REGISTERS] = WHOLE_FILE,
        [LEDGER_SCALAR_REGISTERS] = WHOLE_FILE,
        [LEDGER_BARRIERS] = config->sm_barriers,
        [LEDGER_TENSOR_MEMORY] = 1,
        [LEDGER_SHARED] = sm->amounts[LEDGER_BLOCKS] ? sm->carveout : claim->carveout};
    uint64_t room = UINT32_MAX;
    for (LedgerColumn column = 0; column < LEDGER_COLUMNS; column++) {
        uint64_t left = capacities[column] - sm->amounts[column];
        if (claim->amounts[column] && (column == 0 || left < room * claim->amounts[column]))
            room = left / claim->amounts[column];
    }
    return room;
}

void ledger_add(Ledger *sm, const Ledger *claim) {
    if (!sm->amounts[LEDGER_BLOCKS])
        sm->carveout = claim->carveout;
    for (LedgerColumn column = 0; column < LEDGER_COLUMNS; column++)
        sm->amounts[column] += claim->amounts[column];
}

void ledger_remove(Ledger *sm, const Ledger *claim) {
    for (LedgerColumn column = 0; column < LEDGER_COLUMNS; column++)
        sm->amounts[column] -= claim->amounts[column];
}
