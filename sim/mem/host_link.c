#include "sim/mem/host_link.h"

Tick host_link_one_way(const Config *config) {
    return max_u64(ticks_of_picoseconds(config, config->host_link_latency / 2), 1);
}

void host_link_init(HostLink *link, const Config *config, Network *network, NodeId node,
                    Counters *counters) {
    *link = (HostLink){.network = network,
                       .node = node,
                       .counters = counters,
                       .one_way = host_link_one_way(config),
                       .ticks_per_sector = divide_up(ticks_of(SECTOR_BYTES * config->core_clock),
                                                     config->host_link_bandwidth)};
}

Tick host_link_run(HostLink *link, Tick until) {
    Mailbox *requests = &link->network->nodes[link->node].boxes[BOX_REQUESTS];
    for (;;) {
        Tick start = max_u64(mailbox_next(requests), link->free);
        if (start >= until)
            return start;
        Message message = mailbox_take(requests);
        Tick length = count_sectors(sectors_touched(message.words)) * link->ticks_per_sector;
        link->free = start + length;
        link->counters
            ->busy[message.kind == MESSAGE_READ ? RESOURCE_FROM_HOST : RESOURCE_TO_HOST] += length;
        message.kind = message.kind == MESSAGE_READ ? MESSAGE_DATA : MESSAGE_ACK;
        message.time = link->free + link->one_way;
        network_send(link->network, link->node, message.sender, BOX_REPLIES, &message);
    }
}
