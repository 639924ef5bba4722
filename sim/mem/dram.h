// One DRAM channel: banks with open rows, a shared bus, and a scheduler over a bounded queue.
#pragma once

#include "sim/mem/layout.h"

typedef struct {
    LanesimDramEntry *items; // oldest first; each one's arrival is when it entered the queue
    size_t count;
} DramQueue;

typedef struct {
    Node node;
    Layout layout;
    Tick one_way, ticks_per_sector, activate, precharge, row_cycle, row_gap, turnaround;
    Tick refresh_step, refresh_time;
    Tick next_refresh; // channels take turns
    uint32_t bank_count;
    Divisor by_banks, by_chunks_in_row;
    size_t depth, write_batch;
    size_t first_batch, next_batch; // the first differ, or the channels would write in step
    uint32_t refreshed_together;    // banks
    LanesimBank *banks;
    Pool messages;            // that the entries name
    LanesimRequest *requests; // beside them; kept only for plug-ins
    NodeHooks *hooks;
    const Instance *scheduler;
    DramQueue reads, writes;
    bool writing;
    Owner last_writer; // is charged for a batch of writes, whose own owners may have ended
    size_t batch_left; // requests to serve before the bus may turn round
    Tick slack,
        slack_per_sector; // How much of the next gaps can be hidden, and what a read adds to that.
    Tick bus_free, next_decision;
    Tick turned;        // when the bus last changed direction, if writes go in batches
    Tick room_since;    // when a full queue last made room
    uint64_t refreshes; // done so far; they go round the banks
} DramChannel;

// The fixed latency between a slice and a channel.
Tick dram_one_way(const Config *config);

// For one channel's share of `bandwidth`.
Tick channel_ticks_per_sector(const Config *config, uint64_t bandwidth);
void dram_init(DramChannel *channel, HookHost *host, uint32_t index);
