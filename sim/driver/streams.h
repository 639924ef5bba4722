// Streams, which run operations or capture them into a graph; and the events between streams.
#pragma once

#include "sim/driver/contexts.h"
#include "sim/driver/graphs.h"

// A queue of the system's. While `capture` is set, what it is given becomes nodes instead.
struct Stream {
    Object object;
    Queue *queue;
    int priority; // as the program counts: lower goes first
    Hints hints;
    AccessWindow window;
    ARRAY(Dependency) triggers; // of programmatic events, which its next command waits for
    ARRAY(uint64_t) freed;      // addresses freed in its order, which its next allocation may take

    Capture *capture;
    Dependencies frontier; // what its next node will follow
};

// A sequence of calls that is being recorded. It begins and ends in one stream, and others join it
// by waiting for its events.
struct Capture {
    uint64_t id;
    Graph *graph; // a reference
    bool owns_graph, is_invalidated;
    CaptureMode mode;
    const Caller *thread;
    ARRAY(Stream *) streams; // the first is where it began
};

// The place in a stream at which it was last recorded: a job, or the frontier of a capture.
typedef struct {
    Object object;
    bool keeps_time;
    Dependency recorded; // the job is NULL if there is none
    uint64_t capture;    // its id, or 0
    Dependencies frontier;
} Event;

extern const ObjectType stream_type, event_type;

// streams.c

static inline int least_priority(const Config *config) {
    return is_amd(config) ? 1 : 0;
}

static inline int greatest_priority(const Config *config) {
    return is_amd(config) ? -1 : -5;
}

// A stream's priority as a command's, clamped to the range.
unsigned command_priority(const Config *config, int priority);

static inline int program_priority(const Config *config, unsigned priority) {
    return least_priority(config) - (int)priority;
}

// Makes a default stream when it is first used.
Status stream_find(Caller *caller, Handle handle, Stream **stream);
// The same for a stream that is to be given work, which the rules of capture may forbid.
Status stream_for_work(Caller *caller, Handle handle, Stream **stream);

// A null `context` is the current one, and null `sms` are the context's.
Status stream_create(Caller *caller, Handle *handle, unsigned flags, int priority, Handle context,
                     const SmSet *sms);
Status stream_destroy(Caller *caller, Handle handle);

Status stream_submit(Caller *caller, Handle handle, Operation operation);
// Queues a command, and takes it over. The caller must release the job. The host may have waited,
// so the stream may be gone.
Job *stream_enqueue(Driver *driver, Stream *stream, Command command);
// Makes the stream wait now for the programmatic events that its next command would wait for.
void stream_flush_triggers(Driver *driver, Stream *stream);

Status stream_synchronize(Caller *caller, Handle handle);
Status stream_query(Caller *caller, Handle handle);

// events.c

static inline Event *event_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &event_type, handle);
}

Status event_create(Caller *caller, Handle *handle, unsigned flags);
// `kind` says whether it records the event or waits for it.
Operation event_operation(Caller *caller, NodeKind kind, Handle handle);
void event_set(Event *event, Job *job, Relation relation);
// `port` is that of the edges that will lead from the stream's frontier.
void event_capture(Event *event, const Stream *stream, uint8_t port);

// In a capture, an `external` record or wait becomes a node.
Status event_record(Caller *caller, Handle handle, Handle stream_handle, unsigned external);
Status event_wait(Caller *caller, Handle handle, Handle stream_handle, unsigned external);
// Records the event after all of a context's work, or makes all its later work wait.
Status event_join_context(Caller *caller, NodeKind kind, Handle handle, Handle context_handle);

Status event_synchronize(Caller *caller, Handle handle);
Status event_query(Caller *caller, Handle handle);
Status event_elapsed(Caller *caller, float *milliseconds, Handle start, Handle end);

// capture.c

// With a null graph, the capture makes one.
Status capture_begin(Caller *caller, Handle handle, CaptureMode mode, Handle graph_handle,
                     NodeList after);
Status capture_end(Caller *caller, Handle handle, Handle *graph);
// For a stream that is destroyed.
void capture_leave(Driver *driver, Stream *stream);
Status capture_add(Driver *driver, Stream *stream, Operation operation);
Status capture_join(Driver *driver, Stream *stream, const Event *event);
Status capture_set_frontier(Caller *caller, Handle handle, NodeList nodes, bool replaces);
Status capture_exchange_mode(Caller *caller, CaptureMode *mode);
// NULL if it has ended.
Capture *capture_with_id(const Driver *driver, uint64_t id);
bool is_being_captured(const Driver *driver, const Graph *graph);

// Returns `status`.
Status capture_invalidate(Capture *capture, Status status);

// Each of these fails, and invalidates the captures concerned, if a capture forbids: using the
// legacy stream; waiting for all of a context; or a call that a replay would not repeat, such as an
// allocation or a wait. The first only looks, unless it `invalidates`.
Status capture_check_legacy(Driver *driver, const Stream *stream, bool invalidates);
Status capture_check_context(Driver *driver, const Context *context);
Status capture_check_unsafe(Caller *caller);
