// One thing for the GPU to do, already checked: an entry of a stream, or a node of a graph.
#pragma once

#include "sim/exec/executor.h"
#include "sim/runtime/timeline.h"

typedef enum {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_HOST,
    WORK_GRAPH,
    WORK_WAIT_FOR_EVENT,
    WORK_RECORD_EVENT
} WorkKind;

typedef struct {
    size_t width, height, depth; // the width is in bytes
} Extent;

// Rows within slices, at one end of a copy.
typedef struct {
    uint64_t address;
    uint64_t pitch, slice_pitch;
} Rows;

typedef struct {
    void (*function)(void *argument);
    void *argument;
} HostCall;

typedef struct {
    WorkKind kind;

    LaunchRequest launch; // the kernel and its shape; the device fills in the rest
    uint8_t *parameters;  // owned
    bool may_start_early; // as far as it and the kernel before it say
    bool in_graph;

    Rows to, from;
    Extent extent;
    uint32_t pattern, pattern_bytes; // of a fill

    HostCall host;

    // For a graph or an event, which only the API knows.
    void (*act_on)(void *handle, Stream *stream);
    void *handle;
} Work;

Work work_copy(const Work *work);
void work_free(Work *work);
