#include "sim/gpu/dispatcher.h"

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
    network_wake(dispatcher->network, dispatcher->node, dispatcher->next_dispatch);
}

static void dispatch(Dispatcher *dispatcher) {
    SourceBlock *block =
        dispatcher->source->ops->open_block(dispatcher->source, dispatcher->next_block);
    dispatcher->all_sent = !block;
    if (!block)
        return;
    const Config *config = dispatcher->config;
    Message message = {.time = dispatcher->next_dispatch + ticks_of(config->launch_block_latency),
                       .block = block,
                       .kind = MESSAGE_BLOCK_START};
    NodeId sm = dispatcher->places.items[dispatcher->first_place];
    network_send(dispatcher->network, dispatcher->node, sm, BOX_REQUESTS, &message);
    dispatcher->first_place = (dispatcher->first_place + 1) % dispatcher->places.count;
    dispatcher->free_places--;
    dispatcher->blocks_out++;
    dispatcher->next_block = block->index + 1;
    Tick interval = ticks_of_fine_cycles(config->launch_block_interval);
    dispatcher->next_dispatch += interval;
    dispatcher->counters->busy[RESOURCE_DISPATCH] += interval;
}

static void collect(Dispatcher *dispatcher, Message end) {
    dispatcher->source->ops->close_block(dispatcher->source, end.block);
    size_t last = (dispatcher->first_place + dispatcher->free_places++) % dispatcher->places.count;
    dispatcher->places.items[last] = end.sender;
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
            dispatcher->free_places && !dispatcher->all_sent ? dispatcher->next_dispatch : NEVER;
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
}
