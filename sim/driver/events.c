// Events, which read simulated time and make one stream wait for another.
#include "sim/driver/streams.h"

static void destroy_event(Driver *driver, Object *object) {
    Event *event = (Event *)object;
    (void)driver;
    job_release(event->recorded.job);
    dependencies_free(&event->frontier);
}

const ObjectType event_type = {sizeof(Event), destroy_event};

Status event_create(Caller *caller, Handle *handle, unsigned flags) {
    enum { NO_TIMING = 2, ALL_FLAGS = 7 };
    Context *context = NULL;
    TRY(handle && flags <= ALL_FLAGS ? context_for_resources(caller, &context) : STATUS_BAD_VALUE);
    Event *event = object_create(caller->driver, &event_type, context);
    event->keeps_time = !(flags & NO_TIMING);
    *handle = event->object.handle;
    return STATUS_OK;
}

Operation event_operation(Caller *caller, NodeKind kind, Handle handle) {
    Event *event = event_find(caller, handle);
    return event ? mark_operation(kind, event) : failed_operation(STATUS_BAD_HANDLE);
}

void event_set(Event *event, Job *job, Relation relation) {
    job_retain(job);
    job_release(event->recorded.job);
    event->recorded = (Dependency){job, relation};
    event->capture = 0;
}

void event_capture(Event *event, const Stream *stream, uint8_t port) {
    event->capture = stream->capture->id;
    dependencies_clear(&event->frontier);
    for (size_t i = 0; i < stream->frontier.nodes.count; i++)
        dependencies_add(&event->frontier, stream->frontier.nodes.items[i],
                         port ? (Edge){.from_port = port, .type = port == PORT_TRIGGER}
                              : stream->frontier.edges.items[i]);
}

static Job *enqueue_mark(Driver *driver, Queue *queue, Ordering ordering, const Event *after) {
    return device_enqueue(&driver->device, queue,
                          (Command){.kind = COMMAND_MARK, .ordering = ordering},
                          after ? &after->recorded : NULL, after != NULL);
}

static Status stream_for_event(Caller *caller, const Event *event, Handle handle, unsigned external,
                               Stream **stream) {
    if (external > 1)
        return STATUS_BAD_VALUE;
    return event ? stream_for_work(caller, handle, stream) : STATUS_BAD_HANDLE;
}

Status event_record(Caller *caller, Handle handle, Handle stream_handle, unsigned external) {
    Event *event = event_find(caller, handle);
    Stream *stream = NULL;
    TRY(stream_for_event(caller, event, stream_handle, external, &stream));
    if (stream->capture && external)
        return capture_add(caller->driver, stream, mark_operation(NODE_RECORD_EVENT, event));
    if (stream->capture) {
        event_capture(event, stream, PORT_END);
        return STATUS_OK;
    }
    object_retain(event);
    Job *job = stream_enqueue(caller->driver, stream, (Command){.kind = COMMAND_MARK});
    event_set(event, job, AFTER_END);
    job_release(job);
    object_release(caller->driver, event);
    return STATUS_OK;
}

Status event_wait(Caller *caller, Handle handle, Handle stream_handle, unsigned external) {
    Event *event = event_find(caller, handle);
    Stream *stream = NULL;
    TRY(stream_for_event(caller, event, stream_handle, external, &stream));
    if (stream->capture && external)
        return capture_add(caller->driver, stream, mark_operation(NODE_WAIT_FOR_EVENT, event));
    if (stream->capture || event->capture)
        return capture_join(caller->driver, stream, event);
    if (!event->recorded.job)
        return STATUS_OK;
    // Only a kernel can start at a trigger, so that wait is left to the next command.
    ARRAY_PUSH(&stream->triggers,
               (Dependency){job_retain(event->recorded.job), event->recorded.relation});
    if (event->recorded.relation == AFTER_END)
        job_release(stream_enqueue(caller->driver, stream, (Command){.kind = COMMAND_MARK}));
    return STATUS_OK;
}

// The legacy stream belongs to every context that has all the SMs.
static bool runs_in(const Stream *stream, const Context *context) {
    return stream->object.context ? stream->object.context == context : !sm_set_size(&context->sms);
}

Status event_join_context(Caller *caller, NodeKind kind, Handle handle, Handle context_handle) {
    Driver *driver = caller->driver;
    Event *event = event_find(caller, handle);
    Context *context = NULL;
    TRY(event ? context_find(caller, context_handle, &context) : STATUS_BAD_HANDLE);
    TRY(capture_check_context(driver, context));
    if (kind == NODE_WAIT_FOR_EVENT && (event->capture || !event->recorded.job))
        return ok_if(!event->capture, STATUS_CAPTURE_FORBIDS);
    ARRAY(Dependency) marks = {0};
    ARRAY_FOR_EACH(const ObjectSlot, slot, &driver->objects.slots) {
        const Stream *stream = (const Stream *)slot->object;
        if (!stream || stream->object.type != &stream_type || !runs_in(stream, context))
            continue;
        Job *mark = kind == NODE_RECORD_EVENT
                        ? enqueue_mark(driver, stream->queue, ORDER_AFTER_QUEUE, NULL)
                        : enqueue_mark(driver, stream->queue, ORDER_IN_QUEUE, event);
        ARRAY_PUSH(&marks, (Dependency){mark, AFTER_END});
    }
    if (kind == NODE_RECORD_EVENT) {
        Job *all = device_enqueue(&driver->device, driver->device.host_queue,
                                  (Command){.kind = COMMAND_MARK, .ordering = ORDER_DETACHED},
                                  marks.items, marks.count);
        event_set(event, all, AFTER_END);
        job_release(all);
    }
    ARRAY_FOR_EACH(const Dependency, mark, &marks)
        job_release(mark->job);
    free(marks.items);
    return STATUS_OK;
}

// The job may be NULL. The caller must release it.
static Status job_to_watch(Caller *caller, Handle handle, Job **job) {
    const Event *event = event_find(caller, handle);
    if (!event)
        return STATUS_BAD_HANDLE;
    if (event->capture)
        return capture_invalidate(capture_with_id(caller->driver, event->capture),
                                  STATUS_CAPTURED_EVENT);
    TRY(capture_check_unsafe(caller));
    *job = event->recorded.job ? job_retain(event->recorded.job) : NULL;
    return STATUS_OK;
}

Status event_synchronize(Caller *caller, Handle handle) {
    Job *job = NULL;
    TRY(job_to_watch(caller, handle, &job));
    if (!job)
        return STATUS_OK;
    device_wait(&caller->driver->device, job);
    job_release(job);
    return learn_of_fault(caller->driver);
}

Status event_query(Caller *caller, Handle handle) {
    Job *job = NULL;
    TRY(job_to_watch(caller, handle, &job));
    if (!job)
        return STATUS_OK;
    bool has_ended = device_job_has_ended(&caller->driver->device, job);
    job_release(job);
    return has_ended ? learn_of_fault(caller->driver) : STATUS_NOT_READY;
}

Status event_elapsed(Caller *caller, float *milliseconds, Handle start, Handle end) {
    const Event *events[] = {event_find(caller, start), event_find(caller, end)};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (events[i] && events[i]->capture)
            return STATUS_CAPTURED_EVENT;
        if (!events[i] || !events[i]->keeps_time || !events[i]->recorded.job)
            return STATUS_BAD_HANDLE;
    }
    Job *first = events[0]->recorded.job;
    Job *last = events[1]->recorded.job;
    if (!device_job_has_ended(&caller->driver->device, last) ||
        !device_job_has_ended(&caller->driver->device, first))
        return STATUS_NOT_READY;
    return ANSWER(milliseconds, (float)(((double)job_end(last) - (double)job_end(first)) / 1e9));
}
