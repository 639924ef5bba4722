// A node of a graph: a command, or something that only the API knows.
#pragma once

#include "sim/driver/device.h"

typedef enum {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_HOST,
    WORK_GRAPH,
    WORK_WAIT_FOR_EVENT,
    WORK_RECORD_EVENT
} WorkKind;

typedef struct {
    WorkKind kind;
    Command command;
    void *handle; // of a graph or an event
} Work;

static inline Work work_copy(const Work *work) {
    return (Work){work->kind, command_copy(&work->command), work->handle};
}

static inline void work_free(Work *work) {
    command_free(&work->command);
    *work = (Work){0};
}
