// The warps that are formed of one block's threads: narrower ones, compacted ones, or both.
#pragma once

#include "sim/simt/block_stack.h"
#include "sim/simt/formation.h"

typedef enum {
    FORMED_WAITING, // Its threads are held, or it is not yet known where they go.
    FORMED_READY,
    FORMED_STOPPED, // It has no threads until the block's warps are formed again.
    FORMED_ENDED,
} FormedState;

typedef struct FormedBlock FormedBlock;

// A thread is only ever in the lane that its number gives, modulo the width. Warp `n` starts with
// threads `n * width` and on, which are its own threads.
typedef struct {
    FormedBlock *block;
    FormedState state;
    uint16_t threads[WARP_LANES]; // the number in the block of each lane's thread
    LaneMask lanes;               // that have a thread
    WarpSet homes;                // of those threads
    uint32_t instruction;         // the next; or the last, unless it is ready
    LaneMask chosen;              // to run that
    LaneMask behind;              // They have yet to run an instruction that its other lanes have.
} FormedWarp;

struct FormedBlock {
    Formation formation;
    BlockThreads threads;
    FormedWarp *warps;
    unsigned count, ready;
    FormedIssue issued;

    // The rest is for compaction.
    BlockStack stack;
    BlockPath path;
    uint32_t branch;     // at which warps of the path have stopped, or NO_NODE
    bool has_polled;     // on this path
    bool is_compacted;   // Some of the path's threads are not in their own warps.
    uint16_t *last_warp; // of each thread
};

void formed_open(FormedBlock *block, Formation formation, const Source *inner,
                 const FlowGraph *graph, const SourceBlock *opened);
// Forms the first warps. A program may execute.
void formed_start(FormedBlock *block);
// The warp must be ready.
void formed_issue(FormedWarp *warp, Cycle now, Record *record);
void formed_close(FormedBlock *block);
