// What the nodes of a GPU say to one another, and the accounts that it is charged to.
#pragma once

#include "sim/base/memory_hints.h"
#include "sim/engine/node.h"
#include "sim/stats/counters.h"

typedef enum {
    // Requests. An SM sends them to its own partition, which passes them on to the line's home.
    MESSAGE_READ,
    MESSAGE_WRITE,
    MESSAGE_ATOMIC,
    MESSAGE_REDUCE,
    MESSAGE_PREFETCH, // from one slice to the one that is to have the line; it is not answered
    MESSAGE_MIGRATE,  // from the MMU to the link, and back; `words` is the page's bytes
    // Replies.
    MESSAGE_DATA,
    MESSAGE_ATOMIC_DATA,
    MESSAGE_ACK,
    MESSAGE_INVALIDATE, // from a line's home to a partition with a copy
    // Between the dispatcher and the SMs.
    MESSAGE_BLOCK_START,   // `words` is the SM's carve-out in bytes
    MESSAGE_BLOCK_TRIGGER, // the block lets dependent launches start
    MESSAGE_BLOCK_END,     // `words` is 1 if it had not done that
    MESSAGE_PORT_USERS,    // `words` SMs now take turns at the receiver's port for writes
    MESSAGE_PRIOR_DONE,    // the launches that the grid depends on have ended
    // To a block of the sender's cluster, or to the sender itself; sim/core/signals.c.
    MESSAGE_SIGNAL,
    MESSAGE_CLUSTER_ARRIVAL,
    MESSAGE_MULTICAST_DATA,
    MESSAGE_PAIRED_MMA,
} MessageKind;

// A request's flags, which its reply has too.
enum {
    PRIORITY_FLAGS = 3,        // an EvictionPriority
    MISSED_TLB = 1 << 2,       // Its reply brings the translation.
    HAS_HOME_TAG = 1 << 3,     // The MMU has put its page's home in its line.
    ATOMIC_OPERANDS_SHIFT = 4, // The bits from here up are an AtomicOperands.
};

// The requester of a write-back, or of anything else that no SM asked for.
#define NO_REQUESTER ((NodeId)-1)

// The tokens of an L2's own reads. One that merges only completes a partly written sector on its
// way out.
#define MERGE_TOKEN (UINT32_MAX - 1)
#define PREFETCH_TOKEN (UINT32_MAX - 2)

// Owners are the running grids, of which NVIDIA's GPUs hold 128, and then the copy engines.
enum { MOST_GRIDS = 128, COPY_ENGINES = 3, OWNERS = MOST_GRIDS + COPY_ENGINES };

// What one owner has used of the nodes of one host thread. A write-back is charged to the owner
// whose request forced it out.
typedef struct {
    Counters counters;
    Tick last_transfer;      // when its last one beyond the L2 ends
    Cycle last_write_done;   // as the SM that made it learns
    const CacheHints *hints; // of its launch, if that has an access window; else NULL
} Account;

static inline Account *account_of(const Node *node, Owner owner) {
    return (Account *)node->accounts + owner;
}

static inline void note_transfer(Account *account, Tick end) {
    account->last_transfer = max_u64(account->last_transfer, end);
}
