// Work that a kernel submits: its streams and events, which last as long as its launch.
#pragma once

#include "sim/base/name_table.h"
#include "sim/driver/device.h"

// A stream or an event of a kernel's. It is only the last job that was put in it or recorded.
typedef struct {
    Job *last; // or NULL
} NestedPoint;

// A launch does not end until its children have. They start as soon as they are submitted and their
// streams allow, except for those of the tail, which follow the launch's blocks and all the others.
struct Nest {
    Job *parent;
    NameTable names;
    ARRAY(uint64_t) values; // by name, for the API's use; each starts as 0
    ARRAY(NestedPoint) points;
    ARRAY(Job *) children;
    ARRAY(Command) tail;
    ARRAY(uint64_t) buffers; // of device memory, freed at the end; 0 for one that has been
};

// Makes it on first use.
Nest *nest_of(Device *device, Job *parent);
// Call when the parent's blocks have ended. It submits the tail, unless the launch has failed.
void nest_close(Device *device, const Job *parent, bool has_failed);

// A value of the API's, by a name made of three numbers. The pointer lasts until the next call.
uint64_t *nest_value(Nest *nest, unsigned kind, uint64_t first, uint64_t second);

// Returns the number of a new stream or event, from 1 up.
uint64_t nest_add_point(Nest *nest);

// `stream` is 0 for a command that follows nothing, and `event` for one that waits for none.
void nest_submit(Device *device, Nest *nest, Command command, uint64_t stream, uint64_t event);
void nest_record(Nest *nest, uint64_t event, uint64_t stream);
