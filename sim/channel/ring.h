// A queue of messages in a file that many processes map. Any of them may write, and one reads.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

enum { RING_BYTES = 1 << 20, MOST_PENDING_PROCESSES = 1024, PROCESS_NAME_BYTES = 60 };

// A process that has unreported work holds one of these. The slot is free while `process` is 0.
typedef struct {
    _Atomic pid_t process;
    char name[PROCESS_NAME_BYTES];
} PendingSlot;

// The contents of the shared file. A writer holds the lock for a whole message, which it copies in
// as one or more fragments, advancing `written` after each. So the reader never sees part of a
// fragment, and a writer that is killed leaves at most an unfinished message, which the next
// message replaces. The two counts only grow, and are taken modulo the size of `bytes`.
typedef struct {
    pthread_mutex_t write_lock;
    _Atomic uint64_t written, read;
    pid_t reader;
    atomic_bool trace_is_taken;
    PendingSlot pending[MOST_PENDING_PROCESSES];
    uint8_t bytes[RING_BYTES];
} SharedRing;

// The caller becomes the reader. Both return NULL on failure, and neither keeps a descriptor.
SharedRing *ring_create(const char *path, Error *error);
SharedRing *ring_map(const char *path, Error *error);
void ring_unmap(SharedRing *ring);

// Waits for room if it must. Returns false if the reader has gone.
bool ring_write(SharedRing *ring, const Bytes *message);

typedef enum { RING_EMPTY, RING_MESSAGE, RING_DAMAGED } RingState;

// Never waits. `message` may hold the first part of one, so pass the same buffer each time.
RingState ring_read(SharedRing *ring, Bytes *message);
