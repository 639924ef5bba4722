// Events, which read simulated time and make one stream wait for another.
#include "sim/runtime/cuda/graphs.h"
#include "sim/runtime/cuda/streams.h"

enum { FLAG_NO_TIMING = 2, ALL_FLAGS = 7 };

typedef struct {
    bool keeps_time, recorded;
    Picoseconds time;
    uint64_t stream;

    // If it was last recorded during a capture.
    Handle capture;
    NodeSet frontier;
} Event;

static void destroy_event(void *object) {
    Event *event = object;
    free(event->frontier.items);
    free(event);
}

API(cudaEventCreateWithFlags, Handle *handle, unsigned flags) {
    Runtime *runtime = enter();
    if (!handle || flags > ALL_FLAGS)
        return leave(cudaErrorInvalidValue);
    Event *event = NEW(Event);
    event->keeps_time = !(flags & FLAG_NO_TIMING);
    *handle = handle_add(runtime, HANDLE_EVENT, event, destroy_event);
    return leave(cudaSuccess);
}

API(cudaEventCreate, Handle *handle) {
    return cudaEventCreateWithFlags(handle, 0);
}

API(cudaEventDestroy, Handle handle) {
    bool known = handle_destroy(enter(), HANDLE_EVENT, handle);
    return leave(known ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

static void record_on(void *handle, Stream *stream) {
    Runtime *runtime = enter();
    Event *event = handle_find(runtime, HANDLE_EVENT, handle);
    if (event) {
        event->recorded = true;
        event->stream = stream->id;
        event->capture = NULL;
        event->time = timeline_mark(&runtime->device.timeline, stream);
    }
    unlock_runtime();
}

static void wait_on(void *handle, Stream *stream) {
    Runtime *runtime = enter();
    const Event *event = handle_find(runtime, HANDLE_EVENT, handle);
    if (event && event->recorded) {
        timeline_stream_waits(&runtime->device.timeline, stream, event->time);
        device_command(
            &runtime->device,
            (Command){.kind = COMMAND_WAIT, .stream = stream->id, .from = event->stream});
    }
    unlock_runtime();
}

CudaError prepare_event_work(const Runtime *runtime, WorkKind kind, Handle event, Work *work) {
    *work = (Work){
        .kind = kind, .act_on = kind == WORK_RECORD_EVENT ? record_on : wait_on, .handle = event};
    return handle_find(runtime, HANDLE_EVENT, event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

// With the flag "external", a capture makes a node that acts on the event at each launch.
static CudaError capture_external(Runtime *runtime, WorkKind kind, Handle event, Handle stream) {
    Work work;
    CudaError status = prepare_event_work(runtime, kind, event, &work);
    return status ? status : submit(runtime, &work, stream);
}

static CudaError record(Runtime *runtime, Handle event_handle, Handle stream_handle,
                        unsigned flags) {
    Event *event = handle_find(runtime, HANDLE_EVENT, event_handle);
    CudaStream *stream = find_stream(runtime, stream_handle);
    if (!event || !stream)
        return cudaErrorInvalidResourceHandle;
    if (flags && stream->capture)
        return capture_external(runtime, WORK_RECORD_EVENT, event_handle, stream_handle);
    if (!stream->capture) {
        record_on(event_handle, &stream->stream);
        return cudaSuccess;
    }
    event->recorded = true;
    event->stream = stream->stream.id;
    event->capture = stream->capture;
    event->frontier.count = 0;
    node_set_merge(&event->frontier, &stream->frontier);
    return cudaSuccess;
}

TWIN_API(cudaEventRecordWithFlags, _ptsz, (event, stream, flags), Handle event, Handle stream,
         unsigned flags) {
    return leave(record(enter(), event, stream, flags));
}

TWIN_API(cudaEventRecord, _ptsz, (event, stream), Handle event, Handle stream) {
    return cudaEventRecordWithFlags(event, stream, 0);
}

API(cudaEventSynchronize, Handle handle) {
    Runtime *runtime = enter();
    const Event *event = handle_find(runtime, HANDLE_EVENT, handle);
    if (!event)
        return leave(cudaErrorInvalidResourceHandle);
    return leave(event->capture ? cudaErrorCapturedEvent : wait_until(runtime, event->time));
}

// The host's polling takes no simulated time, so only waiting can end it.
API(cudaEventQuery, Handle handle) {
    return cudaEventSynchronize(handle);
}

static bool has_time(const Event *event) {
    return event && event->recorded && event->keeps_time && !event->capture;
}

API(cudaEventElapsedTime, float *milliseconds, Handle start_handle, Handle end_handle) {
    const Runtime *runtime = enter();
    const Event *start = handle_find(runtime, HANDLE_EVENT, start_handle);
    const Event *end = handle_find(runtime, HANDLE_EVENT, end_handle);
    if (!has_time(start) || !has_time(end))
        return leave(cudaErrorInvalidResourceHandle);
    return leave(ANSWER(milliseconds, (float)(((double)end->time - (double)start->time) / 1e9)));
}

API(cudaEventElapsedTime_v2, float *milliseconds, Handle start, Handle end) {
    return cudaEventElapsedTime(milliseconds, start, end);
}

// Waiting for a captured event draws the stream into the same capture.
static CudaError join_capture(const Runtime *runtime, CudaStream *stream, const Event *event) {
    if (!event->capture)
        return event->recorded ? cudaErrorStreamCaptureIsolation : cudaSuccess;
    if (stream->capture && stream->capture != event->capture)
        return cudaErrorStreamCaptureMerge;
    if (!is_being_captured(runtime, event->capture))
        return cudaErrorInvalidValue;
    stream->capture = event->capture;
    node_set_merge(&stream->frontier, &event->frontier);
    return cudaSuccess;
}

TWIN_API(cudaStreamWaitEvent, _ptsz, (stream_handle, event_handle, flags), Handle stream_handle,
         Handle event_handle, unsigned flags) {
    Runtime *runtime = enter();
    const Event *event = handle_find(runtime, HANDLE_EVENT, event_handle);
    CudaStream *stream = find_stream(runtime, stream_handle);
    if (!event || !stream)
        return leave(cudaErrorInvalidResourceHandle);
    if (flags && stream->capture)
        return leave(capture_external(runtime, WORK_WAIT_FOR_EVENT, event_handle, stream_handle));
    if (event->capture || stream->capture)
        return leave(join_capture(runtime, stream, event));
    wait_on(event_handle, &stream->stream);
    return leave(cudaSuccess);
}
