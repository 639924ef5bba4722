#include "sim/runtime/cuda/streams.h"

// The handle below this one stands for the default stream.
enum { PER_THREAD_STREAM = 2, FLAG_NON_BLOCKING = 1 };

static void destroy_stream(void *object) {
    CudaStream *stream = object;
    free(stream->frontier.items);
    free(stream);
}

static Handle add_stream(Runtime *runtime, StreamKind kind) {
    CudaStream *stream = NEW(CudaStream);
    stream->stream = (Stream){kind == STREAM_DEFAULT ? 0 : ++runtime->streams_made, kind, 0, 0};
    stream->flags = kind == STREAM_INDEPENDENT ? FLAG_NON_BLOCKING : 0;
    return handle_add(runtime, HANDLE_STREAM, stream, destroy_stream);
}

CudaStream *find_stream(Runtime *runtime, Handle handle) {
    uint64_t number = address_of(handle);
    if (number > PER_THREAD_STREAM)
        return handle_find(runtime, HANDLE_STREAM, handle);
    HostThread *thread = this_thread();
    bool own = number == PER_THREAD_STREAM || (!number && thread->defaults_to_own_stream);
    Handle *implied = own ? &thread->own_stream : &runtime->default_stream;
    if (!handle_find(runtime, HANDLE_STREAM, *implied))
        *implied = add_stream(runtime, own ? STREAM_BLOCKING : STREAM_DEFAULT);
    return handle_find(runtime, HANDLE_STREAM, *implied);
}

static void capture(const Runtime *runtime, CudaStream *stream, const Work *work) {
    Graph *graph = handle_find(runtime, HANDLE_GRAPH, stream->capture);
    size_t node = graph_add(graph, work_copy(work), &stream->frontier);
    stream->frontier.count = 0;
    node_set_add(&stream->frontier, node);
}

CudaError submit(Runtime *runtime, Work *work, Handle handle) {
    CudaStream *stream = find_stream(runtime, handle);
    if (stream && stream->capture) {
        capture(runtime, stream, work);
    } else if (stream) {
        device_charge_host(&runtime->device);
        device_run(&runtime->device, work, &stream->stream);
    }
    work_free(work);
    return stream ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

CudaError wait_for_stream(Runtime *runtime, Handle handle) {
    CudaStream *stream = find_stream(runtime, handle);
    if (!stream)
        return cudaErrorInvalidResourceHandle;
    if (stream->capture) {
        stream->capture_failed = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    return wait_until(runtime, timeline_mark(&runtime->device.timeline, &stream->stream));
}

API(cudaStreamCreateWithFlags, Handle *stream, unsigned flags) {
    Runtime *runtime = enter();
    if (flags > FLAG_NON_BLOCKING)
        return leave(cudaErrorInvalidValue);
    return leave(ANSWER(stream, add_stream(runtime, flags ? STREAM_INDEPENDENT : STREAM_BLOCKING)));
}

API(cudaStreamCreate, Handle *stream) {
    return cudaStreamCreateWithFlags(stream, 0);
}

// There is one priority, 0, to which CUDA's rule clamps all others.
API(cudaStreamCreateWithPriority, Handle *stream, unsigned flags) {
    return cudaStreamCreateWithFlags(stream, flags);
}

API(cudaDeviceGetStreamPriorityRange, int *least, int *greatest) {
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return cudaSuccess;
}

API(cudaStreamDestroy, Handle stream) {
    bool known = handle_destroy(enter(), HANDLE_STREAM, stream);
    return leave(known ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaStreamSynchronize, _ptsz, (stream), Handle stream) {
    return leave(wait_for_stream(enter(), stream));
}

// The host's polling takes no simulated time, so only waiting can end it.
TWIN_API(cudaStreamQuery, _ptsz, (stream), Handle stream) {
    return cudaStreamSynchronize(stream);
}

TWIN_API(cudaStreamGetFlags, _ptsz, (handle, flags), Handle handle, unsigned *flags) {
    const CudaStream *stream = find_stream(enter(), handle);
    return leave(stream ? ANSWER(flags, stream->flags) : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaStreamGetId, _ptsz, (handle, id), Handle handle, uint64_t *id) {
    const CudaStream *stream = find_stream(enter(), handle);
    return leave(stream ? ANSWER(id, stream->stream.id) : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaStreamGetPriority, _ptsz, (handle, priority), Handle handle, int *priority) {
    return leave(find_stream(enter(), handle) ? ANSWER(priority, 0)
                                              : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaStreamGetDevice, _ptsz, (handle, device), Handle handle, int *device) {
    return leave(find_stream(enter(), handle) ? ANSWER(device, 0) : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaLaunchHostFunc, _ptsz, (stream, function, argument), Handle stream,
         void (*function)(void *), void *argument) {
    Runtime *runtime = enter();
    Work work = {.kind = WORK_HOST, .host = {function, argument}};
    return leave(function ? submit(runtime, &work, stream) : cudaErrorInvalidValue);
}

TWIN_API(cudaStreamAddCallback, _ptsz, (stream, callback, argument), Handle stream,
         void (*callback)(Handle, CudaError, void *), void *argument) {
    Runtime *runtime = enter();
    const CudaStream *known = find_stream(runtime, stream);
    if (!known || !callback)
        return leave(known ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    if (known->capture)
        return leave(cudaErrorStreamCaptureUnsupported);
    callback(stream, wait_until(runtime, 0), argument);
    return leave(cudaSuccess);
}
