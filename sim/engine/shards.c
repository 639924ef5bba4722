#include "sim/engine/shards.h"

enum {
    FEWEST_NODES = 6,
    // In nanoseconds of one thread's work.
    WORTH_SHARING = 40000,
    WORTH_THREADS = 1000000,
};

void shards_init(Shards *shards, Network *network, unsigned count, size_t account_bytes,
                 bool eager) {
    *shards = (Shards){.network = network,
                       .nodes = NEW_ARRAY(Node *, network->node_count),
                       .items = allocate_lines(count, sizeof(Shard)),
                       .count = count,
                       .pool = thread_pool_create(count),
                       .of_node = NEW_ARRAY(uint8_t, network->node_count),
                       .eager = eager};
    for (unsigned i = 0; i < count; i++) {
        Shard *shard = &shards->items[i];
        shard->network = *network;
        shard->network.shard_of = shards->of_node;
        shard->network.shard = i;
        shard->accounts = allocate(1, account_bytes);
        shard->due = allocate_lines(network->node_count, sizeof(Tick));
        shard->awake = allocate_lines(divide_up(network->node_count, 64), sizeof(uint64_t));
        shard->outboxes = allocate_lines(count, sizeof(Outbox));
        for (size_t node = 0; node < network->node_count; node++)
            shard->due[node] = NEVER;
    }
}

void shards_free(Shards *shards) {
    thread_pool_free(shards->pool);
    for (Shard *shard = shards->items; shard < shards->items + shards->count; shard++) {
        for (unsigned i = 0; i < shards->count; i++)
            free(shard->outboxes[i].parcels.items);
        free(shard->outboxes);
        free(shard->accounts);
        free(shard->spare.items);
        free(shard->due);
        free(shard->awake);
    }
    free(shards->items);
    free(shards->of_node);
    free(shards->nodes);
}

void shards_adopt(Shards *shards, Node *node) {
    Shard *shard = &shards->items[shards->of_node[node->id]];
    shards->nodes[node->id] = node;
    node->network = &shard->network;
    node->accounts = shard->accounts;
}

void shards_assign(Shards *shards, NodeId id, unsigned shard) {
    shards->of_node[id] = (uint8_t)shard;
    if (shards->nodes[id])
        shards_adopt(shards, shards->nodes[id]);
}

static void run_node(Node *node, Network *network, Tick until, MessageList *spare) {
    network_sort_mail(network, node->id, spare);
    Tick due = node->ops->run(node, until);
    if (due != NEVER)
        network_wake(network, node->id, due);
}

void shards_run_alone(Shards *shards, Window window) {
    for (size_t i = 0; i < window.count; i++)
        run_node(shards->nodes[window.nodes[i]], shards->network, window.until,
                 &shards->items[0].spare);
}

static void run_shard(void *context, unsigned index) {
    const Shards *shards = context;
    Shard *shard = &shards->items[index];
    uint64_t start = host_nanoseconds();
    shard->network.due = shard->due;
    shard->network.awake = shard->awake;
    shard->network.outboxes = shard->outboxes;
    for (size_t i = 0; i < shards->window.count; i++) {
        if (shards->of_node[shards->window.nodes[i]] == index)
            run_node(shards->nodes[shards->window.nodes[i]], &shard->network, shards->window.until,
                     &shard->spare);
    }
    shard->nanoseconds = host_nanoseconds() - start;
}

static void fetch_parcels(void *context, unsigned index) {
    const Shards *shards = context;
    Network *network = &shards->items[index].network;
    network->outboxes = NULL;
    for (const Shard *sender = shards->items; sender < shards->items + shards->count; sender++) {
        ARRAY_FOR_EACH(const Parcel, parcel, &sender->outboxes[index].parcels) {
            Message message = parcel->message;
            network_send(network, message.sender, parcel->to, parcel->box, &message);
        }
        sender->outboxes[index].parcels.count = 0;
    }
}

static void rejoin(Shard *shard, Network *network) {
    for (size_t first = 0; first < network->node_count; first += 64) {
        FOR_EACH_BIT(offset, shard->awake[first / 64]) {
            network_wake(network, (NodeId)(first + offset), shard->due[first + offset]);
            shard->due[first + offset] = NEVER;
        }
        shard->awake[first / 64] = 0;
    }
    shard->network.due = network->due;
    shard->network.awake = network->awake;
}

// Returns how long one thread would have taken.
static uint64_t run_together(Shards *shards, Window window) {
    shards->window = window;
    thread_pool_run(shards->pool, run_shard, shards);
    thread_pool_run(shards->pool, fetch_parcels, shards);
    uint64_t nanoseconds = 0;
    for (Shard *shard = shards->items; shard < shards->items + shards->count; shard++) {
        rejoin(shard, shards->network);
        nanoseconds += shard->nanoseconds;
    }
    return nanoseconds;
}

void shards_run(Shards *shards, Window window, uint64_t *pace) {
    if (shards->count == 1 || (window.count < FEWEST_NODES && !shards->eager)) {
        shards_run_alone(shards, window);
        return;
    }
    bool worth_sharing = *pace * window.count >= WORTH_SHARING;
    uint64_t nanoseconds = 0;
    if (shards->eager || (worth_sharing && shards->missed >= WORTH_THREADS)) {
        nanoseconds = run_together(shards, window);
    } else {
        uint64_t start = host_nanoseconds();
        shards_run_alone(shards, window);
        nanoseconds = host_nanoseconds() - start;
        shards->missed += worth_sharing ? nanoseconds : 0;
    }
    *pace = (*pace + nanoseconds / window.count) / 2;
}

Tick shards_latest(const Shards *shards) {
    Tick latest = 0;
    for (unsigned i = 0; i < shards->count; i++)
        latest = max_u64(latest, shards->items[i].network.latest);
    return latest;
}
