// Recording streams into a graph, and the rules for what may be done meanwhile.
#include "sim/driver/streams.h"

Status capture_invalidate(Capture *capture, Status status) {
    if (capture)
        capture->is_invalidated = true;
    return status;
}

Capture *capture_with_id(const Driver *driver, uint64_t id) {
    ARRAY_FOR_EACH(Capture *const, capture, &driver->captures) {
        if ((*capture)->id == id)
            return *capture;
    }
    return NULL;
}

bool is_being_captured(const Driver *driver, const Graph *graph) {
    ARRAY_FOR_EACH(Capture *const, capture, &driver->captures) {
        if ((*capture)->graph == graph)
            return true;
    }
    return false;
}

Status capture_check_legacy(Driver *driver, const Stream *stream, bool invalidates) {
    Status status = STATUS_OK;
    if (queue_spec(stream->queue)->kind != QUEUE_DEFAULT)
        return status;
    ARRAY_FOR_EACH(Capture *const, capture, &driver->captures) {
        ARRAY_FOR_EACH(Stream *const, member, &(*capture)->streams) {
            if (queue_spec((*member)->queue)->kind == QUEUE_BLOCKING)
                status = capture_invalidate(invalidates ? *capture : NULL, STATUS_CAPTURE_IMPLICIT);
        }
    }
    return status;
}

Status capture_check_context(Driver *driver, const Context *context) {
    Status status = STATUS_OK;
    ARRAY_FOR_EACH(Capture *const, capture, &driver->captures) {
        ARRAY_FOR_EACH(Stream *const, member, &(*capture)->streams) {
            if ((*member)->object.context == context)
                status = capture_invalidate(*capture, STATUS_CAPTURE_FORBIDS);
        }
    }
    return status;
}

Status capture_check_unsafe(Caller *caller) {
    Status status = STATUS_OK;
    CaptureMode own = caller->capture_mode;
    ARRAY_FOR_EACH(Capture *const, capture, &caller->driver->captures) {
        CaptureMode mode = (*capture)->mode;
        if ((*capture)->thread == caller ? own != CAPTURE_RELAXED && mode != CAPTURE_RELAXED
                                         : own == CAPTURE_GLOBAL && mode == CAPTURE_GLOBAL)
            status = capture_invalidate(*capture, STATUS_CAPTURE_FORBIDS);
    }
    return status;
}

Status capture_exchange_mode(Caller *caller, CaptureMode *mode) {
    if (!mode || *mode > CAPTURE_RELAXED)
        return STATUS_BAD_VALUE;
    CaptureMode previous = caller->capture_mode;
    caller->capture_mode = *mode;
    *mode = previous;
    return STATUS_OK;
}

static void enlist(Capture *capture, Stream *stream) {
    stream->capture = capture;
    ARRAY_PUSH(&capture->streams, stream);
}

Status capture_begin(Caller *caller, Handle handle, CaptureMode mode, Handle graph_handle,
                     NodeList after) {
    Driver *driver = caller->driver;
    Stream *stream = NULL;
    TRY(stream_find(caller, handle, &stream));
    if (queue_spec(stream->queue)->kind == QUEUE_DEFAULT)
        return STATUS_CAPTURE_FORBIDS;
    if (stream->capture)
        return STATUS_BAD_STATE;
    Graph *graph = graph_find(caller, graph_handle);
    if (mode > CAPTURE_RELAXED || (graph_handle && !graph))
        return STATUS_BAD_VALUE;
    TRY(check_node_list(driver, graph, after));
    Capture *capture = NEW(Capture);
    *capture = (Capture){.id = ++driver->last_id,
                         .graph = object_retain(graph ? graph : graph_create(driver)),
                         .owns_graph = !graph,
                         .mode = mode,
                         .thread = caller};
    ARRAY_PUSH(&driver->captures, capture);
    enlist(capture, stream);
    dependencies_merge(&stream->frontier, after);
    return STATUS_OK;
}

// Whether every stream's last nodes lead to those of the stream that began the capture.
static bool is_joined(const Driver *driver, const Capture *capture) {
    bool *leads = NEW_ARRAY(bool, capture->graph->nodes.count + 1);
    mark_ancestors(driver, &capture->streams.items[0]->frontier, leads);
    bool joined = true;
    ARRAY_FOR_EACH(Stream *const, stream, &capture->streams) {
        ARRAY_FOR_EACH(const Handle, handle, &(*stream)->frontier.nodes) {
            const Node *node = object_find(driver, &node_type, *handle);
            joined &= !node || leads[node->position];
        }
    }
    free(leads);
    return joined;
}

static void finish(Driver *driver, Capture *capture, bool keeps_graph) {
    ARRAY_FOR_EACH(Stream *const, stream, &capture->streams) {
        (*stream)->capture = NULL;
        dependencies_clear(&(*stream)->frontier);
    }
    Capture **place = driver->captures.items;
    while (*place != capture)
        place++;
    *place = driver->captures.items[--driver->captures.count];
    if (capture->owns_graph && !keeps_graph)
        object_close(driver, capture->graph);
    object_release(driver, capture->graph);
    free(capture->streams.items);
    free(capture);
}

Status capture_end(Caller *caller, Handle handle, Handle *graph) {
    Stream *stream = NULL;
    TRY(stream_find(caller, handle, &stream));
    Capture *capture = stream->capture;
    if (!capture)
        return STATUS_BAD_STATE;
    if (capture->streams.items[0] != stream)
        return capture_invalidate(capture, STATUS_CAPTURE_UNMATCHED);
    Status status = capture->mode != CAPTURE_RELAXED && capture->thread != caller
                        ? STATUS_CAPTURE_WRONG_THREAD
                    : capture->is_invalidated
                        ? STATUS_CAPTURE_INVALIDATED
                        : ok_if(is_joined(caller->driver, capture), STATUS_CAPTURE_UNJOINED);
    OFFER(graph, status ? NULL : capture->graph->object.handle);
    finish(caller->driver, capture, !status && graph);
    return status;
}

void capture_leave(Driver *driver, Stream *stream) {
    Capture *capture = stream->capture;
    if (!capture)
        return;
    Stream **place = capture->streams.items;
    if (*place == stream) {
        finish(driver, capture, false);
        return;
    }
    while (*place != stream)
        place++;
    *place = capture->streams.items[--capture->streams.count];
}

Status capture_add(Driver *driver, Stream *stream, Operation operation) {
    Dependencies *frontier = &stream->frontier;
    Graph *graph = stream->capture->graph;
    if (check_node_list(driver, graph, list_of(frontier)))
        return operation_drop(driver, &operation,
                              capture_invalidate(stream->capture, STATUS_CAPTURE_INVALIDATED));
    for (size_t i = 0; i < frontier->nodes.count; i++) {
        const Node *earlier = object_find(driver, &node_type, frontier->nodes.items[i]);
        if (operation.kind != NODE_KERNEL)
            frontier->edges.items[i] = (Edge){0};
        else if (operation.command.programmatic && earlier->operation.kind == NODE_KERNEL)
            frontier->edges.items[i] = (Edge){.from_port = PORT_TRIGGER, .type = EDGE_PROGRAMMATIC};
    }
    const Node *node = graph_append(driver, graph, operation, list_of(frontier));
    dependencies_clear(frontier);
    dependencies_add(frontier, node->object.handle, (Edge){0});
    return STATUS_OK;
}

// Waiting for a captured event draws the stream into the same capture.
Status capture_join(Driver *driver, Stream *stream, const Event *event) {
    if (!event->capture)
        return event->recorded.job ? capture_invalidate(stream->capture, STATUS_CAPTURE_ISOLATION)
                                   : STATUS_OK;
    Capture *capture = capture_with_id(driver, event->capture);
    if (!capture)
        return STATUS_BAD_VALUE;
    if (stream->capture && stream->capture != capture)
        return capture_invalidate(capture,
                                  capture_invalidate(stream->capture, STATUS_CAPTURE_MERGE));
    if (queue_spec(stream->queue)->kind == QUEUE_DEFAULT)
        return capture_invalidate(capture, STATUS_CAPTURE_IMPLICIT);
    if (!stream->capture)
        enlist(capture, stream);
    dependencies_merge(&stream->frontier, list_of(&event->frontier));
    return STATUS_OK;
}

Status capture_set_frontier(Caller *caller, Handle handle, NodeList nodes, bool replaces) {
    Stream *stream = NULL;
    TRY(stream_for_work(caller, handle, &stream));
    if (!stream->capture)
        return STATUS_BAD_STATE;
    TRY(check_node_list(caller->driver, stream->capture->graph, nodes));
    // The list may be the frontier itself, as a query gave it.
    Dependencies frontier = {0};
    if (!replaces)
        dependencies_merge(&frontier, list_of(&stream->frontier));
    dependencies_merge(&frontier, nodes);
    dependencies_free(&stream->frontier);
    stream->frontier = frontier;
    return STATUS_OK;
}
