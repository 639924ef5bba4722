// Streams, which run the work that they are given or capture it into a graph.
#pragma once

#include "sim/api/cuda/graph.h"
#include "sim/api/cuda/runtime.h"

typedef struct {
    Device *device;
    Queue *queue;
    unsigned flags;

    Handle capture;   // the graph that it is adding to, or NULL
    NodeSet frontier; // the nodes that the next one will follow
    bool began_capture, capture_failed;
} CudaStream;

// NULL if the handle is not a stream's. Makes the default streams when they are first used.
CudaStream *find_stream(Runtime *runtime, Handle handle);

// Takes over the work, even on failure.
CudaError submit(Runtime *runtime, Work *work, Handle handle);

// Queues the work after `after`, or in its place in the queue if that is NULL.
Job *enqueue_work(Runtime *runtime, const Work *work, Queue *queue, const Dependency *after,
                  size_t count);
Job *enqueue_event(Runtime *runtime, const Work *work, Queue *queue, Command mark,
                   const Dependency *after, size_t count);

CudaError wait_for_stream(Runtime *runtime, Handle handle);

bool is_being_captured(const Runtime *runtime, Handle graph);
