#include "sim/driver/nested.h"

#include <inttypes.h>

static size_t position_of(const Device *device, const Job *parent) {
    size_t position = 0;
    while (position < device->nests.count && device->nests.items[position]->parent != parent)
        position++;
    return position;
}

Nest *nest_of(Device *device, Job *parent) {
    size_t position = position_of(device, parent);
    if (position == device->nests.count) {
        ARRAY_PUSH(&device->nests, NEW(Nest));
        device->nests.items[position]->parent = parent;
    }
    return device->nests.items[position];
}

uint64_t *nest_value(Nest *nest, unsigned kind, uint64_t first, uint64_t second) {
    char name[64];
    snprintf(name, sizeof name, "%u %" PRIx64 " %" PRIx64, kind, first, second);
    uint32_t number = name_table_add(&nest->names, name);
    if (number == nest->values.count)
        ARRAY_PUSH(&nest->values, 0);
    return &nest->values.items[number];
}

uint64_t nest_add_point(Nest *nest) {
    ARRAY_PUSH(&nest->points, (NestedPoint){NULL});
    return nest->points.count;
}

// `after` has room for one more. A child has its parent's SMs and priority.
static Job *submit_child(Device *device, Nest *nest, Command command, Dependency *after,
                         size_t count) {
    command.ordering = ORDER_DETACHED;
    command.priority = job_command(nest->parent)->priority;
    after[count] = (Dependency){nest->parent, CHILD_OF};
    Job *child = device_enqueue(device, job_queue(nest->parent), command, after, count + 1);
    ARRAY_PUSH(&nest->children, child);
    return child;
}

void nest_submit(Device *device, Nest *nest, Command command, uint64_t stream, uint64_t event) {
    const uint64_t points[] = {stream, event};
    Dependency after[COUNT_OF(points) + 1];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        if (points[i] && nest->points.items[points[i] - 1].last)
            after[count++] = (Dependency){nest->points.items[points[i] - 1].last, AFTER_END};
    }
    Job *child = submit_child(device, nest, command, after, count);
    if (stream)
        nest->points.items[stream - 1].last = child;
}

void nest_record(Nest *nest, uint64_t event, uint64_t stream) {
    nest->points.items[event - 1] = nest->points.items[stream - 1];
}

static void submit_tail(Device *device, Nest *nest) {
    size_t count = nest->children.count;
    Dependency *after = NEW_ARRAY(Dependency, count + 2);
    for (size_t i = 0; i < count; i++)
        after[i] = (Dependency){nest->children.items[i], AFTER_END};
    ARRAY_FOR_EACH(const Command, command, &nest->tail) {
        Job *child = submit_child(device, nest, *command, after, count);
        after[0] = (Dependency){child, AFTER_END};
        count = 1;
    }
    nest->tail.count = 0;
    free(after);
}

void nest_close(Device *device, const Job *parent, bool has_failed) {
    size_t position = position_of(device, parent);
    if (position == device->nests.count)
        return;
    Nest *nest = device->nests.items[position];
    device->nests.items[position] = device->nests.items[--device->nests.count];
    if (!has_failed)
        submit_tail(device, nest);
    ARRAY_FOR_EACH(Command, command, &nest->tail)
        command_free(command);
    ARRAY_FOR_EACH(Job *const, child, &nest->children)
        job_release(*child);
    ARRAY_FOR_EACH(const uint64_t, buffer, &nest->buffers)
        device_release(device->memory, *buffer);
    name_table_free(&nest->names);
    free(nest->values.items);
    free(nest->points.items);
    free(nest->children.items);
    free(nest->tail.items);
    free(nest->buffers.items);
    free(nest);
}
