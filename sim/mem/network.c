#include "sim/mem/network.h"

#include <string.h>

void network_init(Network *network, size_t node_count) {
    *network = (Network){.node_count = node_count,
                         .nodes = allocate_lines(node_count, sizeof(Node)),
                         .due = NEW_ARRAY(Tick, node_count),
                         .awake = NEW_ARRAY(uint64_t, divide_up(node_count, 64))};
    for (size_t node = 0; node < node_count; node++)
        network->due[node] = NEVER;
}

void network_free(Network *network) {
    for (size_t node = 0; node < network->node_count; node++) {
        for (Box box = 0; box < BOX_COUNT; box++)
            free(network->nodes[node].boxes[box].items);
    }
    free(network->nodes);
    free(network->due);
    free(network->awake);
}

static void make_room(Mailbox *mailbox) {
    if (mailbox->first > mailbox->capacity / 2) {
        mailbox->end -= mailbox->first;
        memmove(mailbox->items, mailbox->items + mailbox->first, mailbox->end * sizeof(Message));
        mailbox->first = 0;
    } else {
        mailbox->items = grow_array(mailbox->items, &mailbox->capacity, 0, sizeof(Message));
    }
}

// Equal times and senders keep the order that they were sent in.
static bool comes_after(const Message *a, const Message *b) {
    return a->time > b->time || (a->time == b->time && a->sender > b->sender);
}

void network_send(Network *network, NodeId from, NodeId to, Box box, Message *message) {
    message->sender = from;
    if (network->outboxes && network->shard_of[to] != network->shard) {
        ARRAY_PUSH(&network->outboxes[network->shard_of[to]].parcels,
                   (Parcel){*message, to, (uint8_t)box});
        return;
    }
    Mailbox *mailbox = &network->nodes[to].boxes[box];
    if (mailbox->end == mailbox->capacity)
        make_room(mailbox);
    // Messages arrive nearly in order, so their place is close to the end.
    Message *place = mailbox->items + mailbox->end++;
    for (; place > mailbox->items + mailbox->first && comes_after(place - 1, message); place--)
        *place = place[-1];
    *place = *message;
    network->latest = max_u64(network->latest, message->time);
    if (to != from)
        network_wake(network, to, message->time);
}
