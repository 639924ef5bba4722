#include "sim/chip/dispatcher.h"

#include "sim/chip/placement.h"

#include <string.h>

static void list_insert(GridList *list, size_t position, Grid *grid) {
    ARRAY_PUSH(list, grid);
    for (size_t i = list->count - 1; i > position; i--)
        list->items[i] = list->items[i - 1];
    list->items[position] = grid;
}

static void list_remove(GridList *list, const Grid *grid) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] != grid)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static uint64_t write_ports(const Config *config) {
    return divide_up(config->sm_count, config->l1_write_sharers);
}

// SMs that share a port for writes take turns at it, once they have blocks. The first SMs
// each have a port of their own, so a small grid's blocks share none.
static void share_write_port(const Dispatcher *dispatcher, const Grid *grid, NodeId sm, Tick time) {
    const Config *config = dispatcher->config;
    uint64_t ports = write_ports(config);
    Message message = {.time = time + ticks_of(config->launch_block_latency),
                       .kind = MESSAGE_PORT_USERS,
                       .owner = grid->owner};
    for (uint64_t user = sm % ports; user < config->sm_count; user += ports)
        message.words += sm_set_has(&dispatcher->writers, user);
    for (uint64_t user = sm % ports; user < config->sm_count; user += ports) {
        if (dispatcher->ledgers[user].amounts[LEDGER_BLOCKS] &&
            dispatcher->port_users[user] != message.words) {
            dispatcher->port_users[user] = (uint16_t)message.words;
            node_send(&dispatcher->node, (NodeId)user, BOX_PASSED_ON, &message);
        }
    }
}

// An SM's queue of writes outlasts its blocks, so it gives up its share only when a grid ends.
static void free_write_ports(Dispatcher *dispatcher, const Grid *grid, Tick time) {
    dispatcher->writers = (SmSet){0};
    for (uint64_t sm = 0; sm < dispatcher->config->sm_count; sm++) {
        if (dispatcher->ledgers[sm].amounts[LEDGER_BLOCKS])
            sm_set_add(&dispatcher->writers, sm);
    }
    for (uint64_t port = 0; port < write_ports(dispatcher->config); port++)
        share_write_port(dispatcher, grid, (NodeId)port, time);
}

static void send_block(Dispatcher *dispatcher, Grid *grid, SourceBlock *block, NodeId sm,
                       Tick time) {
    ledger_add(&dispatcher->ledgers[sm], &grid->claim);
    Message message = {.time = time + ticks_of(dispatcher->config->launch_block_latency),
                       .block = block,
                       .words = (uint32_t)dispatcher->ledgers[sm].carveout,
                       .kind = MESSAGE_BLOCK_START,
                       .owner = grid->owner};
    node_send(&dispatcher->node, sm, BOX_REQUESTS, &message);
    sm_set_add(&dispatcher->writers, sm);
    if (dispatcher->ledgers[sm].amounts[LEDGER_BLOCKS] == 1)
        share_write_port(dispatcher, grid, sm, time);
    grid->blocks_on[sm]++;
    grid->blocks_out++;
    grid->blocks_to_trigger++;
}

// Fills a place with the next of the blocks that this SM ran, and returns when that was sent.
static Tick refill_excerpt(Dispatcher *dispatcher, Grid *grid, NodeId sm, Tick now) {
    Source *source = grid->kernel.source;
    const Excerpt *excerpt = &source->launch.excerpt;
    for (size_t *next = &grid->next_in_excerpt.items[sm]; *next < excerpt->blocks.count;) {
        size_t index = (*next)++;
        Placement placed = excerpt->blocks.items[index];
        SourceBlock *block = placed.sm == sm ? source->ops->open_block(source, index) : NULL;
        if (block && block->index != index) {
            source->ops->close_block(source, block);
        } else if (block) {
            if (placed.start != NEVER)
                now = max_u64(now, grid->first_dispatch + ticks_of(placed.start));
            send_block(dispatcher, grid, block, sm, now);
            break;
        }
    }
    return now;
}

// An excerpt says where its blocks ran, and has the chip to itself.
static void begin_excerpt(Dispatcher *dispatcher, Grid *grid) {
    grid->all_sent = true;
    grid->next_in_excerpt.count = 0;
    for (uint32_t sm = 0; sm < grid_launch(grid)->excerpt.sms; sm++) {
        ARRAY_PUSH(&grid->next_in_excerpt, 0);
        Tick time = grid->first_dispatch;
        for (uint64_t i = 0; i < grid->kernel.occupancy.blocks; i++)
            time = refill_excerpt(dispatcher, grid, (NodeId)sm, time);
    }
}

void dispatcher_add(Dispatcher *dispatcher, Grid *grid) {
    const Config *config = dispatcher->config;
    grid->claim = ledger_claim(config, demand_of(grid_launch(grid)));
    grid->first_dispatch = grid->last_end = grid->last_trigger =
        ticks_of(grid->start + launch_latency_cycles(config));
    grid->next_block = grid->blocks_out = grid->blocks_done = grid->blocks_to_trigger = 0;
    grid->next_gpc = first_by_seed(config, gpc_count(config));
    grid->all_sent = grid->is_held = false;
    grid->is_plugged = dispatcher->hooks->is_plugged;
    grid->offered = (SmSet){0};
    memset(grid->blocks_on, 0, config->sm_count * sizeof *grid->blocks_on);
    size_t position = dispatcher->arriving.count;
    while (position &&
           dispatcher->arriving.items[position - 1]->first_dispatch > grid->first_dispatch)
        position--;
    if (is_excerpt(grid_launch(grid)))
        begin_excerpt(dispatcher, grid);
    else
        list_insert(&dispatcher->arriving, position, grid);
    network_wake(dispatcher->node.network, dispatcher->node.id, grid->first_dispatch);
}

static bool is_offered_sms(const Grid *grid) {
    return memcmp(&grid->offered, &(SmSet){0}, sizeof grid->offered) != 0;
}

// Call whenever the queue has changed.
static void offer_sms(const Dispatcher *dispatcher) {
    SmSet wanted = {0};
    ARRAY_FOR_EACH(Grid *const, entry, &dispatcher->queue) {
        Grid *grid = *entry;
        SmSet before = grid->offered;
        for (size_t i = 0; i < COUNT_OF(wanted.words); i++) {
            grid->offered.words[i] = grid->sms.words[i] & ~wanted.words[i];
            wanted.words[i] |= grid->sms.words[i];
        }
        if (memcmp(&before, &grid->offered, sizeof before) != 0 && is_offered_sms(grid))
            placement_begin(grid, dispatcher->config, dispatcher->ledgers);
    }
}

// A cooperative grid's blocks wait for one another, so once it has begun nothing may pass it.
static bool goes_before(const Grid *grid, const Grid *other) {
    return grid->priority > other->priority && !(other->cooperative && other->next_block);
}

static void admit(Dispatcher *dispatcher, Grid *grid) {
    list_remove(&dispatcher->arriving, grid);
    size_t position = dispatcher->queue.count;
    while (position && goes_before(grid, dispatcher->queue.items[position - 1]))
        position--;
    list_insert(&dispatcher->queue, position, grid);
    offer_sms(dispatcher);
    dispatcher->next_dispatch = max_u64(dispatcher->next_dispatch, grid->first_dispatch);
}

static bool has_room(const Grid *grid) {
    return !grid->all_sent && !grid->is_held && is_offered_sms(grid) && placement_has_room(grid);
}

static Grid *first_with_room(const Dispatcher *dispatcher) {
    ARRAY_FOR_EACH(Grid *const, grid, &dispatcher->queue) {
        if (has_room(*grid))
            return *grid;
    }
    return NULL;
}

static void dispatch(Dispatcher *dispatcher, Grid *grid) {
    SourceBlock *blocks[MAX_CLUSTER_BLOCKS];
    Counters *counters = &account_of(&dispatcher->node, grid->owner)->counters;
    if (grid->is_plugged)
        hooks_serve(dispatcher->hooks, counters, cycle_at(dispatcher->next_dispatch));
    uint32_t chosen = placement_choose(grid, dispatcher->config, dispatcher->placement);
    grid->is_held = chosen == LANESIM_NONE;
    if (grid->is_held)
        return;
    size_t count = source_open_cluster(grid->kernel.source, &grid->next_block, blocks);
    uint16_t sms[MAX_CLUSTER_BLOCKS] = {0};
    if (count)
        placement_take(grid, dispatcher->config, (NodeId)chosen, sms);
    for (size_t rank = 0; rank < count; rank++) {
        memcpy(blocks[rank]->cluster_sms, sms, sizeof sms);
        send_block(dispatcher, grid, blocks[rank], sms[rank], dispatcher->next_dispatch);
    }
    Tick interval = count * dispatch_interval_ticks(dispatcher->config);
    dispatcher->next_dispatch += interval;
    counters->busy[RESOURCE_DISPATCH] += interval;
    grid->all_sent = !count || grid->next_block >= volume(grid_launch(grid)->grid);
    if (grid->all_sent) {
        list_remove(&dispatcher->queue, grid);
        offer_sms(dispatcher);
    }
}

static void collect(Dispatcher *dispatcher, Message message) {
    Grid *grid = dispatcher->grids[message.owner];
    NodeId sm = message.sender;
    if (message.words) {
        grid->blocks_to_trigger--;
        grid->last_trigger = message.time;
    }
    if (message.kind == MESSAGE_BLOCK_TRIGGER)
        return;
    grid->kernel.source->ops->close_block(grid->kernel.source, message.block);
    ledger_remove(&dispatcher->ledgers[sm], &grid->claim);
    grid->blocks_on[sm]--;
    grid->blocks_out--;
    grid->blocks_done++;
    grid->last_end = message.time;
    dispatcher->next_dispatch = max_u64(dispatcher->next_dispatch, message.time);
    if (is_excerpt(grid_launch(grid)))
        refill_excerpt(dispatcher, grid, sm, message.time);
    if (grid->all_sent && !grid->blocks_out)
        free_write_ports(dispatcher, grid, message.time);
    ARRAY_FOR_EACH(Grid *const, waiting, &dispatcher->queue) {
        (*waiting)->is_held = false;
        if (sm_set_has(&(*waiting)->offered, sm))
            placement_free(*waiting, dispatcher->config, dispatcher->ledgers, sm);
    }
}

static Tick run(Node *node, Tick until) {
    Dispatcher *dispatcher = (Dispatcher *)node;
    Mailbox *ends = node_mailbox(node, BOX_REPLIES);
    for (;;) {
        Grid *next = first_with_room(dispatcher);
        Tick start = next ? dispatcher->next_dispatch : NEVER;
        Tick end = mailbox_next(ends);
        Tick arrival =
            dispatcher->arriving.count ? dispatcher->arriving.items[0]->first_dispatch : NEVER;
        Tick now = min_u64(min_u64(start, end), arrival);
        if (now >= until)
            return now;
        if (now == end)
            collect(dispatcher, mailbox_take(ends));
        else if (now == arrival)
            admit(dispatcher, dispatcher->arriving.items[0]);
        else
            dispatch(dispatcher, next);
    }
}

bool dispatcher_has_room(const Dispatcher *dispatcher, const Grid *grid) {
    ARRAY_FOR_EACH(Grid *const, arriving, &dispatcher->arriving) {
        if (*arriving == grid)
            return true;
    }
    return has_room(grid);
}

static bool at_rest(const Node *node, Owner owner) {
    const Dispatcher *dispatcher = (const Dispatcher *)node;
    return owner == EVERY_OWNER ? !dispatcher->arriving.count && !dispatcher->queue.count
                                : !dispatcher_has_room(dispatcher, dispatcher->grids[owner]);
}

static void describe(const Node *node, Owner owner, Description *description) {
    const Grid *grid = ((const Dispatcher *)node)->grids[owner];
    if (description->left_out)
        text_add(description->text, "\n  and %s more warps",
                 label_count(description->left_out).text);
    text_add(description->text, "\n  %s of %s blocks had finished",
             label_count(grid->blocks_done).text,
             label_count(volume(grid_launch(grid)->grid)).text);
}

static void forget_sms(Dispatcher *dispatcher) {
    dispatcher->writers = (SmSet){0};
    for (uint64_t sm = 0; sm < dispatcher->config->sm_count; sm++) {
        dispatcher->ledgers[sm] = (Ledger){0};
        dispatcher->port_users[sm] = 1;
    }
}

void dispatcher_abandon(Dispatcher *dispatcher) {
    for (Mailbox *ends = node_mailbox(&dispatcher->node, BOX_REPLIES);
         mailbox_next(ends) != NEVER;) {
        Message message = mailbox_take(ends);
        Source *source = dispatcher->grids[message.owner]->kernel.source;
        if (message.kind == MESSAGE_BLOCK_END)
            source->ops->close_block(source, message.block);
    }
    dispatcher->arriving.count = dispatcher->queue.count = 0;
    forget_sms(dispatcher);
}

static void destroy(Node *node) {
    const Dispatcher *dispatcher = (Dispatcher *)node;
    free(dispatcher->ledgers);
    free(dispatcher->port_users);
    free(dispatcher->arriving.items);
    free(dispatcher->queue.items);
}

void dispatcher_init(Dispatcher *dispatcher, HookHost *host, NodeId id, Grid *const *grids) {
    static const NodeOps ops = {
        .run = run, .at_rest = at_rest, .describe = describe, .destroy = destroy};
    const Config *config = host->config;
    NodeHooks *hooks = hooks_for(host, id, (LanesimNode){.unit = LANESIM_DISPATCHER});
    *dispatcher = (Dispatcher){.node = {.ops = &ops, .id = id},
                               .hooks = hooks,
                               .placement = hooks_instance(hooks, LANESIM_PLACEMENT),
                               .config = config,
                               .grids = grids,
                               .ledgers = NEW_ARRAY(Ledger, config->sm_count),
                               .port_users = NEW_ARRAY(uint16_t, config->sm_count)};
    forget_sms(dispatcher);
}
