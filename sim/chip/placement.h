// Where a grid's next block goes.
#pragma once

#include "sim/chip/grid.h"

// Lists the room on the SMs that the grid is offered. Emptier SMs come first, so every SM gets a
// block before any gets a second.
void placement_begin(Grid *grid, const Config *config, const Ledger *ledgers);

// A block has left the SM. Any room that this makes is used after what has been listed.
void placement_free(Grid *grid, const Config *config, const Ledger *ledgers, NodeId sm);

bool placement_has_room(const Grid *grid);

// The SM that the policy wants for the next block, or LANESIM_NONE to wait. There must be room.
uint32_t placement_choose(const Grid *grid, const Config *config, const Instance *policy);

// Uses room on that SM; or for a cluster, on an SM of its GPC for each block.
void placement_take(Grid *grid, const Config *config, NodeId chosen, uint16_t *sms);

// Which of `count` SMs or GPCs comes first is arbitrary on hardware.
static inline uint64_t first_by_seed(const Config *config, uint64_t count) {
    return hash_below(scramble(salt_of(config->seed)), (uint32_t)count);
}
