// The only way that one node affects another: a timestamped message.
//
// Each node has mailboxes. A mailbox gives its messages in order of time, then sender, then
// sending, whatever order the host ran the senders in. That is what makes results deterministic.
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/clock.h"
#include "sim/base/sectors.h"

#include <stdbool.h>

typedef uint16_t NodeId;

// The piece of work, such as a running launch, that a message serves and is charged to.
typedef uint8_t Owner;

// Replies never wait behind requests, nor passed-on requests behind new ones, so full queues cannot
// wait for each other in a circle.
typedef enum { BOX_REPLIES, BOX_REQUESTS, BOX_PASSED_ON, BOX_COUNT } Box;

typedef struct {
    Tick time; // of arrival
    union {
        uint64_t line;
        void *block;
        struct {
            uint32_t arrivals : 24, drops_them : 1;
            int32_t bytes;
        } signal;
    };
    WordMask words;
    uint32_t token; // the requester's own, returned in the reply
    NodeId sender;
    NodeId requester; // the SM that a request began at
    uint8_t kind;
    uint8_t repeats; // how many times an atomic hits each of its words
    Owner owner;
    uint8_t flags; // that its kind gives a meaning to
} Message;

typedef ARRAY(Message) MessageList;

// Field by field: a wider load of what was just stored would wait for all of the host's stores.
static inline void message_copy(volatile Message *to, const volatile Message *from) {
    to->time = from->time;
    to->line = from->line;
    to->words = from->words;
    to->token = from->token;
    to->sender = from->sender;
    to->requester = from->requester;
    to->kind = from->kind;
    to->repeats = from->repeats;
    to->owner = from->owner;
    to->flags = from->flags;
}

// `first` is the next to be read.
typedef struct {
    Message *items;
    size_t capacity;
    uint32_t first, end;
    uint32_t unsorted; // at its end
} Mailbox;

typedef struct {
    _Alignas(HOST_LINE_BYTES) Mailbox boxes[BOX_COUNT];
} Inbox;

typedef struct {
    Message message;
    NodeId to;
    uint8_t box;
} Parcel;

typedef struct {
    _Alignas(HOST_LINE_BYTES) ARRAY(Parcel) parcels;
} Outbox;

typedef struct {
    size_t node_count;
    Inbox *inboxes;
    Tick *due;       // when each node next has something to do, or NEVER
    uint64_t *awake; // a bit for each node whose time is not NEVER
    Tick latest;     // the last arrival of any message so far

    // While several host threads run, each has a copy of this struct with its own times, and leaves
    // what it sends to another's nodes in an outbox.
    Outbox *outboxes; // by shard; else NULL
    const uint8_t *shard_of;
    unsigned shard;
} Network;

void network_init(Network *network, size_t node_count);
void network_free(Network *network);

// `message->time` is when it arrives. That wakes the receiver, unless it is the sender.
void network_send(Network *network, NodeId from, NodeId to, Box box, Message *message);

// Must be called before a node reads what others have sent it. `spare` is room to work in.
void network_sort_mail(const Network *network, NodeId node, MessageList *spare);

// Whether any message of `owner` has yet to be read.
bool network_carries(const Network *network, Owner owner);

static inline void network_wake(Network *network, NodeId node, Tick time) {
    network->due[node] = min_u64(network->due[node], time);
    network->awake[node / 64] |= bit(node % 64);
}

static inline Tick mailbox_next(const Mailbox *mailbox) {
    return mailbox->first == mailbox->end ? NEVER : mailbox->items[mailbox->first].time;
}

// Visits the first messages that arrive before `until`, without taking them. Each node's state has
// left the host's cache since its last window, and asking for much of it at once hides the wait.
#define FOR_EACH_UPCOMING(message, mailbox, until)                                                 \
    for (const Message *message = (mailbox)->items ? (mailbox)->items + (mailbox)->first : NULL,   \
                       *message##_end =                                                            \
                           message                                                                 \
                               ? (mailbox)->items + min_u64((mailbox)->end, (mailbox)->first + 32) \
                               : NULL;                                                             \
         message != message##_end && message->time < (until); message++)

static inline void mailbox_empty(Mailbox *mailbox) {
    mailbox->first = mailbox->end = mailbox->unsorted = 0;
}

static inline Message mailbox_take(Mailbox *mailbox) {
    Message message = mailbox->items[mailbox->first++];
    if (mailbox->first == mailbox->end)
        mailbox_empty(mailbox);
    return message;
}
