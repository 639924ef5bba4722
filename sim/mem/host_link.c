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
        bool migrates = message.kind == MESSAGE_MIGRATE;
        bool reads = link->direction == FROM_HOST;
        Tick length =
            link->ticks_per_sector * (migrates ? message.words / SECTOR_BYTES
                                               : count_sectors(sectors_touched(message.words)));
        if (reads && message.sender < link->first_channel)
            length = max_u64(length, link->ticks_per_read);
        link->free = start + length;
        account->counters.busy[reads ? RESOURCE_FROM_HOST : RESOURCE_TO_HOST] += length;
        if (!reads)
            note_transfer(account, link->free);
        message.kind = migrates ? MESSAGE_MIGRATE : reads ? MESSAGE_DATA : MESSAGE_ACK;
        message.time = link->free + link->one_way;
        node_send(node, message.sender, BOX_REPLIES, &message);
    }
}

static void change_clock(Node *node, Tick now) {
    (void)now;
    HostLink *link = (HostLink *)node;
    const Config *config = link->config;
    link->one_way = host_link_one_way(config);
    // By Little's law, a limit on the reads in flight is one on their rate.
    link->ticks_per_read =
        config->host_link_reads ? 2 * link->one_way / config->host_link_reads : 0;
    link->ticks_per_sector =
        divide_up(ticks_of(SECTOR_BYTES * config->core_clock), config->host_link_bandwidth);
}

void host_link_init(HostLink *link, const Config *config, uint32_t direction) {
    static const NodeOps ops = {.run = run, .change_clock = change_clock};
    Layout layout = layout_of(config);
    *link = (HostLink){.node = {.ops = &ops, .id = host_node(&layout, direction)},
                       .config = config,
                       .direction = direction,
                       .first_channel = channel_node(&layout, 0)};
    change_clock(&link->node, 0);
}
