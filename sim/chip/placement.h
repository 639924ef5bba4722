// Where a grid's next block goes.
#pragma once

#include "sim/chip/grid.h"

// Lists the room on the SMs that the grid is offered. Emptier SMs come first, so every SM gets a
// block before any gets a second.
void placement_begin(Grid *grid, const Config *config, const Ledger *ledgers);

// A block has left the SM. Any room that this makes is used after what has been listed.
void placement_free(Grid *grid, const Config *config, const Ledger *ledgers, NodeId sm);

bool placement_has_room(const Grid *grid);

// Chooses an SM for each block of the cluster that begins with `block`. There must be room.
void placement_take(Grid *grid, const Config *config, uint64_t block, uint16_t *sms);
