#include "sim/api/cuda/streams.h"

// The handle below this one stands for the default stream.
enum { PER_THREAD_STREAM = 2, FLAG_NON_BLOCKING = 1 };

static void destroy_stream(void *object) {
    CudaStream *stream = object;
    system_remove_queue(stream->device->system, stream->queue);
    free(stream->frontier.items);
    free(stream);
}

static Handle add_stream(Runtime *runtime, QueueKind kind) {
    CudaStream *stream = NEW(CudaStream);
    stream->device = &runtime->device;
    stream->queue = system_add_queue(
        runtime->device.system,
        (QueueSpec){.stream = kind == QUEUE_DEFAULT ? 0 : ++runtime->streams_made, .kind = kind});
    stream->flags = kind == QUEUE_INDEPENDENT ? FLAG_NON_BLOCKING : 0;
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
        *implied = add_stream(runtime, own ? QUEUE_BLOCKING : QUEUE_DEFAULT);
    return handle_find(runtime, HANDLE_STREAM, *implied);
}

static void capture(const Runtime *runtime, CudaStream *stream, const Work *work) {
    Graph *graph = handle_find(runtime, HANDLE_GRAPH, stream->capture);
    size_t node = graph_add(graph, work_copy(work), &stream->frontier);
    stream->frontier.count = 0;
    node_set_add(&stream->frontier, node);
}

static Job *enqueue_graph(Runtime *runtime, const Graph *graph, Queue *queue, Command mark,
                          const Dependency *after, size_t count) {
    Device *device = &runtime->device;
    NodeSet order = {0};
    graph_order(graph, &order);
    Command first = mark;
    first.kind = COMMAND_GRAPH;
    Dependency *ends = NEW_ARRAY(Dependency, order.count + 1);
    ends[order.count].job = device_enqueue(device, queue, first, after, count);
    ARRAY_FOR_EACH(const size_t, position, &order) {
        const GraphNode *node = &graph->nodes.items[*position];
        ARRAY(Dependency) earlier = {0};
        ARRAY_PUSH(&earlier, ends[order.count]);
        ARRAY_FOR_EACH(const size_t, other, &node->after)
            ARRAY_PUSH(&earlier, ends[*other]);
        ends[*position].job =
            enqueue_work(runtime, &node->work, queue, earlier.items, earlier.count);
        free(earlier.items);
    }
    Job *last =
        (after ? device_enqueue : device_submit)(device, queue, mark, ends, order.count + 1);
    for (size_t i = 0; i <= order.count; i++)
        job_release(ends[i].job);
    free(ends);
    free(order.items);
    return last;
}

Job *enqueue_work(Runtime *runtime, const Work *work, Queue *queue, const Dependency *after,
                  size_t count) {
    Command command = work->kind == WORK_NOTHING || work->kind >= WORK_GRAPH
                          ? (Command){.kind = COMMAND_MARK}
                          : command_copy(&work->command);
    command.ordering = after ? ORDER_DETACHED : ORDER_IN_QUEUE;
    command.in_graph = after != NULL;
    const Graph *graph = handle_find(runtime, HANDLE_EXECUTABLE, work->handle);
    if (graph)
        return enqueue_graph(runtime, graph, queue, command, after, count);
    if (work->kind >= WORK_WAIT_FOR_EVENT)
        return enqueue_event(runtime, work, queue, command, after, count);
    return (after ? device_enqueue : device_submit)(&runtime->device, queue, command, after, count);
}

CudaError submit(Runtime *runtime, Work *work, Handle handle) {
    CudaStream *stream = find_stream(runtime, handle);
    if (stream && stream->capture) {
        capture(runtime, stream, work);
    } else if (stream) {
        job_release(enqueue_work(runtime, work, stream->queue, NULL, 0));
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
    device_wait_for_queue(&runtime->device, stream->queue);
    return learn_of_fault(runtime);
}

API(cudaStreamCreateWithFlags, Handle *stream, unsigned flags) {
    Runtime *runtime = enter();
    if (flags > FLAG_NON_BLOCKING)
        return leave(cudaErrorInvalidValue);
    return leave(ANSWER(stream, add_stream(runtime, flags ? QUEUE_INDEPENDENT : QUEUE_BLOCKING)));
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

TWIN_API(cudaStreamQuery, _ptsz, (handle), Handle handle) {
    Runtime *runtime = enter();
    const CudaStream *stream = find_stream(runtime, handle);
    if (!stream || stream->capture)
        return leave(wait_for_stream(runtime, handle));
    return leave(device_queue_is_idle(&runtime->device, stream->queue) ? learn_of_fault(runtime)
                                                                       : cudaErrorNotReady);
}

TWIN_API(cudaStreamGetFlags, _ptsz, (handle, flags), Handle handle, unsigned *flags) {
    const CudaStream *stream = find_stream(enter(), handle);
    return leave(stream ? ANSWER(flags, stream->flags) : cudaErrorInvalidResourceHandle);
}

TWIN_API(cudaStreamGetId, _ptsz, (handle, id), Handle handle, uint64_t *id) {
    const CudaStream *stream = find_stream(enter(), handle);
    return leave(stream ? ANSWER(id, queue_spec(stream->queue)->stream)
                        : cudaErrorInvalidResourceHandle);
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
    Work work = {.kind = WORK_HOST,
                 .command = device_host_call(&runtime->device, (HostCall){function, argument})};
    return leave(function ? submit(runtime, &work, stream) : cudaErrorInvalidValue);
}

typedef struct {
    void (*function)(Handle, CudaError, void *);
    Handle stream;
    void *argument;
} StreamCallback;

static void call_back(void *argument) {
    StreamCallback callback = *(StreamCallback *)argument;
    free(argument);
    callback.function(callback.stream, cudaSuccess, callback.argument);
}

TWIN_API(cudaStreamAddCallback, _ptsz, (stream, callback, argument), Handle stream,
         void (*callback)(Handle, CudaError, void *), void *argument) {
    Runtime *runtime = enter();
    const CudaStream *known = find_stream(runtime, stream);
    if (!known || !callback)
        return leave(known ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    if (known->capture)
        return leave(cudaErrorStreamCaptureUnsupported);
    StreamCallback *queued = NEW(StreamCallback);
    *queued = (StreamCallback){callback, stream, argument};
    return leave(cudaLaunchHostFunc(stream, call_back, queued));
}
