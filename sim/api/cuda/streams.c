#include "sim/api/cuda/streams.h"

#include <string.h>

Status check_stream(Caller *caller, Handle handle) {
    return stream_find(caller, handle, &(Stream *){0});
}

Status get_stream_setting(Caller *caller, Handle handle, StreamSetting setting, int *value) {
    Stream *stream = NULL;
    TRY(stream_find(caller, handle, &stream));
    const int values[] = {[STREAM_FLAGS] = queue_spec(stream->queue)->kind == QUEUE_INDEPENDENT,
                          [STREAM_PRIORITY] = stream->priority,
                          [STREAM_DEVICE] = 0};
    return ANSWER(value, values[setting]);
}

Status get_stream_id(Caller *caller, Handle handle, uint64_t *id) {
    Stream *stream = NULL;
    TRY(stream_find(caller, handle, &stream));
    return ANSWER(id, queue_spec(stream->queue)->stream);
}

Status get_stream_context(Caller *caller, Handle handle, Handle *context, Handle *green) {
    Stream *stream = NULL;
    TRY(context || green ? stream_find(caller, handle, &stream) : STATUS_BAD_VALUE);
    Context *owner = stream->object.context;
    if (!owner)
        TRY(context_find(caller, NULL, &owner));
    OFFER(green, owner->is_green ? owner->object.handle : NULL);
    OFFER(context, (green && owner->is_green ? caller->driver->primary : owner)->object.handle);
    return STATUS_OK;
}

Status get_priority_range(const Caller *caller, int *least, int *greatest) {
    OFFER(least, least_priority(gpu_of(caller)));
    OFFER(greatest, greatest_priority(gpu_of(caller)));
    return STATUS_OK;
}

static bool is_stream_hint(int id) {
    return id == ATTRIBUTE_ACCESS_POLICY || id == ATTRIBUTE_SYNC_POLICY ||
           id == ATTRIBUTE_DOMAIN_MAP || id == ATTRIBUTE_DOMAIN || id == ATTRIBUTE_NVLINK;
}

Status get_stream_attribute(Caller *caller, Handle handle, int id, void *value) {
    Stream *stream = NULL;
    TRY(value ? stream_find(caller, handle, &stream) : STATUS_BAD_VALUE);
    if (id == ATTRIBUTE_PRIORITY)
        return ANSWER((int *)value, stream->priority);
    TRY(ok_if(is_stream_hint(id), STATUS_BAD_VALUE));
    memcpy(value, hint_named(&stream->hints, id)->value, attribute_bytes(id));
    return STATUS_OK;
}

Status set_stream_attribute(Caller *caller, Handle handle, int id, const void *value) {
    const Config *config = gpu_of(caller);
    Stream *stream = NULL;
    TRY(value ? stream_find(caller, handle, &stream) : STATUS_BAD_VALUE);
    if (id == ATTRIBUTE_ACCESS_POLICY)
        TRY(read_access_window(value, &stream->window));
    if (id == ATTRIBUTE_PRIORITY)
        stream->priority = program_priority(config, command_priority(config, *(const int *)value));
    else if (is_stream_hint(id))
        memcpy(hint_named(&stream->hints, id)->value, value, attribute_bytes(id));
    else
        return STATUS_BAD_VALUE;
    return STATUS_OK;
}

Status copy_stream_attributes(Caller *caller, Handle to_handle, Handle from_handle) {
    Stream *to = NULL;
    Stream *from = NULL;
    TRY(stream_find(caller, to_handle, &to));
    TRY(stream_find(caller, from_handle, &from));
    to->priority = from->priority;
    hints_assign(&to->hints, &from->hints);
    to->window = from->window;
    return STATUS_OK;
}

typedef struct {
    StreamCallback function;
    Handle stream;
    void *argument;
} QueuedCallback;

static void call_back(void *argument) {
    QueuedCallback callback = *(QueuedCallback *)argument;
    free(argument);
    callback.function(callback.stream, 0, callback.argument);
}

Status add_callback(Caller *caller, Handle handle, StreamCallback function, void *argument) {
    Stream *stream = NULL;
    TRY(function ? stream_for_work(caller, handle, &stream) : STATUS_BAD_VALUE);
    if (stream->capture)
        return capture_invalidate(stream->capture, STATUS_CAPTURE_FORBIDS);
    QueuedCallback *queued = NEW(QueuedCallback);
    *queued = (QueuedCallback){function, handle, argument};
    return stream_submit(caller, handle, host_operation(caller, &(HostCall){call_back, queued}));
}

Status submit_word(Caller *caller, Handle stream, int kind, uint64_t address, uint64_t value,
                   unsigned flags, uint64_t mask) {
    MemoryOperation step = {(unsigned)kind, address, value, flags, {0}};
    return stream_submit(caller, stream, word_operation(caller, step, mask));
}

Status describe_capture(Caller *caller, Handle handle, CaptureAnswers answers) {
    enum { NOT_CAPTURING, CAPTURING, INVALIDATED };
    Stream *stream = NULL;
    TRY(stream_find(caller, handle, &stream));
    TRY(capture_check_legacy(caller->driver, stream, false));
    const Capture *capture = stream->capture;
    TRY(ANSWER(answers.state, !capture                  ? NOT_CAPTURING
                              : capture->is_invalidated ? INVALIDATED
                                                        : CAPTURING));
    NodeList frontier = list_of(&stream->frontier);
    OFFER(answers.id, capture ? capture->id : 0);
    OFFER(answers.graph, capture ? capture->graph->object.handle : NULL);
    OFFER(answers.nodes, frontier.nodes);
    OFFER(answers.edges, frontier.edges);
    OFFER(answers.count, frontier.count);
    for (size_t i = 0; answers.nodes && !answers.edges && i < frontier.count; i++)
        TRY(ok_if(is_plain(frontier.edges[i]), STATUS_LOSSY_QUERY));
    return STATUS_OK;
}
