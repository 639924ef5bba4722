// One direction of the link to the host, which copies share with what kernels read or write of
// pinned memory.
#pragma once

#include "sim/mem/layout.h"

typedef struct {
    Node node;
    const Config *config;
    uint32_t direction;
    NodeId first_channel; // Kernels' reads come from the slices, which are before it.
    Tick one_way, ticks_per_sector, ticks_per_read;
    Tick free;
} HostLink;

// The fixed latency between a slice and the host's memory.
Tick host_link_one_way(const Config *config);

void host_link_init(HostLink *link, const Config *config, uint32_t direction);
