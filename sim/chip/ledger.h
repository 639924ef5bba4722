// What is in use of one SM's resources, by blocks of any grids.
#pragma once

#include "sim/rules/occupancy.h"
#include "sim/source/launch.h"

typedef enum {
    LEDGER_BLOCKS,
    LEDGER_WARPS,
    LEDGER_REGISTERS,
    LEDGER_SCALAR_REGISTERS,
    LEDGER_BARRIERS,
    LEDGER_TENSOR_MEMORY, // the permit to take it
    LEDGER_SHARED,
    LEDGER_COLUMNS
} LedgerColumn;

// Amounts of each resource, and a division of the L1 between cache and shared memory. For a block
// these are what it needs and would choose. For an SM they are what its blocks hold and the first
// of them chose: the division changes only when the SM is empty. Zeros are an empty SM.
typedef struct {
    uint64_t amounts[LEDGER_COLUMNS];
    uint64_t carveout;
} Ledger;

BlockDemand demand_of(const Launch *launch);

// For a block that fits an empty SM.
Ledger ledger_claim(const Config *config, BlockDemand demand);

// How many more such blocks the SM can take.
uint64_t ledger_room(const Config *config, const Ledger *sm, const Ledger *claim);

void ledger_add(Ledger *sm, const Ledger *claim);
void ledger_remove(Ledger *sm, const Ledger *claim);
