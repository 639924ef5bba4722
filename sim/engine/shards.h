// Spreads the nodes of a window over host threads. Each node belongs to one shard, which has
// everything that the node writes besides its own state. A mailbox's order does not depend on when
// its messages were put in, so neither do results on how the nodes are shared out.
#pragma once

#include "sim/base/thread_pool.h"
#include "sim/engine/node.h"

enum { MOST_SHARDS = 64 };

typedef struct {
    _Alignas(HOST_LINE_BYTES) Network network;
    void *accounts;

    // What its network has while other threads run.
    Tick *due;
    uint64_t *awake;
    Outbox *outboxes;
    MessageList spare;
    uint64_t nanoseconds; // that its part of the window took
} Shard;

// Nodes that may all run up to one time, in any order.
typedef struct {
    NodeId *nodes;
    size_t count;
    Tick until;
} Window;

typedef struct {
    Network *network;
    Node **nodes; // by id; NULL for one that has not been made
    Shard *items;
    unsigned count;
    uint8_t *of_node;
    bool eager; // to use threads however little there is to do
    ThreadPool *pool;
    uint64_t missed; // nanoseconds of work that a pool could have shared
    Window window;
} Shards;

// All nodes begin in the first shard. Each shard gets `account_bytes` of zeros for its accounts.
void shards_init(Shards *shards, Network *network, unsigned count, size_t account_bytes,
                 bool eager);
void shards_free(Shards *shards);

// Puts a node in the shard that has been chosen for its id.
void shards_adopt(Shards *shards, Node *node);
// Chooses the shard of a node, which need not have been made yet.
void shards_assign(Shards *shards, NodeId id, unsigned shard);

// Runs the nodes in order, on this thread.
void shards_run_alone(Shards *shards, Window window);

// Uses threads if that pays. `pace` is kept for each kind of window, and says how long they take.
void shards_run(Shards *shards, Window window, uint64_t *pace);

// The last arrival of any message so far.
Tick shards_latest(const Shards *shards);
