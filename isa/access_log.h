// All that one instruction touches. A record has only what timing needs, which is one address for
// each lane; a checker also needs both ends of a copy, an MMA's operands, and a collective's masks.
#pragma once

#include "isa/lanes.h"
#include "isa/store_buffer.h"

// Trace files store these numbers.
typedef enum { TOUCH_READ, TOUCH_WRITE, TOUCH_UPDATE } TouchKind;

// In tensor memory each lane's columns are adjacent.
enum { TENSOR_LANE_BYTES = 2048 };

// Shared and tensor addresses name their block as a record's do. In SPACE_LANES the address is the
// mask that the lane gave to a warp's barrier, or else the lane whose value a shuffle gave it.
typedef struct {
    uint64_t address;
    uint32_t bytes;
    uint8_t lane, space, kind;
    bool is_silent; // a write that left the bytes as they were
} Touch;

typedef ARRAY(Touch) Touches;

// Its user empties it before each instruction.
typedef struct {
    Touches touches;
    // If the instruction faulted, what the message says; or else NULL.
    const char *fault;
    Touch refused; // the lane at fault, and its access if that was out of bounds
    bool is_out_of_bounds;
    // What every store buffer holds, so that a store is compared with the latest of any SM.
    StoreBuffer uncommitted;
} AccessLog;

static inline void access_log_clear(AccessLog *log) {
    log->touches.count = 0;
    log->fault = NULL;
}

// Joins it to the last if it goes on from that.
static inline void access_log_add(AccessLog *log, Touch touch) {
    Touches *touches = &log->touches;
    Touch *last = touches->count ? &touches->items[touches->count - 1] : NULL;
    if (last && last->lane == touch.lane && last->address + last->bytes == touch.address &&
        last->space == touch.space && last->kind == touch.kind &&
        last->is_silent == touch.is_silent)
        last->bytes += touch.bytes;
    else
        ARRAY_PUSH(touches, touch);
}

static inline void access_log_free(AccessLog *log) {
    free(log->touches.items);
    store_buffer_free(&log->uncommitted);
}
