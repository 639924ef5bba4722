// One direction of the link to the host, which carries what kernels read or write of pinned memory.
#pragma once

#include "sim/mem/layout.h"
#include "sim/stats/counters.h"

typedef struct {
    Network *network;
    NodeId node;
    Counters *counters;
    Tick one_way, ticks_per_sector;
    Tick free;
} HostLink;

// The fixed latency between a slice and the host's memory.
Tick host_link_one_way(const Config *config);

void host_link_init(HostLink *link, const Config *config, Network *network, NodeId node,
                    Counters *counters);

// Does all that is due before `until`, and returns when it is next due.
Tick host_link_run(HostLink *link, Tick until);
