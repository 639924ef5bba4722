// When the host's requests start and end in simulated time. Work is carried out at once, in the
// order that it is asked for; this works out when a GPU would have done it. The host's own
// computing takes no time.
#pragma once

#include "sim/config/config.h"

typedef uint64_t Picoseconds;

// Each does one thing at a time, first come first served.
typedef enum { ENGINE_NONE, ENGINE_COMPUTE, ENGINE_TO_DEVICE, ENGINE_TO_HOST, ENGINE_COUNT } Engine;

typedef enum {
    STREAM_INDEPENDENT,
    STREAM_BLOCKING, // takes turns with the default stream
    STREAM_DEFAULT,
} StreamKind;

typedef struct {
    uint64_t id;
    StreamKind kind;
    Picoseconds done;     // when all that it has been given will have ended
    Picoseconds epilogue; // how much of that a programmatic launch may overlap
} Stream;

typedef struct {
    Picoseconds host;
    Picoseconds engine_free[ENGINE_COUNT];
    Picoseconds default_done, blocking_done, all_done;
} Timeline;

Picoseconds picoseconds_of(const Config *config, Cycle cycles);
Picoseconds time_to_move(double bytes, uint64_t bandwidth);
// Of a fill, or of a copy within the GPU's memory.
uint64_t bandwidth_on_device(const Config *config, bool fills);
// The part of a kernel's launch that a graph has done in advance.
Picoseconds saved_in_graph(const Config *config);

// Puts `duration` of work at the end of the stream, and returns when it ends.
Picoseconds timeline_add(Timeline *timeline, Stream *stream, Engine engine, Picoseconds duration);

// When the stream gets to this point.
static inline Picoseconds timeline_mark(Timeline *timeline, Stream *stream) {
    return timeline_add(timeline, stream, ENGINE_NONE, 0);
}

void timeline_stream_waits(Timeline *timeline, Stream *stream, Picoseconds until);
void timeline_host_waits(Timeline *timeline, Picoseconds until);
