#include "sim/driver/streams.h"

// Handles up to this one stand for default streams.
enum { PER_THREAD_STREAM = 2 };

static void forget_triggers(Stream *stream) {
    ARRAY_FOR_EACH(const Dependency, trigger, &stream->triggers)
        job_release(trigger->job);
    stream->triggers.count = 0;
}

static void destroy_stream(Driver *driver, Object *object) {
    Stream *stream = (Stream *)object;
    capture_leave(driver, stream);
    system_remove_queue(driver->device.system, stream->queue);
    forget_triggers(stream);
    free(stream->triggers.items);
    free(stream->freed.items);
    free(stream->hints.items);
    dependencies_free(&stream->frontier);
}

const ObjectType stream_type = {sizeof(Stream), destroy_stream};

static Stream *add_stream(Driver *driver, Context *context, QueueKind kind, const SmSet *sms) {
    Stream *stream = object_create(driver, &stream_type, context);
    uint64_t number = kind == QUEUE_DEFAULT ? 0 : ++driver->streams_made;
    stream->queue = system_add_queue(driver->device.system, (QueueSpec){number, kind, *sms});
    return stream;
}

static Stream *own_stream(Caller *caller, Context *context) {
    size_t kept = 0;
    Stream *found = NULL;
    ARRAY_FOR_EACH(const Handle, handle, &caller->own_streams) {
        Stream *stream = object_find(caller->driver, &stream_type, *handle);
        if (stream)
            caller->own_streams.items[kept++] = *handle;
        if (stream && stream->object.context == context)
            found = stream;
    }
    caller->own_streams.count = kept;
    if (!found) {
        found = add_stream(caller->driver, context, QUEUE_BLOCKING, &context->sms);
        ARRAY_PUSH(&caller->own_streams, found->object.handle);
    }
    return found;
}

static Stream *legacy_stream(Driver *driver, Context *context) {
    bool is_shared = !sm_set_size(&context->sms);
    Handle *handle = is_shared ? &driver->legacy_stream : &context->default_stream;
    Stream *stream = object_find(driver, &stream_type, *handle);
    if (!stream)
        stream = add_stream(driver, is_shared ? NULL : context,
                            is_shared ? QUEUE_DEFAULT : QUEUE_BLOCKING, &context->sms);
    *handle = stream->object.handle;
    return stream;
}

Status stream_find(Caller *caller, Handle handle, Stream **stream) {
    uint64_t number = address_of(handle);
    if (number > PER_THREAD_STREAM) {
        context_imply(caller);
        *stream = object_find(caller->driver, &stream_type, handle);
        return *stream ? STATUS_OK : STATUS_BAD_HANDLE;
    }
    Context *context = NULL;
    TRY(context_find(caller, NULL, &context));
    bool is_own = number == PER_THREAD_STREAM || (!number && caller->implies_own_stream);
    *stream = is_own ? own_stream(caller, context) : legacy_stream(caller->driver, context);
    return STATUS_OK;
}

Status stream_for_work(Caller *caller, Handle handle, Stream **stream) {
    TRY(stream_find(caller, handle, stream));
    if ((*stream)->capture && (*stream)->capture->is_invalidated)
        return STATUS_CAPTURE_INVALIDATED;
    return capture_check_legacy(caller->driver, *stream, true);
}

unsigned command_priority(const Config *config, int priority) {
    int least = least_priority(config);
    int greatest = greatest_priority(config);
    return (unsigned)(least - (priority > least      ? least
                               : priority < greatest ? greatest
                                                     : priority));
}

Status stream_create(Caller *caller, Handle *handle, unsigned flags, int priority, Handle context,
                     const SmSet *sms) {
    enum { NON_BLOCKING = 1, STREAMS_BETWEEN_CATCHING_UP = 256 };
    const Config *config = gpu_of(caller);
    Context *owner = NULL;
    TRY(handle && flags <= NON_BLOCKING ? context_find(caller, context, &owner) : STATUS_BAD_VALUE);
    Stream *stream = add_stream(caller->driver, owner, flags ? QUEUE_INDEPENDENT : QUEUE_BLOCKING,
                                sms ? sms : &owner->sms);
    stream->priority = program_priority(config, command_priority(config, priority));
    *handle = stream->object.handle;
    // Short-lived streams never fill their queues, so nothing else would run their work.
    if (caller->driver->streams_made % STREAMS_BETWEEN_CATCHING_UP == 0)
        device_catch_up(&caller->driver->device);
    return STATUS_OK;
}

Status stream_destroy(Caller *caller, Handle handle) {
    Driver *driver = caller->driver;
    return ok_if(object_close(driver, object_find(driver, &stream_type, handle)),
                 STATUS_BAD_HANDLE);
}

Job *stream_enqueue(Driver *driver, Stream *stream, Command command) {
    Dependency *triggers = stream->triggers.items;
    size_t count = stream->triggers.count;
    stream->triggers.items = NULL;
    stream->triggers.count = stream->triggers.capacity = 0;
    Job *job = device_submit(&driver->device, stream->queue, command, triggers, count);
    for (size_t i = 0; i < count; i++)
        job_release(triggers[i].job);
    free(triggers);
    return job;
}

void stream_flush_triggers(Driver *driver, Stream *stream) {
    if (stream->triggers.count)
        job_release(device_enqueue(&driver->device, stream->queue, (Command){.kind = COMMAND_MARK},
                                   stream->triggers.items, stream->triggers.count));
    forget_triggers(stream);
}

Status stream_submit(Caller *caller, Handle handle, Operation operation) {
    Driver *driver = caller->driver;
    Stream *stream = NULL;
    Status status = operation.status ? operation.status : stream_for_work(caller, handle, &stream);
    if (status)
        return operation_drop(driver, &operation, status);
    if (stream->capture)
        return capture_add(driver, stream, operation);
    if (operation.kind != NODE_EMPTY)
        job_release(stream_enqueue(driver, stream, operation.command));
    operation.command = (Command){0};
    return operation_drop(driver, &operation, STATUS_OK);
}

static Status stream_to_watch(Caller *caller, Handle handle, Stream **stream) {
    TRY(stream_for_work(caller, handle, stream));
    if ((*stream)->capture)
        return capture_invalidate((*stream)->capture, STATUS_CAPTURE_FORBIDS);
    stream_flush_triggers(caller->driver, *stream);
    return capture_check_unsafe(caller);
}

Status stream_synchronize(Caller *caller, Handle handle) {
    Stream *stream = NULL;
    TRY(stream_to_watch(caller, handle, &stream));
    device_wait_for_queue(&caller->driver->device, stream->queue);
    return learn_of_fault(caller->driver);
}

Status stream_query(Caller *caller, Handle handle) {
    Stream *stream = NULL;
    TRY(stream_to_watch(caller, handle, &stream));
    return device_queue_is_idle(&caller->driver->device, stream->queue)
               ? learn_of_fault(caller->driver)
               : STATUS_NOT_READY;
}
