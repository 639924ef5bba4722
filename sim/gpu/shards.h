// Spreads the nodes of a window over host threads. Each node belongs to one shard, which has
// everything that the node writes besides its own state. A mailbox's order does not depend on when
// its messages were put in, so neither do results on how the nodes are shared out.
#pragma once

#include "sim/base/crew.h"
#include "sim/core/sm.h"

enum { MOST_SHARDS = 64 };

typedef struct {
    _Alignas(HOST_LINE_BYTES) Network network;
    Counters counters;
    SmKernel kernel;

    // What its network has while other threads run.
    Tick *due;
    uint64_t *awake;
    Outbox *outboxes;
    MessageList spare;
    uint64_t nanoseconds; // that its part of the window took
} Shard;

typedef struct {
    NodeId *nodes;
    size_t count;
    Tick until;
    Tick (*run_node)(void *context, NodeId node, Tick until); // returns when it is next due
    void *context;
} Window;

typedef struct {
    Network *network;
    Shard *items;
    unsigned count;
    uint8_t *of_node;
    bool eager; // to use threads however little there is to do
    Crew *crew;
    uint64_t missed; // nanoseconds of work that a crew could have shared
    Window window;
} Shards;

// All nodes begin in the first.
void shards_init(Shards *shards, Network *network, unsigned count, bool eager);
void shards_free(Shards *shards);

static inline Shard *shard_of(const Shards *shards, NodeId node) {
    return &shards->items[shards->of_node[node]];
}

// Runs the nodes in order, on this thread.
void shards_run_alone(Shards *shards, Window window);

// Uses threads if that pays. `pace` is kept for each kind of window, and says how long they take.
void shards_run(Shards *shards, Window window, uint64_t *pace);

// Ends its threads until they are needed again: a program may fork between its kernels.
void shards_dismiss_crew(Shards *shards);

// The last arrival of any message so far.
Tick shards_latest(const Shards *shards);
