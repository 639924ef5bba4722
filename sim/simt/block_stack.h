// The reconvergence stack that a whole block shares under thread-block compaction (Fung and Aamodt,
// HPCA 2011). It chooses which of the block's threads run next.
#pragma once

#include "sim/simt/block_threads.h"

// The threads that a branch has parted, and where they meet again. They are among the threads of
// the entry that they came from, which is lower in the stack.
typedef struct {
    ThreadSet threads;
    uint32_t join, depth; // With NO_NODE they meet on leaving their function.
    bool is_promoted;     // It is there only so that starved threads run first.
} StackEntry;

// Threads that are at one instruction, and run until they branch or come to `join`.
typedef struct {
    ThreadSet threads;
    uint32_t node, depth;
    uint32_t join;
} BlockPath;

typedef struct {
    const BlockThreads *block;
    ARRAY(StackEntry) entries;
    uint32_t (*depths)[WARP_LANES];      // how many calls each thread is in
    uint64_t (*passed_over)[WARP_LANES]; // how long each has been able to run, and not chosen
    bool has_promoted;
} BlockStack;

void stack_open(BlockStack *stack, const BlockThreads *block);
void stack_close(BlockStack *stack);

// Whether the block's threads may go different ways after this instruction.
bool may_part_threads(const Node *node);

// Call when a home warp's `lanes` have run a call or a return, and have settled.
void stack_follow_call(BlockStack *stack, unsigned warp, LaneMask lanes, uint32_t node);

// Replaces a path that can go no further with the next. `branch` is the instruction that may have
// parted its threads, or NO_NODE. False if no thread can run.
bool stack_advance(BlockStack *stack, BlockPath *path, uint32_t branch, bool has_polled);
