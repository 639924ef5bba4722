// Turning an executable graph into commands.
#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

// What all the commands of one launch, or of one run of a conditional node's body, have in common.
typedef struct {
    Driver *driver;
    Queue *queue;
    unsigned priority;
    bool uses_node_priority;
    Job *parent; // the conditional node, or NULL
} GraphRun;

typedef ARRAY(Dependency) Waits;

// Empties `waits`.
static Job *enqueue(const GraphRun *run, Command command, Waits *waits) {
    command.ordering = ORDER_DETACHED;
    command.in_graph = true;
    if (run->parent)
        ARRAY_PUSH(waits, (Dependency){run->parent, CHILD_OF});
    Job *job =
        device_enqueue(&run->driver->device, run->queue, command, waits->items, waits->count);
    waits->count = 0;
    return job;
}

static Job *enqueue_body(const GraphRun *run, const Graph *graph, Waits *waits);

static uint32_t *word_of(const Driver *driver, const Condition *condition) {
    return device_bytes_at(driver->device.memory, condition->address);
}

typedef struct {
    GraphRun run;
    const Operation *operation;
    Job *last_run; // of a loop's body
} Branch;

static CallOutcome take_branch(void *data, Job *job) {
    Branch *branch = data;
    const Operation *operation = branch->operation;
    uint32_t value = *word_of(branch->run.driver, (const Condition *)operation->uses);
    uint32_t chosen = operation->condition == CONDITION_SWITCH ? value : !value;
    Job *previous = branch->last_run;
    branch->last_run = NULL;
    branch->run.parent = job;
    if (chosen < operation->bodies.count) {
        // A replay has no function to call, so it needs this edge to keep the runs in order.
        Waits waits = {0};
        if (previous)
            ARRAY_PUSH(&waits, (Dependency){previous, AFTER_END});
        branch->last_run = enqueue_body(&branch->run, operation->bodies.items[chosen], &waits);
        free(waits.items);
    }
    job_release(previous);
    if (branch->last_run && operation->condition == CONDITION_WHILE)
        return CALL_AGAIN;
    job_release(branch->last_run);
    return CALL_DONE;
}

static Command command_of(const GraphRun *run, const Node *node) {
    const Operation *operation = &node->operation;
    if (node->is_disabled)
        return (Command){.kind = COMMAND_MARK};
    if (operation->kind == NODE_CONDITIONAL)
        return call_command("a conditional node", take_branch, &(Branch){*run, operation, NULL},
                            sizeof(Branch));
    Command command = command_copy(&operation->command);
    if (operation->kind == NODE_KERNEL && !(run->uses_node_priority && operation->names_priority))
        command.priority = run->priority;
    return command;
}

static Job *enqueue_node(const GraphRun *run, const Node *node, Waits *waits) {
    const Operation *operation = &node->operation;
    Event *event = (Event *)operation->uses;
    if (operation->kind == NODE_CHILD)
        return enqueue_body(run, operation->bodies.items[0], waits);
    if (operation->kind == NODE_WAIT_FOR_EVENT && event->recorded.job)
        ARRAY_PUSH(waits, event->recorded);
    if (operation->kind == NODE_ALLOCATE || operation->kind == NODE_FREE)
        graph_block_set_live(run->driver, (Block *)operation->uses,
                             operation->kind == NODE_ALLOCATE);
    Job *job = enqueue(run, command_of(run, node), waits);
    if (operation->kind == NODE_RECORD_EVENT)
        event_set(event, job, AFTER_END);
    return job;
}

// The word is set when the launch begins, which is after an earlier launch has finished with it.
static Job *enqueue_defaults(const GraphRun *run, const Graph *graph, Job *start, Waits *waits) {
    Job *last = job_retain(start);
    ARRAY_FOR_EACH(Object *const, held, &graph->held) {
        const Condition *condition = (const Condition *)*held;
        if ((*held)->type != &condition_type || !condition->has_default)
            continue;
        MemoryOperation write = {.kind = MEMORY_WRITE_32,
                                 .address = condition->address,
                                 .value = condition->default_value};
        ARRAY_PUSH(waits, (Dependency){last, AFTER_END});
        Job *next = enqueue(run, memory_operations_command(run->driver, &write, 1), waits);
        job_release(last);
        last = next;
    }
    return last;
}

// Leaves in `ends` a reference to every job that it has queued.
static void enqueue_nodes(const GraphRun *run, const Graph *graph, Job *start, Waits *ends) {
    Waits waits = {0};
    Job *ready = enqueue_defaults(run, graph, start, &waits);
    ARRAY_PUSH(ends, (Dependency){ready, AFTER_END});
    ARRAY_FOR_EACH(Node *const, each, &graph->order) {
        Node *node = *each;
        if (!node->after.nodes.count)
            ARRAY_PUSH(&waits, (Dependency){ready, AFTER_END});
        for (size_t i = 0; i < node->after.nodes.count; i++) {
            const Node *earlier = object_find(run->driver, &node_type, node->after.nodes.items[i]);
            bool is_early = node->after.edges.items[i].from_port != PORT_END;
            ARRAY_PUSH(&waits, (Dependency){earlier->job, is_early ? AFTER_TRIGGER : AFTER_END});
        }
        node->job = enqueue_node(run, node, &waits);
        ARRAY_PUSH(ends, (Dependency){node->job, AFTER_END});
    }
    free(waits.items);
}

static void release_all(Dependency *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        job_release(jobs[i].job);
    free(jobs);
}

static Job *enqueue_body(const GraphRun *run, const Graph *graph, Waits *waits) {
    Waits ends = {0};
    Job *start = enqueue(run, (Command){.kind = COMMAND_MARK}, waits);
    enqueue_nodes(run, graph, start, &ends);
    job_release(start);
    size_t count = ends.count;
    Job *end = enqueue(run, (Command){.kind = COMMAND_MARK}, &ends);
    release_all(ends.items, count);
    return end;
}

// A graph cannot allocate again what its last launch allocated and nothing has freed.
static bool has_live_allocation(const Graph *graph) {
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes) {
        const Operation *operation = &(*node)->operation;
        if ((operation->kind == NODE_ALLOCATE && operation->uses->is_open) ||
            (operation->kind == NODE_CHILD && has_live_allocation(operation->bodies.items[0])))
            return true;
    }
    return false;
}

Status graph_launch(Caller *caller, Handle handle, Handle stream_handle) {
    Driver *driver = caller->driver;
    Executable *executable = executable_find(caller, handle);
    Stream *stream = NULL;
    TRY(executable ? stream_for_work(caller, stream_handle, &stream) : STATUS_BAD_VALUE);
    const Graph *graph = executable->graph;
    if (stream->capture)
        return capture_add(driver, stream, child_operation(caller, graph->object.handle, false));
    if (!(executable->flags & GRAPH_FREES_ON_LAUNCH) && has_live_allocation(graph))
        return STATUS_BAD_VALUE;
    stream_flush_triggers(driver, stream);
    GraphRun run = {driver, stream->queue, command_priority(gpu_of(caller), stream->priority),
                    executable->flags & GRAPH_NODE_PRIORITY, NULL};
    // Launches of one executable never overlap, whatever their streams.
    Dependency previous = {executable->last_launch, AFTER_END};
    Job *start = device_enqueue(&driver->device, run.queue, (Command){.kind = COMMAND_GRAPH},
                                &previous, previous.job != NULL);
    Waits ends = {0};
    enqueue_nodes(&run, graph, start, &ends);
    job_release(start);
    job_release(previous.job);
    executable->last_launch = device_enqueue(
        &driver->device, run.queue, (Command){.kind = COMMAND_MARK}, ends.items, ends.count);
    release_all(ends.items, ends.count);
    device_after_submitting(&driver->device, run.queue);
    return STATUS_OK;
}
