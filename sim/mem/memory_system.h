// All that lies behind the crossbar: the L2's slices and the DRAM channels.
#pragma once

#include "sim/mem/dram.h"
#include "sim/mem/l2.h"

typedef struct {
    const Config *config;
    Layout layout;
    L2Slice *slices;
    DramChannel *channels;
} MemorySystem;

void memory_init(MemorySystem *memory, const Config *config, Network *network, Counters *counters);
void memory_free(MemorySystem *memory);

// The least time that a message can take.
typedef struct {
    Tick from_sm, to_sm, within;
} MemoryLatencies;

MemoryLatencies memory_least_latencies(const MemorySystem *memory);

// Runs one of its nodes up to `until`, and returns when that is next due.
Tick memory_run_node(MemorySystem *memory, NodeId node, Tick until);

// When the last transfer to or from DRAM ended.
Tick memory_last_transfer(const MemorySystem *memory);

// Adds the slices' busy time to `counters`, and checks that nothing is outstanding.
void memory_end_kernel(MemorySystem *memory, Counters *counters);

// These act between kernels, and take no simulated time.

void memory_flush(MemorySystem *memory);

// Leaves words in their home slice, as an access that is not timed would.
void memory_preload(MemorySystem *memory, uint64_t line, WordMask words, bool written);

// A copy or a fill writes through the L2.
void memory_write_range(MemorySystem *memory, uint64_t address, uint64_t bytes);
