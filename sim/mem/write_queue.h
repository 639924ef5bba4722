// The stores that wait to leave an L1. One to a line that is already waiting joins that request.
#pragma once

#include "sim/base/pool.h"
#include "sim/engine/network.h"

typedef struct {
    uint64_t line;
    Cycle ready;
    WordMask words;
    uint32_t stores; // a chain of their tokens
    Owner owner;     // of the first
    uint8_t flags;   // likewise
} QueuedWrite;

typedef struct {
    QueuedWrite *ring;
    uint32_t capacity, first, count;
    Pool links;
} WriteQueue;

void write_queue_init(WriteQueue *queue, uint32_t capacity);
void write_queue_free(WriteQueue *queue);

// False if no request for the line is waiting.
bool write_queue_join(WriteQueue *queue, uint64_t line, WordMask words, uint32_t token);

// There must be room.
void write_queue_add(WriteQueue *queue, const Message *store, Cycle ready);
QueuedWrite write_queue_take(WriteQueue *queue);

// Takes the first token from a chain, which is NO_INDEX when it is empty.
uint32_t write_queue_next_store(WriteQueue *queue, uint32_t *stores);
