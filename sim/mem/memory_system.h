// All that lies behind the crossbar: the L2's slices, any last-level cache, DRAM and the host.
#pragma once

#include "sim/mem/dram.h"
#include "sim/mem/host_link.h"
#include "sim/mem/l2.h"
#include "sim/mem/llc.h"
#include "sim/mem/mmu.h"

typedef struct {
    const Config *config;
    Layout layout;
    L2Slice *slices;
    DramChannel *channels;
    Llc *llcs;
    HostLink *host_links;
    Mmu *mmu;
    Node **nodes;
} MemorySystem;

// Enters each of its nodes in `nodes`, by id. Their owner gives them a network and accounts.
void memory_init(MemorySystem *memory, HookHost *host, Node **nodes);
void memory_free(MemorySystem *memory);

// The least time that a message can take.
typedef struct {
    Tick from_sm, to_sm, within;
} MemoryLatencies;

MemoryLatencies memory_least_latencies(const MemorySystem *memory);

// Private L2s make a kernel's writes visible at its end: they start to write them back, and the
// other partitions lose their copies.
void memory_release(MemorySystem *memory, Owner owner, Tick now);

// Adds the slices' busy time so far.
void memory_add_counts(const MemorySystem *memory, Owner owner, Counters *counters);
void memory_end_grid(MemorySystem *memory, Owner owner);

// These take no simulated time. Those that flush need every node to be at rest.

void memory_flush(MemorySystem *memory);
void memory_flush_l2(MemorySystem *memory);
void memory_reset_priorities(MemorySystem *memory);

// Leaves words where an access that is not timed would: in their home slice, or beyond the L2 if
// that is private, since the partition is not known.
void memory_preload(MemorySystem *memory, uint64_t line, WordMask words, bool written);

// Leaves a whole line in the L2 that an SM uses, or in the last-level cache if there is one.
void memory_preload_near(MemorySystem *memory, uint64_t line, NodeId sm);
void memory_preload_far(MemorySystem *memory, uint64_t line, WordMask words);
// A copy or a fill writes through the caches.
void memory_write_range(MemorySystem *memory, uint64_t address, uint64_t bytes, bool may_flush);

// Fills the L2 and any cache behind it with lines that nobody wants, `written` of them dirty, as a
// long stream would. It may be called while a kernel runs.
void memory_crowd(MemorySystem *memory, double written);
