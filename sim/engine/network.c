#include "sim/engine/network.h"

#include <string.h>

enum { BUCKETS = 256, WORTH_BUCKETS = 24 };

void network_init(Network *network, size_t node_count) {
    *network = (Network){.node_count = node_count,
                         .inboxes = allocate_lines(node_count, sizeof(Inbox)),
                         .due = NEW_ARRAY(Tick, node_count),
                         .awake = NEW_ARRAY(uint64_t, divide_up(node_count, 64))};
    for (size_t node = 0; node < node_count; node++)
        network->due[node] = NEVER;
}

void network_free(Network *network) {
    for (size_t node = 0; node < network->node_count; node++) {
        for (Box box = 0; box < BOX_COUNT; box++)
            free(network->inboxes[node].boxes[box].items);
    }
    free(network->inboxes);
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
    return a->time + (a->sender > b->sender) > b->time;
}

static void sort_by_insertion(Mailbox *mailbox) {
    for (; mailbox->unsorted; mailbox->unsorted--) {
        const Message *first = mailbox->items + mailbox->first;
        Message *place = mailbox->items + mailbox->end - mailbox->unsorted;
        Message message = *place;
        for (; place > first && comes_after(place - 1, &message); place--)
            *place = place[-1];
        *place = message;
    }
}

// Leaves the new messages, and the old ones that they come among, nearly in order. Their times are
// spread evenly enough for each bucket to get only a few.
static void sort_into_buckets(Mailbox *mailbox, MessageList *spare) {
    Message *end = mailbox->items + mailbox->end;
    Message *start = end - mailbox->unsorted;
    Tick earliest = NEVER;
    Tick latest = start > mailbox->items + mailbox->first ? start[-1].time : 0;
    for (const Message *message = start; message < end; message++) {
        earliest = min_u64(earliest, message->time);
        latest = max_u64(latest, message->time);
    }
    while (start > mailbox->items + mailbox->first && start[-1].time >= earliest)
        start--;
    size_t count = mailbox->unsorted = (uint32_t)(end - start);
    Message *copies = ARRAY_RESERVE(spare, count);
    unsigned shift = 64 - (unsigned)__builtin_clzll((latest - earliest) / BUCKETS | 1);
    uint32_t places[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        copies[i] = start[i];
        places[((start[i].time - earliest) >> shift) + 1]++;
    }
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        places[bucket] += places[bucket - 1];
    for (const Message *message = copies; message < copies + count; message++)
        start[places[(message->time - earliest) >> shift]++] = *message;
}

void network_sort_mail(const Network *network, NodeId node, MessageList *spare) {
    for (Box box = 0; box < BOX_COUNT; box++) {
        Mailbox *mailbox = &network->inboxes[node].boxes[box];
        if (mailbox->unsorted >= WORTH_BUCKETS)
            sort_into_buckets(mailbox, spare);
        sort_by_insertion(mailbox);
    }
}

void network_send(Network *network, NodeId from, NodeId to, Box box, Message *message) {
    message->sender = from;
    if (network->outboxes && network->shard_of[to] != network->shard) {
        Outbox *outbox = &network->outboxes[network->shard_of[to]];
        size_t count = outbox->parcels.count++;
        Parcel *parcel = ARRAY_RESERVE(&outbox->parcels, count + 1) + count;
        message_copy(&parcel->message, message);
        parcel->to = to;
        parcel->box = (uint8_t)box;
        return;
    }
    Mailbox *mailbox = &network->inboxes[to].boxes[box];
    if (mailbox->end == mailbox->capacity)
        make_room(mailbox);
    message_copy(&mailbox->items[mailbox->end++], message);
    host_prefetch(&mailbox->items[min_u64(mailbox->end + 2, mailbox->capacity)]);
    mailbox->unsorted++;
    network->latest = max_u64(network->latest, message->time);
    if (to != from)
        network_wake(network, to, message->time);
    else
        sort_by_insertion(mailbox);
}

bool network_carries(const Network *network, Owner owner) {
    for (size_t node = 0; node < network->node_count; node++) {
        for (Box box = 0; box < BOX_COUNT; box++) {
            const Mailbox *mailbox = &network->inboxes[node].boxes[box];
            for (uint32_t i = mailbox->first; i < mailbox->end; i++) {
                if (mailbox->items[i].owner == owner)
                    return true;
            }
        }
    }
    return false;
}
