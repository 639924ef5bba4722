// The one interface to everything that simulated time runs.
#pragma once

#include "sim/base/text.h"
#include "sim/engine/network.h"

enum { EVERY_OWNER = UINT8_MAX };

typedef struct Node Node;

// The report of a hang. Nodes add lines while there is room, and count those that they leave out.
typedef struct {
    Text *text;
    unsigned lines_left;
    uint64_t left_out;
} Description;

// Only `run` is required.
typedef struct {
    // Does all that is due before `until`, and returns when the node is next due.
    Tick (*run)(Node *node, Tick until);
    // Whether the node will do nothing more for `owner` until it gets a message.
    bool (*at_rest)(const Node *node, Owner owner);
    // Forgets what it has cached, outside simulated time.
    void (*flush)(Node *node);
    // Its times in ticks have changed. It has run up to `now`, and no further.
    void (*change_clock)(Node *node, Tick now);
    void (*describe)(const Node *node, Owner owner, Description *description);
    // Frees what the node holds, but not the node.
    void (*destroy)(Node *node);
} NodeOps;

// The first member of each component. A node reads only its own state and its mailboxes, and
// writes only through the network and the accounts of the host thread that runs it.
struct Node {
    const NodeOps *ops;
    Network *network;
    void *accounts; // of what each owner has used; the engine only hands them out
    NodeId id;
};

static inline Mailbox *node_mailbox(const Node *node, Box box) {
    return &node->network->inboxes[node->id].boxes[box];
}

static inline void node_send(const Node *node, NodeId to, Box box, Message *message) {
    network_send(node->network, node->id, to, box, message);
}

static inline bool node_at_rest(const Node *node, Owner owner) {
    return !node->ops->at_rest || node->ops->at_rest(node, owner);
}
