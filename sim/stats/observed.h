// What can be kept of a launch besides its totals: activity over time, and the events of some SMs.
// Keeping them never changes a result. Cycles count from the kernel's start.
#pragma once

#include "sim/base/alloc.h"
#include "sim/stats/counters.h"

#include <stdbool.h>

// Totals so far.
typedef struct {
    Cycle cycle, warp_cycles;
    Tick busy[RESOURCE_COUNT];
    double chip_joules, dram_joules; // of switching; the former at full voltage until the end
} ActivityPoint;

typedef struct {
    ARRAY(ActivityPoint) points;
    Cycle interval; // the least between two of them
} Activity;

// What an event's `place` and `value` are.
typedef enum {
    EVENT_BLOCK, // the block's place in its SM, and its number
    EVENT_WARP,  // the warp's place, and its number in the grid
    EVENT_STALL, // the warp's place, and the reason
    EVENT_ISSUE, // the warp's place, and its enabled lanes
    EVENT_PIPE,  // the sub-core or WHOLE_SM, and the resource
    EVENT_COPY,  // the warp's place, and the bytes if it is a bulk copy
} EventKind;

enum { WHOLE_SM = UINT16_MAX };

typedef struct {
    Cycle begin, end;
    uint64_t value;
    uint64_t active;      // the lanes on the path, of an issue
    uint32_t instruction; // index into the launch's code
    uint16_t place;
    uint16_t sm;
    EventKind kind;
} SmEvent;

typedef ARRAY(SmEvent) SmEvents;

// `end` is not included.
typedef struct {
    uint64_t first, end;
} Interval;

typedef struct {
    bool listing;         // every instruction's counts, and the activity
    uint64_t most_events; // over the whole run; 0 for none
    Interval cycles, sms; // in which events are kept
} Observing;

// One SM's events. Its cycles are still the GPU's own.
typedef struct {
    SmEvents events;
    Interval cycles;
    uint64_t room;
    bool is_full;
} EventLog;

// A log that fills up ends its window, and still takes what began before that.
static inline void log_event(EventLog *log, SmEvent event) {
    if (event.end <= log->cycles.first || event.begin >= log->cycles.end)
        return;
    ARRAY_PUSH(&log->events, event);
    if (log->events.count >= log->room && event.kind == EVENT_ISSUE) {
        log->cycles.end = event.begin;
        log->is_full = true;
    }
}

// A copy or a fill that has ended.
typedef struct {
    uint64_t stream, bytes;
    double begin_ns, end_ns;
    enum { TRANSFER_TO_DEVICE, TRANSFER_TO_HOST, TRANSFER_ON_DEVICE, TRANSFER_FILL } kind;
} Transfer;
