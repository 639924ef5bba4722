// Beginning and ending the capture of streams into a graph.
#include "sim/api/cuda/graphs.h"
#include "sim/api/cuda/streams.h"

typedef enum { CAPTURE_NONE, CAPTURE_ACTIVE, CAPTURE_INVALIDATED } CaptureStatus;

static CudaStream *stream_capturing(const HandleEntry *entry, Handle graph) {
    CudaStream *stream = entry->kind == HANDLE_STREAM ? entry->object : NULL;
    return stream && stream->capture == graph ? stream : NULL;
}

bool is_being_captured(const Runtime *runtime, Handle graph) {
    ARRAY_FOR_EACH(const HandleEntry, entry, &runtime->handles) {
        if (stream_capturing(entry, graph))
            return true;
    }
    return false;
}

TWIN_API(cudaStreamBeginCapture, _ptsz, (handle), Handle handle) {
    Runtime *runtime = enter();
    CudaStream *stream = find_stream(runtime, handle);
    if (!stream)
        return leave(cudaErrorInvalidResourceHandle);
    if (queue_spec(stream->queue)->kind == QUEUE_DEFAULT)
        return leave(cudaErrorStreamCaptureUnsupported);
    if (stream->capture)
        return leave(cudaErrorIllegalState);
    stream->capture = add_graph_handle(runtime, HANDLE_GRAPH, NEW(Graph));
    stream->began_capture = true;
    return leave(cudaSuccess);
}

// Whether every node leads to one of `ends`. A captured node follows only older ones.
static bool all_lead_to(const Graph *graph, const NodeSet *ends) {
    bool *leads = NEW_ARRAY(bool, graph->nodes.count + 1);
    ARRAY_FOR_EACH(const size_t, end, ends)
        leads[*end] = true;
    size_t left = graph->nodes.count;
    for (; left && leads[left - 1]; left--) {
        ARRAY_FOR_EACH(const size_t, earlier, &graph->nodes.items[left - 1].after)
            leads[*earlier] = true;
    }
    free(leads);
    return !left;
}

static CudaError end_capture(Runtime *runtime, const CudaStream *origin, Handle *result) {
    Handle graph = origin->capture;
    CudaError status = all_lead_to(handle_find(runtime, HANDLE_GRAPH, graph), &origin->frontier)
                           ? cudaSuccess
                           : cudaErrorStreamCaptureUnjoined;
    ARRAY_FOR_EACH(const HandleEntry, entry, &runtime->handles) {
        CudaStream *stream = stream_capturing(entry, graph);
        if (!stream)
            continue;
        if (stream->capture_failed)
            status = cudaErrorStreamCaptureInvalidated;
        stream->capture = NULL;
        stream->frontier.count = 0;
        stream->began_capture = stream->capture_failed = false;
    }
    if (status)
        handle_destroy(runtime, HANDLE_GRAPH, graph);
    *result = status ? NULL : graph;
    return status;
}

TWIN_API(cudaStreamEndCapture, _ptsz, (handle, graph), Handle handle, Handle *graph) {
    Runtime *runtime = enter();
    const CudaStream *stream = find_stream(runtime, handle);
    if (!stream || !graph)
        return leave(stream ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    if (!stream->began_capture)
        return leave(stream->capture ? cudaErrorStreamCaptureUnmatched : cudaErrorIllegalState);
    return leave(end_capture(runtime, stream, graph));
}

TWIN_API(cudaStreamIsCapturing, _ptsz, (handle, status), Handle handle, CaptureStatus *status) {
    const CudaStream *stream = find_stream(enter(), handle);
    if (!stream)
        return leave(cudaErrorInvalidResourceHandle);
    return leave(ANSWER(status, stream->capture_failed ? CAPTURE_INVALIDATED
                                : stream->capture      ? CAPTURE_ACTIVE
                                                       : CAPTURE_NONE));
}

// The mode says which unrelated calls are refused during a capture. We refuse none.
API(cudaThreadExchangeStreamCaptureMode, int *mode) {
    if (!mode)
        return cudaErrorInvalidValue;
    int previous = this_thread()->capture_mode;
    this_thread()->capture_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}
