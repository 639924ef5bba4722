// A command on its way into a stream or a graph, with the objects that it needs.
#pragma once

#include "sim/driver/driver.h"

typedef struct Graph Graph;
typedef struct DeviceFunction DeviceFunction;

// With the numbers of CUDA's types of node.
typedef enum {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_CHILD,
    NODE_EMPTY,
    NODE_WAIT_FOR_EVENT,
    NODE_RECORD_EVENT,
    NODE_ALLOCATE = 10,
    NODE_FREE,
    NODE_MEMORY_OPERATIONS,
    NODE_CONDITIONAL,
} NodeKind;

// With CUDA's numbers.
typedef enum { CONDITION_IF, CONDITION_WHILE, CONDITION_SWITCH } ConditionKind;
typedef enum {
    COPY_HOST_TO_HOST,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_INFERRED,
    COPY_ON_DEVICE_BY_DMA = 1024, // only HIP has it
} Direction;

// An array, or else rows of memory; and a place in it.
typedef struct {
    Handle array;
    uint64_t address;
    size_t pitch, height;
    size_t x, y, z;
} CopyEnd;

// A copy as the program describes it.
typedef struct {
    CopyEnd from, to;
    Extent extent;
    Direction direction;
    bool counts_texels; // and not bytes, in an array's x and in the width of a copy that has one
} Copy;

// An attribute that changes nothing in the model, and is kept only to be handed back.
typedef struct {
    int id;
    uint64_t value[8];
} Hint;

typedef ARRAY(Hint) Hints;

// The functions that make one check the program's request, and leave the verdict in `status`. The
// functions that take one take it over, and pass that verdict on. So a call of an API is one
// expression, such as stream_submit(caller, stream, copy_operation(caller, copy)).
typedef struct {
    Status status;
    NodeKind kind;
    Command command;
    Object *uses; // a reference to its library, event, block of memory or condition; or NULL

    DeviceFunction *function;
    bool names_cluster, names_priority;
    Hints hints;

    Copy copy; // for queries
    ConditionKind condition;
    ARRAY(Graph *) bodies; // a child graph, or a conditional node's; it owns them
} Operation;

static inline Operation failed_operation(Status status) {
    return (Operation){.status = status};
}

// One whose command only marks a place.
static inline Operation mark_operation(NodeKind kind, void *uses) {
    return (Operation){.kind = kind, .command.kind = COMMAND_MARK, .uses = object_retain(uses)};
}

Operation host_operation(Caller *caller, const HostCall *call);

Operation operation_copy(Driver *driver, const Operation *operation);
// Returns `status`, so that a function can give up in one line.
Status operation_drop(Driver *driver, Operation *operation, Status status);

// The value is all zeros until it is written.
Hint *hint_named(Hints *hints, int id);
void hints_assign(Hints *to, const Hints *from);
