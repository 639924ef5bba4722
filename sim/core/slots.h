// Everything that a warp can wait for is a slot: a register, one of the compiler's barriers, a
// group of asynchronous copies. Each warp has an array of them.
//
// A slot packs how many operations hold it with no known end, the latest known end, and the kind of
// wait. The largest of several slots is therefore the one to wait for.
#pragma once

#include "isa/instruction.h"
#include "sim/stats/counters.h"

#include <stdbool.h>

typedef uint64_t Slot;
typedef uint16_t SlotId;

typedef enum { WAIT_FIXED, WAIT_SHORT, WAIT_LONG, WAIT_MBARRIER } WaitKind;

enum { SLOT_TIME_SHIFT = 2, SLOT_HOLDERS_SHIFT = 44 };

// The slots that every kernel has. Those of its registers or barriers follow.
enum {
    SLOT_ACCESSES,   // memory instructions that the load/store unit has not finished
    SLOT_WRITES,     // writes that L2 has not acknowledged; kept only if the kernel has a fence
    SLOT_UNFINISHED, // bulk copies, waits and missed constants, which keep only its end waiting
    FIXED_SLOTS,
};

// What a counter counts has its slots in a ring, so one fewer than this can be pending.
static inline unsigned ring_size(unsigned counter) {
    return counter == COUNTER_GLOBAL ? 64 : 16;
}

static inline bool slot_is_held(Slot slot) {
    return slot >> SLOT_HOLDERS_SHIFT != 0;
}

// Of a slot that is not held.
static inline Cycle slot_time(Slot slot) {
    return slot >> SLOT_TIME_SHIFT;
}

static inline Stall slot_stall(Slot slot) {
    static const Stall stalls[] = {STALL_WAIT, STALL_SHORT_SCOREBOARD, STALL_LONG_SCOREBOARD,
                                   STALL_MBARRIER};
    return stalls[slot & low_bits(SLOT_TIME_SHIFT)];
}

static inline void slot_busy_until(Slot *slot, Cycle time, WaitKind kind) {
    Slot holders = *slot & ~low_bits(SLOT_HOLDERS_SHIFT);
    *slot = max_u64(*slot, holders | time << SLOT_TIME_SHIFT | kind);
}

static inline void slot_hold(Slot *slot) {
    *slot += bit(SLOT_HOLDERS_SHIFT);
}

static inline void slot_release(Slot *slot, Cycle time, WaitKind kind) {
    *slot -= bit(SLOT_HOLDERS_SHIFT);
    slot_busy_until(slot, time, kind);
}
