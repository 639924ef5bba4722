// The last-level cache in front of one DRAM channel. It is write-back, and holds only that
// channel's lines, so it needs no coherence.
#pragma once

#include "sim/mem/layout.h"
#include "sim/mem/misses.h"

typedef struct {
    Node node;
    const Config *config;
    Layout layout;
    NodeId channel;
    Cache cache;
    MissTable misses;
    uint64_t outstanding, most_outstanding; // at the channel
    Tick to_l2, to_dram, ticks_per_sector;
    Tick port_free;
} Llc;

// The fixed latency between a slice and a cache.
Tick llc_one_way(const Config *config);
void llc_init(Llc *llc, HookHost *host, uint32_t index);

// Outside simulated time: makes the sectors that have these words valid.
CacheLine *llc_preload(Llc *llc, uint64_t line, WordMask words);
