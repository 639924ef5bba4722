// The state of an SM, shared by the files of sim/core. Other modules use sm.h.
#pragma once

#include "sim/core/fetch_cache.h"
#include "sim/core/lsu.h"
#include "sim/core/scheduler.h"
#include "sim/core/sm.h"

typedef struct Block Block;
typedef struct Subcore Subcore;

// What holds a warp after an instruction, beyond the next one's operands.
typedef enum { HOLD_NONE, HOLD_BARRIER, HOLD_FENCE, HOLD_COPY_GROUPS } Hold;

struct Warp {
    const Op *op; // the next instruction; the last one once `ending`
    Slot *slots;
    SourceWarp *source;
    Subcore *subcore;
    Cycle ready;   // the earliest that it can issue, as far as is known
    Cycle charged; // every cycle before this has been given its reason
    LaneMask active;
    uint64_t code_line;                       // the last one fetched
    Cycle pipe_busy_before, bank_busy_before; // the sub-core's totals when it became eligible
    uint8_t position;                         // in its sub-core
    uint8_t hold;
    bool resident, blocked, ending;

    Block *block;
    Cycle started;
    LaneMask live;   // lanes that have not exited
    LaneMask parked; // lanes that reached a block barrier ahead of the rest
    uint8_t barrier; // the one that they are at
    uint8_t fence_scope;
    uint64_t barrier_threads;
    uint64_t groups_committed, groups_awaited, groups_done;
    uint32_t incarnation; // tells this warp from earlier ones in its place
};

// Something that one instruction at a time can use. It keeps a total of the cycles in which it was
// closed, so a warp's wait for it is a difference of two totals and needs no work each cycle.
typedef struct {
    Tick free;
    Cycle closed_from, closed_until; // the latest closed stretch
    Cycle closed_earlier;
} Gate;

struct Subcore {
    Sm *sm;
    Cycle due; // when it next has something to do
    Cycle next_wake;
    WarpMask waking;   // will be ready at a known time
    WarpMask eligible; // need only their pipe and to be chosen
    unsigned closed_pipes;
    WarpMask wanting[UNIT_COUNT];
    Gate pipes[UNIT_COUNT];
    Gate read_ports;
    Cycle bank_free[8];
    uint32_t reuse_cache[REUSE_PORTS];
    unsigned index, resident_warps;
    Cycle active_since;
    FetchCache instructions;
    SchedulerView view;
    Cycle wake_times[MAX_SUBCORE_WARPS];
    Warp *warps[MAX_SUBCORE_WARPS];
};

typedef struct {
    unsigned arrived;
    unsigned expected; // 0 for all of the block's warps that are left
    uint64_t waiting;  // a bit for each warp of the block
} Barrier;

struct Block {
    SourceBlock *source; // NULL if the place is free
    Warp *warps;
    unsigned unfinished_warps; // still have instructions
    unsigned resident_warps;
    uint32_t barriers_used;
    bool barriers_ambiguous; // unnamed barriers may have been taken for one another
    Barrier barriers[BLOCK_BARRIERS + 1];
};

struct Sm {
    const Config *config;
    const SchedulerPolicy *scheduler;
    Network *network;
    NodeId node;
    Counters *counters;
    SmKernel *kernel;
    uint64_t prepared_for; // the serial number of the kernel that the state below is set up for
    Subcore *subcores;
    Lsu lsu;
    Block *blocks;
    Warp *warps;
    ARRAY(Slot) slots;
    FetchCache instructions, constants, second_constants;
    unsigned resident_blocks;
    Cycle active_since;
    uint64_t warps_started;
    Tick starter_free;
    Cycle barrier_unit_free;
};

// subcore.c
void subcore_begin_kernel(Subcore *subcore);
void subcore_step(Subcore *subcore, Cycle now);
void subcore_wake_at(Subcore *subcore, const Warp *warp, Cycle time);
void subcore_block_warp(Subcore *subcore, Warp *warp);
void subcore_set_queue_full(Subcore *subcore, bool full, Cycle now);

// warp.c
void warp_start(Warp *warp, Cycle start);
void warp_issue(Warp *warp, Cycle now);
// Works out when the warp can next issue, and has its sub-core wake it then; or leaves it blocked.
void warp_schedule(Warp *warp);

// barrier.c
void barrier_issue(Warp *warp, const Record *record, Cycle now);
void barrier_check_parked(Warp *warp, Cycle now);
void barrier_warp_finished(Warp *warp, Cycle now);
void barrier_describe(const Warp *warp, Text *text);

// sm.c
void sm_retire_warp(Sm *sm, Warp *warp, Cycle now);

// Keeps the warp from issuing before `time`, and charges the cycles that this adds to `reason`.
static inline void warp_delay(Warp *warp, Cycle time, Stall reason) {
    warp->ready = max_u64(warp->ready, time);
    if (time > warp->charged) {
        warp->op->counters->stalls[reason] += time - warp->charged;
        warp->charged = time;
    }
}

// Something that the warp may have been waiting for now has a known end.
static inline void warp_nudge(Warp *warp) {
    if (warp->blocked)
        warp_schedule(warp);
}
