#include "sim/mem/host_link.h"

Tick host_link_one_way(const Config *config) {
    return max_u64(ticks_of_picoseconds(config, config->host_link_latency / 2), 1);
}

static Tick run(Node *node, Tick until) {
    HostLink *link = (HostLink *)node;
    Mailbox *requests = node_mailbox(node, BOX_REQUESTS);
    for (;;) {
        Tick start = max_u64(mailbox_next(requests), link->free);
        if (start >= until)
            return start;
        Message message = mailbox_take(requests);
        Account *account = account_of(node, message.owner);
        bool reads = message.kind == MESSAGE_READ;
        Tick length = count_sectors(sectors_touched(message.words)) * link->ticks_per_sector;
        link->free = start + length;
        account->counters.busy[reads ? RESOURCE_FROM_HOST : RESOURCE_TO_HOST] += length;
        if (!reads)
            note_transfer(account, link->free);
        message.kind = reads ? MESSAGE_DATA : MESSAGE_ACK;
        message.time = link->free + link->one_way;
        node_send(node, message.sender, BOX_REPLIES, &message);
    }
}

static void change_clock(Node *node, Tick now) {
    (void)now;
    HostLink *link = (HostLink *)node;
    const Config *config = link->config;
    link->one_way = host_link_one_way(config);
    link->ticks_per_sector =
        divide_up(ticks_of(SECTOR_BYTES * config->core_clock), config->host_link_bandwidth);
}

void host_link_init(HostLink *link, const Config *config, NodeId id) {
    static const NodeOps ops = {.run = run, .change_clock = change_clock};
    *link = (HostLink){.node = {.ops = &ops, .id = id}, .config = config};
    change_clock(&link->node, 0);
}
