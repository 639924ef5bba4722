// The state of an SM, shared by the files of sim/core. Other modules use sm.h.
#pragma once

#include "isa/mbarrier.h"
#include "sim/core/alarms.h"
#include "sim/core/divergence.h"
#include "sim/core/fetch_cache.h"
#include "sim/core/lsu.h"
#include "sim/core/scheduler.h"
#include "sim/core/sm.h"
#include "sim/core/tma.h"

typedef struct Block Block;
typedef struct Subcore Subcore;
typedef struct SmPlugins SmPlugins;

// What holds a warp after an instruction, beyond the next one's operands.
typedef enum { HOLD_NONE, HOLD_BARRIER, HOLD_FENCE, HOLD_COUNTERS, HOLD_WAITER } Hold;

enum { MMA_GROUPS = 8, LONGEST_MMA_QUEUE = 16, PRIORITIES = 4 };
enum { MAX_SUBCORES = LANESIM_MOST_SUBCORES, MAX_SM_WARPS = LANESIM_MOST_SLOTS };

#define NO_CODE_LINE (NEVER - 1) // No line follows it either.

// How long something has had residents.
typedef struct {
    unsigned residents;
    Cycle since;
} Activeness;

// One grid, as one SM has it: where its warps find their code and put their counts. It is set up
// when the grid's first block comes, and outlasts the last one while writes are on their way.
struct SmGrid {
    const Op *ops;
    Source *source;
    Counters *counters; // the account's
    EventLog *log;      // or NULL
    bool interleaves;
    Owner owner;
    const Program *program;
    const Launch *launch;
    const SmKernel *kernel;
    Account *account;
    uint64_t serial;
    uint64_t accesses; // that the load/store unit and the TMA have not finished
    Activeness blocks, warps_in_subcore[MAX_SUBCORES];
};

// How far a warp has got through what one counter counts.
typedef struct {
    uint64_t issued, awaited, done;
} Counter;

// The lanes that have made a slot busy, and those of them that did so by a load from memory.
typedef struct {
    LaneMask lanes, loading;
} SlotOwners;

// A place for a warp, and the timing of the one that is there. What a warp computes is its
// source's.
struct Warp {
    const Op *op; // the next instruction; the last one once `ending`
    Slot *slots;
    SourceWarp *source;
    Subcore *subcore;
    SmGrid *grid;
    Cycle ready;   // the earliest that it can issue, as far as is known
    Cycle charged; // every cycle before this has been given its reason
    LaneMask active;
    uint64_t code_line;                       // the last one fetched
    Cycle passed_over;                        // how long it has been eligible without issuing
    Cycle pipe_busy_before, bank_busy_before; // the sub-core's totals when it became eligible
    uint8_t position;                         // in its sub-core
    uint8_t index;                            // in its block
    uint8_t hold;
    uint8_t awaited_fetch; // the Stall while it waits for a line from the L2; otherwise 0
    bool resident, blocked, ending;
    bool logged, observed;   // for the timeline, and by a plug-in
    bool is_formed, is_idle; // see formed_warps.c
    bool defers;             // whether straight instructions may be issued ahead of the source
    uint32_t deferred;       // how many have been

    Divergence divergence;
    Block *block;
    Cycle started;
    Cycle last_issue; // kept only if it is formed
    LaneMask live;    // lanes that have not exited
    LaneMask parked;  // lanes that reached a block barrier ahead of the rest
    uint8_t barrier;  // the one that they are at
    uint8_t fence_scope;
    uint64_t barrier_threads;
    Counter counters[COUNTER_COUNT];
    uint32_t incarnation; // tells this warp from earlier ones in its place

    uint64_t copies_issued, copies_landed; // of its asynchronous ones
    uint64_t copies_awaited; // by the first of its signals that is still waiting for them
    uint64_t cluster_arrivals;
    uint64_t registers; // for each thread
    Cycle next_bulk_copy;
    Cycle last_mma_done, mma_groups_done[MMA_GROUPS]; // a ring
    uint64_t mma_groups;

    size_t slot_capacity;
    SlotOwners *slot_owners; // beside the slots, if it interleaves its paths
};

// MMAs run in order, so each one's times are known when it issues.
typedef struct {
    Tick free;
    Cycle starts[LONGEST_MMA_QUEUE]; // a ring
    uint64_t issued;
} MmaQueue;

// Something that one instruction at a time can use. It keeps a total of the cycles in which it was
// closed, so a warp's wait for it is a difference of two totals and needs no work each cycle.
typedef struct {
    Tick free;
    Cycle closed_from, closed_until; // the latest closed stretch
    Cycle closed_in_all;             // by the end of that
} Gate;

// A quarter of an SM, or a SIMD of a CU: a warp scheduler with its own pipes and register banks.
struct Subcore {
    Sm *sm;
    Cycle due;         // when it next has something to do
    WarpMask eligible; // need only their pipe and to be chosen
    WarpMask ending;   // will retire when they wake
    unsigned closed_pipes;
    Alarms alarms;
    WarpMask wanting[UNIT_COUNT]; // of those that are eligible or have an alarm
    Gate pipes[UNIT_COUNT];
    Gate read_ports;
    Cycle bank_free[8];
    Cycle banks_shared_until; // with the sums of warpgroup MMAs
    uint32_t reuse_cache[REUSE_PORTS];
    unsigned index, banks;
    unsigned slots_used, memory_pipes_used; // of the cycle in which it has paused
    Cycle issue_mask;                       // sm.issue_interval less one
    WarpMask of_priority[PRIORITIES];       // the warps that have raised theirs to each
    WarpMask raised;
    FetchCache instructions;
    LanesimWarps view;
    Warp *warps[MAX_SUBCORE_WARPS];
    MmaQueue mmas;
};

typedef struct {
    unsigned arrived;
    unsigned expected; // 0 for all of the block's warps that are left
    uint64_t waiting;  // a bit for each warp of the block
} Barrier;

typedef struct {
    uint32_t address;
    Mbarrier state;
} TimedMbarrier;

// An instruction that has issued and waits for something that other warps will do.
typedef struct {
    Warp *warp;
    const Op *op;
    uint32_t address; // of an mbarrier
    uint64_t wanted;  // its phase; or columns, registers, arrivals of the cluster or copies landed
    MbarrierUpdate update; // that is made when the copies have landed
} Waiter;

// What a place for a block keeps from one block to the next.
typedef struct {
    ARRAY(Warp *) warps;
    ARRAY(TimedMbarrier) mbarriers;
    ARRAY(Waiter) waiters;
} BlockLists;

// Threads that are about to change warps wait for the results that are on their way.
typedef struct {
    bool is_waiting;
    unsigned drained; // So many of the block's warps are known to have none.
    Slot latest;
} ThreadMove;

struct Block {
    SourceBlock *source; // NULL if the place is free
    SmGrid *grid;
    Cycle started;
    unsigned unfinished_warps; // still have instructions
    unsigned resident_warps;
    uint32_t barriers_used;
    bool barriers_ambiguous; // unnamed barriers may have been taken for one another
    Barrier barriers[BLOCK_BARRIERS + 1];

    BlockLists lists;
    unsigned rank;
    bool has_triggered;                            // dependent launches
    uint64_t arrivals_told;                        // to its cluster
    uint64_t cluster_arrivals[MAX_CLUSTER_BLOCKS]; // as heard from each of its blocks
    uint64_t columns, spare_registers;
    ThreadMove move;
};

// An indexed load of a constant whose line is on its way from the L2.
typedef struct {
    Warp *warp;
    const Op *op;
    uint64_t line;
    Cycle asked;
    SlotId counted_in[COUNTER_COUNT];
} ConstantLoad;

// An SM's caches of instructions and constants, behind those of its sub-cores.
typedef struct {
    FetchCache instructions, constants, second_constants;
    FetchCache
        code_in_l2; // Without l2.serves_fetches, it tells a line's first fetch from later ones.
    Pool refills;
    ARRAY(ConstantLoad) loads;
} Fetches;

// The dispatcher keeps the ledger of an SM's resources, so a block that comes always finds a place
// for itself and for each of its warps.
struct Sm {
    Node node;
    const Config *config;
    uint32_t (*pick_warp)(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready);
    const Instance *scheduler;
    SmPlugins *plugins; // NULL unless it has any
    Subcore *subcores;
    Lsu lsu;
    Block *blocks;
    Warp *warps;
    uint64_t warp_count;                     // of places for them
    uint64_t warps_taken[MAX_SM_WARPS / 64]; // a place is kept until its whole block has ended

    bool stores_held;
    uint64_t paused_subcores; // a bit for each that has this cycle still to finish
    Cycle now;
    unsigned steps; // the cycles of this window in which it has had work
    Fetches fetches;
    unsigned resident_blocks;
    Tick starter_free;
    Cycle barrier_unit_free, fence_unit_free;
    Tick fp64_unit_free; // where the sub-cores share one
    Tma tma;
    MmaQueue mmas;
    Cycle last_mma_done;
    Tick cluster_link_free;
    uint64_t columns; // of tensor memory, that its blocks hold
    SmKernel *const *kernels;
    SmGrid *grids[MOST_GRIDS]; // by owner; each is made when it is first needed
};

// subcore.c
// Only while it has no warps.
void subcore_reset(Subcore *subcore);
// False if it has paused, and must be called again for the same cycle.
bool subcore_step(Subcore *subcore, Cycle now);
void subcore_wake_at(Subcore *subcore, const Warp *warp, Cycle time);
void subcore_block_warp(Subcore *subcore, Warp *warp);
void subcore_set_queue_full(Subcore *subcore, Unit pipe, bool full, Cycle now);
void subcore_set_priority(const Warp *warp, unsigned priority);

// Keeps the tensor pipe busy until `free`, and its next instruction back until `opens`.
void subcore_hold_tensor_pipe(Subcore *subcore, Tick free, Cycle opens, Cycle now);

// warp.c
void warp_start(Warp *warp, Cycle start);
// `start` is when its pipe begins the instruction.
void warp_issue(Warp *warp, Cycle now, Cycle start);
// Has the source run the instructions that were issued ahead of it.
void warp_catch_up(Warp *warp);
// Works out when the warp can next issue, and has its sub-core wake it then; or leaves it blocked.
void warp_schedule(Warp *warp);

// For an idle warp that its source has woken. It must then be scheduled.
void warp_peek_again(Warp *warp, Cycle now);

// fetches.c
void fetches_init(Sm *sm);
void fetches_free(Sm *sm);
void fetches_forget_code(Sm *sm);
void fetches_forget_constants(Sm *sm);
// For the warp's next instruction, and its operand. If either is false, the warp is scheduled again
// when a line comes.
bool fetches_await_code(Warp *warp);
bool fetches_await_constant(Warp *warp);
// Returns when the last constant that the SM has is ready. The load's slots are held for any other.
Cycle fetches_load_constants(Warp *warp, const Addresses *addresses, Cycle now);
void fetches_receive(Sm *sm, uint32_t token, Cycle now);

// formed_warps.c
// Call after `warp` has issued `op` and peeked, and before it is scheduled.
void formed_follow(Warp *warp, const Op *op, const FormedIssue *issue, Cycle now);
bool formed_may_go_on(Warp *warp);
unsigned formed_coalesce_local(const Warp *warp, const FormedIssue *issue,
                               const Addresses *addresses, unsigned bytes, LineAccess *lines);

// interleaving.c
// Call before the instruction takes its slots.
void interleaving_issue(const Warp *warp, const Op *op, const Record *record, Cycle now);
// Moves the warp to a path that is not waiting for memory, if it has one.
void interleaving_find_path(Warp *warp);
// The slot that its path has to wait for longest.
Slot interleaving_latest(const Warp *warp);

// barrier.c
void barrier_issue(Warp *warp, const Record *record, Cycle now);
void barrier_check_parked(Warp *warp, Cycle now);
void barrier_warp_finished(Warp *warp, Cycle now);
void barrier_describe(const Warp *warp, Text *text);

// signals.c
void signals_begin_block(Block *block);
void signals_issue(Warp *warp, const Op *op, const Record *record, Cycle now);
void signals_warp_finished(Warp *warp, Cycle now);
void signals_receive(Sm *sm, const Message *message, Cycle now);
// `address` may be in another block, which the update then takes longer to reach.
void signal_mbarrier_at(Sm *sm, const Block *block, uint32_t address, MbarrierUpdate update,
                        Cycle time);
// `message` arrives no sooner than it can.
void send_to_block(Sm *sm, const Block *from, unsigned rank, Message *message, Cycle now);
// When bytes that are ready at `now` will have crossed to another SM's memory, latency apart.
Cycle cross_cluster_link(Sm *sm, const SmGrid *grid, uint64_t bytes, Cycle now);

// waiters.c
void waiter_add(Waiter waiter, Cycle now);
void waiters_review(Sm *sm, Block *block, Cycle now);
// False if the warp has none.
bool waiter_describe(const Warp *warp, Text *text);
Mbarrier *find_mbarrier(Block *block, uint32_t address);
void free_columns(Sm *sm, Block *block, uint64_t columns, Cycle now);
void waiters_review_all(Sm *sm, Cycle now);

// tensor.c
void tensor_issue_group_mma(Warp *warp, const Record *record, Cycle now);
void tensor_await_groups(Warp *warp, const Op *op, uint64_t groups_left, Cycle now);
// When its whole warpgroup will have finished that many groups; NEVER until all have issued them.
Cycle tensor_groups_done(const Warp *warp, uint64_t groups);
void tensor_queue_mma(Warp *warp, const Op *op, const Record *record, Cycle now);
void tensor_receive_paired(Sm *sm, const Message *message, Cycle now);

// events.c; only for a grid that has a log
void log_warp_event(const Warp *warp, const Op *op, EventKind kind, Interval cycles,
                    uint64_t value);
void log_issue(const Warp *warp, const Op *op, Cycle now, const Record *record);
void log_pipe(EventLog *log, unsigned subcore, Resource resource, Tick begin, Tick end);

// plugins.c; all but the first two are only for an SM that has plug-ins
// It is one allocation, or NULL.
SmPlugins *plugins_for_sm(NodeHooks *hooks);
LanesimOrigin origin_of(const Warp *warp, const Op *op);
uint32_t plugins_pick(Subcore *subcore, WarpMask ready, Cycle now);
// Whether its scheduler has left so many cycles unused that it is now asked only after a change.
bool plugins_is_parked(const Subcore *subcore);
bool plugins_starve(const Warp *warp);
void plugins_begin_warp(Warp *warp, Cycle now);
void plugins_end_warp(const Warp *warp, Cycle now);
void plugins_issue(const Warp *warp, const Op *op, const Record *record, Cycle now);

// blocks.c
void block_start(Sm *sm, const Message *message, Cycle now);
void block_retire_warp(Sm *sm, Warp *warp, Cycle now);
// Lets the launches that depend on its grid start, as far as this block goes.
void block_trigger(Sm *sm, Block *block, Cycle now);

// The first cycle from `time` on in which the sub-core may issue.
static inline Cycle next_issue_cycle(const Subcore *subcore, Cycle time) {
    return time == NEVER ? NEVER : time + ((subcore->index - time) & subcore->issue_mask);
}

static inline void hold_slots(Warp *warp, SlotList list) {
    for (unsigned i = 0; i < list.count; i++)
        slot_hold(&warp->slots[list.ids[i]]);
}

static inline void release_slots(Warp *warp, SlotList list, Cycle time, WaitKind kind) {
    for (unsigned i = 0; i < list.count; i++)
        slot_release(&warp->slots[list.ids[i]], time, kind);
}

// The slot of the next thing that the counter will count.
static inline SlotId open_counter_slot(const Warp *warp, unsigned counter) {
    return (SlotId)(warp->grid->program->counter_slots[counter] +
                    warp->counters[counter].issued % ring_size(counter));
}

// Keeps the warp from issuing before `time`, and charges the cycles that this adds to `reason`.
static inline void warp_delay(Warp *warp, Cycle time, Stall reason) {
    warp->ready = max_u64(warp->ready, time);
    if (time > warp->charged) {
        warp->op->counters->stalls[reason] += time - warp->charged;
        if (warp->logged)
            log_warp_event(warp, warp->op, EVENT_STALL, (Interval){warp->charged, time}, reason);
        warp->charged = time;
    }
}

// Something that the warp may have been waiting for now has a known end.
static inline void warp_nudge(Warp *warp) {
    if (warp->blocked)
        warp_schedule(warp);
}
