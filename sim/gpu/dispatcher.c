#include "sim/gpu/dispatcher.h"

#include "sim/rules/occupancy.h"

#include <string.h>

static uint64_t cluster_size(const Dispatcher *dispatcher) {
    return volume(dispatcher->source->launch.cluster);
}

static void count_room_for_clusters(Dispatcher *dispatcher, uint64_t blocks_per_sm) {
    const Config *config = dispatcher->config;
    dispatcher->next_gpc = dispatcher->free_in_sm.count = dispatcher->free_in_gpc.count = 0;
    for (uint64_t gpc = 0; gpc < gpc_count(config); gpc++)
        ARRAY_PUSH(&dispatcher->free_in_gpc, 0);
    for (uint64_t sm = 0; sm < config->sm_count; sm++) {
        ARRAY_PUSH(&dispatcher->free_in_sm, blocks_per_sm);
        dispatcher->free_in_gpc.items[gpc_of(config, sm)] += blocks_per_sm;
    }
}

void dispatcher_begin_kernel(Dispatcher *dispatcher, Source *source, uint64_t blocks_per_sm,
                             Cycle start) {
    const Config *config = dispatcher->config;
    dispatcher->source = source;
    dispatcher->next_block = dispatcher->blocks_done = 0;
    dispatcher->all_sent = false;
    dispatcher->next_dispatch = dispatcher->last_end = ticks_of(start + config->launch_latency);

    // Every SM gets a block before any gets a second.
    uint64_t places = min_u64(blocks_per_sm * config->sm_count, volume(source->launch.grid));
    dispatcher->places.count = 0;
    for (uint64_t i = 0; i < places; i++)
        ARRAY_PUSH(&dispatcher->places, (NodeId)(i % config->sm_count));
    dispatcher->first_place = 0;
    dispatcher->free_places = places;
    if (cluster_size(dispatcher) > 1)
        count_room_for_clusters(dispatcher, blocks_per_sm);
    network_wake(dispatcher->network, dispatcher->node, dispatcher->next_dispatch);
}

// The next GPC that has room for a cluster, or their count if none has.
static uint64_t gpc_with_room(const Dispatcher *dispatcher) {
    uint64_t count = dispatcher->free_in_gpc.count;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t gpc = (dispatcher->next_gpc + i) % count;
        if (dispatcher->free_in_gpc.items[gpc] >= cluster_size(dispatcher))
            return gpc;
    }
    return count;
}

static bool has_room(const Dispatcher *dispatcher) {
    return cluster_size(dispatcher) == 1
               ? dispatcher->free_places != 0
               : gpc_with_room(dispatcher) < dispatcher->free_in_gpc.count;
}

// Each block goes to the GPC's emptiest SM, so that they share one only if they must.
static void place_cluster(Dispatcher *dispatcher, uint16_t *sms) {
    const Config *config = dispatcher->config;
    uint64_t gpc = gpc_with_room(dispatcher);
    uint64_t *room = dispatcher->free_in_sm.items;
    for (uint64_t rank = 0; rank < cluster_size(dispatcher); rank++) {
        uint64_t best = 2 * gpc;
        for (uint64_t sm = best; sm < config->sm_count;
             sm += sm % 2 ? 2 * gpc_count(config) - 1 : 1)
            best = room[sm] > room[best] ? sm : best;
        room[best]--;
        sms[rank] = (uint16_t)best;
    }
    dispatcher->free_in_gpc.items[gpc] -= cluster_size(dispatcher);
    dispatcher->next_gpc = gpc + 1;
}

static void dispatch(Dispatcher *dispatcher) {
    SourceBlock *blocks[MAX_CLUSTER_BLOCKS];
    size_t count = source_open_cluster(dispatcher->source, &dispatcher->next_block, blocks);
    dispatcher->all_sent = !count;
    uint16_t sms[MAX_CLUSTER_BLOCKS] = {0};
    if (count > 1) {
        place_cluster(dispatcher, sms);
    } else if (count) {
        sms[0] = dispatcher->places.items[dispatcher->first_place];
        dispatcher->first_place = (dispatcher->first_place + 1) % dispatcher->places.count;
        dispatcher->free_places--;
    }
    const Config *config = dispatcher->config;
    for (size_t rank = 0; rank < count; rank++) {
        memcpy(blocks[rank]->cluster_sms, sms, sizeof sms);
        Message message = {.time =
                               dispatcher->next_dispatch + ticks_of(config->launch_block_latency),
                           .block = blocks[rank],
                           .kind = MESSAGE_BLOCK_START};
        network_send(dispatcher->network, dispatcher->node, sms[rank], BOX_REQUESTS, &message);
    }
    dispatcher->blocks_out += count;
    Tick interval = count * ticks_of_fine_cycles(config->launch_block_interval);
    dispatcher->next_dispatch += interval;
    dispatcher->counters->busy[RESOURCE_DISPATCH] += interval;
}

static void collect(Dispatcher *dispatcher, Message end) {
    dispatcher->source->ops->close_block(dispatcher->source, end.block);
    if (cluster_size(dispatcher) > 1) {
        dispatcher->free_in_sm.items[end.sender]++;
        dispatcher->free_in_gpc.items[gpc_of(dispatcher->config, end.sender)]++;
    } else {
        size_t last =
            (dispatcher->first_place + dispatcher->free_places++) % dispatcher->places.count;
        dispatcher->places.items[last] = end.sender;
    }
    dispatcher->blocks_out--;
    dispatcher->blocks_done++;
    dispatcher->last_end = end.time;
    dispatcher->next_dispatch = max_u64(dispatcher->next_dispatch, end.time);
}

static Mailbox *ends_of(const Dispatcher *dispatcher) {
    return &dispatcher->network->nodes[dispatcher->node].boxes[BOX_REPLIES];
}

Tick dispatcher_run(Dispatcher *dispatcher, Tick until) {
    for (;;) {
        Tick end = mailbox_next(ends_of(dispatcher));
        Tick start =
            !dispatcher->all_sent && has_room(dispatcher) ? dispatcher->next_dispatch : NEVER;
        if (min_u64(start, end) >= until)
            return min_u64(start, end);
        if (end <= start)
            collect(dispatcher, mailbox_take(ends_of(dispatcher)));
        else
            dispatch(dispatcher);
    }
}

void dispatcher_abandon_kernel(Dispatcher *dispatcher) {
    while (mailbox_next(ends_of(dispatcher)) != NEVER)
        collect(dispatcher, mailbox_take(ends_of(dispatcher)));
}

void dispatcher_free(Dispatcher *dispatcher) {
    free(dispatcher->places.items);
    free(dispatcher->free_in_sm.items);
    free(dispatcher->free_in_gpc.items);
}
