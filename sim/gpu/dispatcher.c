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

static void send_block(Dispatcher *dispatcher, SourceBlock *block, NodeId sm, Tick time) {
    Message message = {.time = time + ticks_of(dispatcher->config->launch_block_latency),
                       .block = block,
                       .kind = MESSAGE_BLOCK_START};
    network_send(dispatcher->network, dispatcher->node, sm, BOX_REQUESTS, &message);
    dispatcher->blocks_out++;
}

// Fills a place with the next of the blocks that this SM ran, and returns when that was sent.
static Tick refill_excerpt(Dispatcher *dispatcher, NodeId sm, Tick now) {
    Source *source = dispatcher->source;
    const Excerpt *excerpt = &source->launch.excerpt;
    for (size_t *next = &dispatcher->next_in_excerpt.items[sm]; *next < excerpt->blocks.count;) {
        size_t index = (*next)++;
        Placement placed = excerpt->blocks.items[index];
        SourceBlock *block = placed.sm == sm ? source->ops->open_block(source, index) : NULL;
        if (block && block->index != index) {
            source->ops->close_block(source, block);
        } else if (block) {
            if (placed.start != NEVER)
                now = max_u64(now, dispatcher->first_dispatch + ticks_of(placed.start));
            send_block(dispatcher, block, sm, now);
            break;
        }
    }
    return now;
}

static void begin_excerpt(Dispatcher *dispatcher, uint64_t blocks_per_sm) {
    dispatcher->all_sent = true;
    dispatcher->next_in_excerpt.count = 0;
    for (uint32_t sm = 0; sm < dispatcher->source->launch.excerpt.sms; sm++) {
        ARRAY_PUSH(&dispatcher->next_in_excerpt, 0);
        Tick time = dispatcher->first_dispatch;
        for (uint64_t i = 0; i < blocks_per_sm; i++)
            time = refill_excerpt(dispatcher, (NodeId)sm, time);
    }
}

// Every SM gets a block before any gets a second.
static void list_places(Dispatcher *dispatcher, uint64_t blocks_per_sm) {
    const Config *config = dispatcher->config;
    uint64_t count = dispatcher->ring_count =
        config->launch_by_partition ? min_u64(config->l2_partitions, config->sm_count) : 1;
    uint64_t most = divide_up(volume(dispatcher->source->launch.grid), count);
    for (Places *ring = dispatcher->rings; ring < dispatcher->rings + count; ring++) {
        uint64_t first = (uint64_t)(ring - dispatcher->rings);
        uint64_t sms = divide_up(config->sm_count - first, count);
        ring->sms.count = ring->first = 0;
        ring->count = min_u64(blocks_per_sm * sms, most);
        for (uint64_t i = 0; i < ring->count; i++)
            ARRAY_PUSH(&ring->sms, (NodeId)(first + i % sms * count));
    }
}

void dispatcher_begin_kernel(Dispatcher *dispatcher, Source *source, uint64_t blocks_per_sm,
                             Cycle start) {
    dispatcher->source = source;
    dispatcher->next_block = dispatcher->blocks_done = 0;
    dispatcher->all_sent = false;
    dispatcher->first_dispatch = dispatcher->next_dispatch = dispatcher->last_end =
        ticks_of(start + launch_latency_cycles(dispatcher->config));
    if (is_excerpt(&source->launch))
        begin_excerpt(dispatcher, blocks_per_sm);
    else if (cluster_size(dispatcher) > 1)
        count_room_for_clusters(dispatcher, blocks_per_sm);
    else
        list_places(dispatcher, blocks_per_sm);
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
               ? dispatcher->rings[dispatcher->next_block % dispatcher->ring_count].count != 0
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
    uint64_t wanted = dispatcher->next_block;
    size_t count = source_open_cluster(dispatcher->source, &dispatcher->next_block, blocks);
    dispatcher->all_sent = !count;
    uint16_t sms[MAX_CLUSTER_BLOCKS] = {0};
    if (count > 1) {
        place_cluster(dispatcher, sms);
    } else if (count) {
        Places *ring = &dispatcher->rings[wanted % dispatcher->ring_count];
        sms[0] = ring->sms.items[ring->first];
        ring->first = (ring->first + 1) % ring->sms.count;
        ring->count--;
    }
    for (size_t rank = 0; rank < count; rank++) {
        memcpy(blocks[rank]->cluster_sms, sms, sizeof sms);
        send_block(dispatcher, blocks[rank], sms[rank], dispatcher->next_dispatch);
    }
    Tick interval = count * dispatch_interval_ticks(dispatcher->config);
    dispatcher->next_dispatch += interval;
    dispatcher->counters->busy[RESOURCE_DISPATCH] += interval;
}

static void collect(Dispatcher *dispatcher, Message end) {
    dispatcher->source->ops->close_block(dispatcher->source, end.block);
    if (cluster_size(dispatcher) > 1) {
        dispatcher->free_in_sm.items[end.sender]++;
        dispatcher->free_in_gpc.items[gpc_of(dispatcher->config, end.sender)]++;
    } else if (is_excerpt(&dispatcher->source->launch)) {
        refill_excerpt(dispatcher, end.sender, end.time);
    } else {
        Places *ring = &dispatcher->rings[end.sender % dispatcher->ring_count];
        ring->sms.items[(ring->first + ring->count++) % ring->sms.count] = end.sender;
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
    dispatcher->all_sent = true;
    dispatcher->blocks_out = 0;
    while (mailbox_next(ends_of(dispatcher)) != NEVER)
        dispatcher->source->ops->close_block(dispatcher->source,
                                             mailbox_take(ends_of(dispatcher)).block);
}

void dispatcher_free(Dispatcher *dispatcher) {
    for (size_t i = 0; i < MAX_PLACE_RINGS; i++)
        free(dispatcher->rings[i].sms.items);
    free(dispatcher->next_in_excerpt.items);
    free(dispatcher->free_in_sm.items);
    free(dispatcher->free_in_gpc.items);
}
