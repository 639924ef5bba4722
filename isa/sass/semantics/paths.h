// How a warp splits and comes together again, from Volta on.
//
// One path runs until it waits, exits or yields. Lanes join at a convergence barrier (BSYNC) when
// all that set it up have come, leaving out those that have yielded: a lock's holder must be able
// to pass while the other lanes spin. WARPSYNC and BAR wait for everyone.
#pragma once

#include "isa/sass/semantics/operation.h"

// Takes `lanes` off the running path. They become a new one, which is returned, unless they were
// all of it.
SassPath *paths_split(SassWarp *warp, uint32_t lanes);
// After a split. In captures from Volta to Hopper, the side with fewer lanes always runs first.
void paths_run_fewer_first(SassWarp *warp);

// After a path has begun to wait, has yielded or has lost its lanes: lets go of those that may go
// on, and chooses which runs. Returns true if all the warp's lanes have now reached a block
// barrier.
bool paths_reschedule(Step *step);

void block_barrier_arrive(SassWarp *warp, bool waits);
void block_warp_exited(SassBlock *block);
