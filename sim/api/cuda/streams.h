// CUDA's calls about streams that the driver does not have as they are.
#pragma once

#include "sim/api/cuda/launches.h"
#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

typedef enum { STREAM_FLAGS, STREAM_PRIORITY, STREAM_DEVICE } StreamSetting;

typedef void (*StreamCallback)(Handle stream, int error, void *argument);

// Where a query about a capture puts its answers. Only the first is required.
typedef struct {
    int *state;
    uint64_t *id;
    Handle *graph;
    const Handle **nodes;
    const Edge **edges;
    size_t *count;
} CaptureAnswers;

Status check_stream(Caller *caller, Handle handle);
Status get_stream_setting(Caller *caller, Handle handle, StreamSetting setting, int *value);
Status get_stream_id(Caller *caller, Handle handle, uint64_t *id);

// With `green`, a green context is given there, and the primary context stands in for it.
Status get_stream_context(Caller *caller, Handle handle, Handle *context, Handle *green);

Status get_priority_range(const Caller *caller, int *least, int *greatest);
Status get_stream_attribute(Caller *caller, Handle handle, int id, void *value);
Status set_stream_attribute(Caller *caller, Handle handle, int id, const void *value);
Status copy_stream_attributes(Caller *caller, Handle to_handle, Handle from_handle);
Status add_callback(Caller *caller, Handle handle, StreamCallback function, void *argument);

// A wait or a write of one word. A wait sees only the bits that are in the mask.
Status submit_word(Caller *caller, Handle stream, int kind, uint64_t address, uint64_t value,
                   unsigned flags, uint64_t mask);

Status describe_capture(Caller *caller, Handle handle, CaptureAnswers answers);
