// One slice of the L2: sectored and write-back, allocating on a write without reading DRAM.
//
// Each line has a home slice, which alone talks to DRAM and does writes and atomics. An SM in
// another partition goes through the opposite slice of its own, which keeps a copy for reading.
// With l2.private that slice reads and writes DRAM itself, and only atomics go to the home.
#pragma once

#include "sim/mem/layout.h"
#include "sim/mem/misses.h"

// A read whose answer is still on its way, or an atomic whose result is not yet ready.
typedef struct {
    uint64_t line;
    Tick until;
    SectorMask sectors;
} RecentAccess;

enum { ATOMICS_IN_FLIGHT = 4 };

typedef struct {
    Node node;
    const Config *config;
    Layout layout;
    uint32_t index;
    Owner owner;             // of the message in hand
    Counters *counters;      // that owner's
    const CacheHints *hints; // likewise
    Cache cache;
    MissTable misses;
    RecentAccess atomics[ATOMICS_IN_FLIGHT]; // a ring
    uint32_t atomics_begun;
    RecentAccess *recent_reads; // l2.coalescer_entries of them
    uint64_t dram_outstanding, link_outstanding;
    Tick cycle, lookup, ticks_per_sector, ticks_per_written_sector, link_ticks_per_sector;
    Tick to_sm, to_partition, to_dram, to_host; // latencies
    Tick port_free, link_free;
    bool has_host_lines;
    bool written; // since all was last written back
    Tick busy[OWNERS];
} L2Slice;

void l2_init(L2Slice *slice, HookHost *host, uint32_t index);

// Starts to write back every dirty line, and tells `written` of each.
void l2_write_back_all(L2Slice *slice, Owner owner, Tick now,
                       void (*written)(void *context, const L2Slice *slice, uint64_t line),
                       void *context);
// Outside simulated time: makes words valid and clean, or drops a line.
CacheLine *l2_preload(L2Slice *slice, uint64_t line, WordMask words);
void l2_drop(L2Slice *slice, uint64_t line);

// The host may change its memory between kernels.
void l2_forget_host_lines(L2Slice *slice);
