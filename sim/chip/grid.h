// A launch while it is on the chip.
#pragma once

#include "sim/chip/ledger.h"
#include "sim/core/sm.h"
#include "sim/source/command.h"

// SMs, with an entry for each block that there is room for, in the order that they will be filled.
typedef struct {
    ARRAY(NodeId) sms;
    size_t first;
} Places;

enum { MAX_PLACE_LISTS = 8 };

typedef enum {
    GRID_RUNNING,
    GRID_RELEASING, // private L2s are writing back at its end
    GRID_DONE,
    GRID_ABANDONED,
} GridStage;

// A grid has its own source, program and accounts, so that it is counted apart from whatever runs
// beside it. Its blocks point to it, and its messages name it by `owner`. It is done when its
// blocks have ended and nothing that they caused is still on its way. The chip keeps one for each
// owner, and uses it again.
typedef struct {
    SmKernel kernel;
    Owner owner;
    GridStage stage;
    unsigned priority;
    bool cooperative;
    SmSet sms; // that its queue may use
    Cycle start;

    // The dispatcher's.
    Ledger claim;
    Tick first_dispatch;
    Tick last_end;     // when word of a block's end last came
    Tick last_trigger; // the same of a block's letting dependent launches start
    uint64_t next_block, blocks_out, blocks_done, blocks_to_trigger;
    bool all_sent;
    bool is_plugged;               // a plug-in places its blocks, and may use any room
    bool is_held;                  // by that, until some block ends
    SmSet offered;                 // those of its SMs that no grid ahead of it wants
    uint16_t *blocks_on, *room_on; // by SM; the room is what has been listed
    Places lists[MAX_PLACE_LISTS]; // one, or with launch.by_partition one for each
    uint64_t list_count;
    ARRAY(uint64_t) room_in_gpc; // for clusters, in place of the lists
    uint64_t next_gpc;
    ARRAY(size_t) next_in_excerpt; // by SM: the block to look from

    NodeId faulted_sm;    // the first, in the current window
    BlockList unfinished; // once it has been abandoned
} Grid;

static inline const Launch *grid_launch(const Grid *grid) {
    return &grid->kernel.source->launch;
}

// When every block had let dependent launches start, or had ended; NEVER until then.
static inline Tick grid_trigger(const Grid *grid) {
    return grid->all_sent && !grid->blocks_to_trigger ? grid->last_trigger : NEVER;
}
