// Events, which read simulated time and make one stream wait for another.
#include "sim/api/cuda/graphs.h"
#include "sim/api/cuda/streams.h"

enum { FLAG_NO_TIMING = 2, ALL_FLAGS = 7 };

typedef struct {
    bool keeps_time, recorded;
    Job *job;

    // If it was last recorded during a capture.
    Handle capture;
    NodeSet frontier;
} Event;

static void destroy_event(void *object) {
    Event *event = object;
    job_release(event->job);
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

Job *enqueue_event(Runtime *runtime, const Work *work, Queue *queue, Command mark,
                   const Dependency *after, size_t count) {
    Event *event = handle_find(runtime, HANDLE_EVENT, work->handle);
    ARRAY(Dependency) earlier = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&earlier, after[i]);
    if (event && event->job && work->kind == WORK_WAIT_FOR_EVENT)
        ARRAY_PUSH(&earlier, (Dependency){event->job, AFTER_END});
    Job *job = device_enqueue(&runtime->device, queue, mark, earlier.items, earlier.count);
    free(earlier.items);
    if (event && work->kind == WORK_RECORD_EVENT) {
        job_release(event->job);
        event->job = job_retain(job);
        event->recorded = true;
        event->capture = NULL;
    }
    return job;
}

CudaError prepare_event_work(const Runtime *runtime, WorkKind kind, Handle event, Work *work) {
    *work = (Work){.kind = kind, .handle = event};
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
    if (flags || !stream->capture)
        return capture_external(runtime, WORK_RECORD_EVENT, event_handle, stream_handle);
    event->recorded = true;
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
    Job *job = event->job && !event->capture ? job_retain(event->job) : NULL;
    if (!job)
        return leave(event->capture ? cudaErrorCapturedEvent : cudaSuccess);
    device_wait(&runtime->device, job);
    job_release(job);
    return leave(learn_of_fault(runtime));
}

API(cudaEventQuery, Handle handle) {
    Runtime *runtime = enter();
    const Event *event = handle_find(runtime, HANDLE_EVENT, handle);
    bool is_running = event && event->job && !event->capture &&
                      !device_job_has_ended(&runtime->device, event->job);
    return leave(is_running ? cudaErrorNotReady : cudaEventSynchronize(handle));
}

static bool has_time(const Event *event) {
    return event && event->recorded && event->keeps_time && !event->capture;
}

API(cudaEventElapsedTime, float *milliseconds, Handle start_handle, Handle end_handle) {
    Runtime *runtime = enter();
    const Event *start = handle_find(runtime, HANDLE_EVENT, start_handle);
    const Event *end = handle_find(runtime, HANDLE_EVENT, end_handle);
    if (!has_time(start) || !has_time(end))
        return leave(cudaErrorInvalidResourceHandle);
    device_wait(&runtime->device, start->job);
    device_wait(&runtime->device, end->job);
    return leave(ANSWER(milliseconds,
                        (float)(((double)job_end(end->job) - (double)job_end(start->job)) / 1e9)));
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
    return leave(capture_external(runtime, WORK_WAIT_FOR_EVENT, event_handle, stream_handle));
}
