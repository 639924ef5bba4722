#include "sim/mem/write_queue.h"

typedef struct {
    uint32_t token, next;
} Link;

void write_queue_init(WriteQueue *queue, uint32_t capacity) {
    *queue = (WriteQueue){
        .ring = NEW_ARRAY(QueuedWrite, capacity + 1), .capacity = capacity, .links = POOL_OF(Link)};
}

void write_queue_free(WriteQueue *queue) {
    free(queue->ring);
    pool_free(&queue->links);
}

static QueuedWrite *entry_at(const WriteQueue *queue, uint32_t age) {
    uint32_t index = queue->first + age;
    return &queue->ring[index < queue->capacity ? index : index - queue->capacity];
}

static uint32_t chained(WriteQueue *queue, uint32_t token, uint32_t next) {
    uint32_t index = pool_take(&queue->links);
    *(Link *)pool_at(&queue->links, index) = (Link){token, next};
    return index;
}

bool write_queue_join(WriteQueue *queue, uint64_t line, WordMask words, uint32_t token) {
    for (uint32_t age = 0; age < queue->count; age++) {
        QueuedWrite *entry = entry_at(queue, age);
        if (entry->line == line) {
            entry->words |= words;
            entry->stores = chained(queue, token, entry->stores);
            return true;
        }
    }
    return false;
}

void write_queue_add(WriteQueue *queue, const Message *store, Cycle ready) {
    *entry_at(queue, queue->count++) = (QueuedWrite){
        store->line,  ready,       store->words, chained(queue, store->token, NO_INDEX),
        store->owner, store->flags};
}

QueuedWrite write_queue_take(WriteQueue *queue) {
    QueuedWrite oldest = queue->ring[queue->first];
    queue->first = queue->first + 1 == queue->capacity ? 0 : queue->first + 1;
    queue->count--;
    return oldest;
}

uint32_t write_queue_next_store(WriteQueue *queue, uint32_t *stores) {
    Link link = *(const Link *)pool_at(&queue->links, *stores);
    pool_give_back(&queue->links, *stores);
    *stores = link.next;
    return link.token;
}
