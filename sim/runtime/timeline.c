#include "sim/runtime/timeline.h"

#include "sim/base/bits.h"

#include <math.h>

Picoseconds picoseconds_of(const Config *config, Cycle cycles) {
    return (Picoseconds)llround(nanoseconds_of(config, cycles) * 1000);
}

Picoseconds time_to_move(double bytes, uint64_t bandwidth) {
    return (Picoseconds)llround(bytes * 1e12 / (double)bandwidth);
}

// A copy crosses the DRAM bus twice.
uint64_t bandwidth_on_device(const Config *config, bool fills) {
    return config->dram_bandwidth / (fills ? 1 : 2);
}

Picoseconds saved_in_graph(const Config *config) {
    return min_u64(config->host_graph_saving,
                   picoseconds_of(config, launch_latency_cycles(config)));
}

Picoseconds timeline_add(Timeline *timeline, Stream *stream, Engine engine, Picoseconds duration) {
    Picoseconds start = max_u64(timeline->host, stream->done);
    if (stream->kind != STREAM_INDEPENDENT)
        start = max_u64(start, timeline->default_done);
    if (stream->kind == STREAM_DEFAULT)
        start = max_u64(start, timeline->blocking_done);
    Picoseconds end = max_u64(start, timeline->engine_free[engine]) + duration;

    if (engine != ENGINE_NONE)
        timeline->engine_free[engine] = end;
    if (stream->kind == STREAM_DEFAULT)
        timeline->default_done = end;
    if (stream->kind == STREAM_BLOCKING)
        timeline->blocking_done = max_u64(timeline->blocking_done, end);
    timeline->all_done = max_u64(timeline->all_done, end);
    stream->done = end;
    stream->epilogue = 0;
    return end;
}

void timeline_stream_waits(Timeline *timeline, Stream *stream, Picoseconds until) {
    stream->done = max_u64(stream->done, until);
    timeline_mark(timeline, stream);
}

void timeline_host_waits(Timeline *timeline, Picoseconds until) {
    timeline->host = max_u64(timeline->host, until);
}
