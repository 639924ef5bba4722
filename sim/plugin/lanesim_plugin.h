// The interface of lanesim's policies, both built-in ones and plug-ins. The manual's page on
// plug-ins introduces it, and `lanesim plugin new KIND FILE.c` writes a file to start from.
//
// A policy only chooses; the simulator acts on the choice. Each node that uses a policy has an
// instance of its own, and calls it in order of simulated time and on one thread at a time. Results
// are therefore the same for any number of threads, as long as all state is in the instance.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LANESIM_PLUGIN_VERSION 1

enum {
    LANESIM_LINE_BYTES = 128,
    LANESIM_SECTOR_BYTES = 32,
    LANESIM_LANES = 32,
    LANESIM_MOST_WAYS = 16,
    LANESIM_MOST_SUBCORES = 8,
    LANESIM_MOST_SLOTS = 256, // for warps, in an SM
    LANESIM_MOST_PREFETCHES = 16,
    LANESIM_MOST_PARAMETERS = 16,
    LANESIM_MOST_COUNTERS = 32,
};

// A choice of nothing, or a number that is not known.
#define LANESIM_NONE UINT32_MAX

static inline uint64_t lanesim_bit(unsigned position) {
    return UINT64_C(1) << position;
}

// The mask must not be empty.
static inline unsigned lanesim_lowest(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

static inline unsigned lanesim_count(uint64_t mask) {
    return (unsigned)__builtin_popcountll(mask);
}

// Nodes

typedef enum {
    LANESIM_SM = 1, // with its L1
    LANESIM_L2 = 2, // one slice
    LANESIM_LLC = 4,
    LANESIM_CHANNEL = 8, // of DRAM
    LANESIM_DISPATCHER = 16,
    LANESIM_WARP = 32, // for reconvergence
    LANESIM_MMU = 64,
} LanesimUnit;

// One instance of a policy. It is the first argument of every hook.
typedef struct LanesimNode {
    void *state;                // `state_bytes` long, and zero at first
    const uint64_t *parameters; // in the order that the policy declares them
    uint64_t *counters;         // likewise; they are those of the kernel that is being served
    uint64_t cycle;             // of the core clock
    uint64_t seed;              // from --seed
    LanesimUnit unit;
    uint32_t index;      // among the nodes of that unit; of a warp, in its block
    uint32_t sets, ways; // of its cache. An L1 uses fewer sets when shared memory takes some.
    // The value of a key such as "l1.size", in bytes, cycles, hertz or picoseconds. It is slow.
    uint64_t (*key)(const struct LanesimNode *node, const char *name);
} LanesimNode;

// Warps and their instructions

// The instruction and the warp that something comes from.
typedef struct {
    uint64_t kernel; // the launch's id
    uint64_t block;  // its number, in the order of dispatch
    uint64_t pc;
    uint32_t sm;   // LANESIM_NONE if no instruction caused it; the rest is then zero
    uint16_t warp; // in its block
    uint16_t slot; // where the SM keeps the warp. A later warp may have the same one.
} LanesimOrigin;

typedef enum {
    LANESIM_NO_MEMORY,
    LANESIM_GLOBAL,
    LANESIM_LOCAL,
    LANESIM_SHARED,
    LANESIM_CONSTANT,
} LanesimSpace;

// One execution of an instruction by one warp.
typedef struct {
    LanesimOrigin origin;
    const char *text, *opcode;
    uint64_t active;  // the lanes on this path
    uint64_t enabled; // those of them whose predicate was true
    LanesimSpace space;
    uint32_t bytes;            // that each lane accesses
    uint64_t accessing;        // the lanes that have an address
    const uint64_t *addresses; // by lane
} LanesimRecord;

// Memory

typedef enum {
    LANESIM_LOAD,
    LANESIM_STORE,
    LANESIM_ATOMIC,
    LANESIM_PREFETCH_REQUEST,
    LANESIM_UNTIMED, // a copy, or a launch that is not timed, leaves its data in the cache
} LanesimAccess;

// A request for some sectors of one line.
typedef struct {
    LanesimOrigin origin;
    uint64_t address; // of the line; past the MMU, bits 56 to 59 tell its page's home
    uint32_t set;     // in this node's cache
    uint8_t sectors;  // a bit for each of the four
    bool is_fill;     // its data have come back, after a miss
    LanesimAccess kind;
} LanesimRequest;

// At a DRAM channel, a hit is a request that found its row open.
typedef enum {
    LANESIM_HIT,
    LANESIM_MISS,
    LANESIM_PENDING,  // all that it lacks has been asked for already
    LANESIM_UNCACHED, // the instruction does not use this cache
} LanesimOutcome;

typedef struct {
    LanesimOrigin origin; // of the request that brought the line in
    uint64_t address;
    bool was_reused, is_dirty;
} LanesimEviction;

typedef struct {
    uint64_t address; // any in the line
    uint8_t sectors;
} LanesimPrefetch;

// Warp scheduling

enum { LANESIM_RANK_BITS = 6, LANESIM_POSITIONS = 1 << LANESIM_RANK_BITS };

typedef struct {
    LanesimOrigin origin; // with the PC of its next instruction
    uint64_t ready_since; // a cycle
    bool loads;           // that instruction reads global or local memory
} LanesimReadyWarp;

// The warps of one of an SM's sub-cores. A mask has a bit for each of its positions.
typedef struct {
    uint32_t subcore;
    uint32_t last;     // the position that issued last, or LANESIM_NONE
    bool last_goes_on; // that warp is still there and did not ask to yield
    uint64_t running;  // resident, and not waiting for memory or at a barrier
    // The positions that have had a warp are ranked by when their last one started, from 0. Each
    // mask has one bit of every rank, so that the oldest of a set is found without a search.
    uint64_t ranked;
    uint64_t rank_bits[LANESIM_RANK_BITS];
    const LanesimReadyWarp *warps; // by position; only those that are ready are up to date
} LanesimWarps;

static inline bool lanesim_can_stay(const LanesimWarps *warps, uint64_t ready) {
    return warps->last_goes_on && (ready & lanesim_bit(warps->last));
}

// A warp that yields is passed over once, if there is another.
static inline uint64_t lanesim_without_last(const LanesimWarps *warps, uint64_t ready) {
    uint64_t others = warps->last == LANESIM_NONE ? ready : ready & ~lanesim_bit(warps->last);
    return others ? others : ready;
}

// `flip` is all ones to find the lowest rank, and 0 to find the highest.
static inline uint32_t lanesim_first_by_rank(const LanesimWarps *warps, uint64_t among,
                                             uint64_t flip) {
#pragma GCC unroll 6
    for (unsigned digit = LANESIM_RANK_BITS; digit--;) {
        uint64_t better = among & (warps->rank_bits[digit] ^ flip);
        among = better ? better : among;
    }
    return lanesim_lowest(among);
}

static inline uint32_t lanesim_oldest(const LanesimWarps *warps, uint64_t among) {
    return lanesim_first_by_rank(warps, among, UINT64_MAX);
}

static inline uint32_t lanesim_youngest(const LanesimWarps *warps, uint64_t among) {
    return lanesim_first_by_rank(warps, among, 0);
}

static inline uint32_t lanesim_next_in_turn(const LanesimWarps *warps, uint64_t among) {
    uint64_t later = warps->last == LANESIM_NONE ? 0 : among & (~UINT64_C(1) << warps->last);
    return lanesim_lowest(later ? later : among);
}

// Block placement

// The next block of a grid, or the first of its next cluster. Blocks are placed in order.
typedef struct {
    uint64_t kernel;
    uint64_t block; // its number, in the order of dispatch
    uint32_t position[3], grid[3];
    uint32_t cluster_blocks; // 1 if it has no cluster
    uint32_t sms;
    const uint16_t
        *room; // by SM: how many more of these blocks it could take, or clusters its GPC could
    const uint16_t *running; // by SM: how many of them it has
    uint32_t usual;          // the SM that the GPU's own order gives, or LANESIM_NONE to wait
} LanesimBlock;

// DRAM scheduling. Times are in ticks.

enum { LANESIM_TICKS_PER_CYCLE = 1 << 16 };

#define LANESIM_NO_ROW UINT64_MAX

typedef struct {
    uint64_t open_row;  // or LANESIM_NO_ROW
    uint64_t row_ready; // when that can first be read or written
    uint64_t free;      // when the last transfer or refresh ends
    uint64_t next_activate;
} LanesimBank;

typedef struct {
    uint64_t arrival, row;
    uint32_t bank;
    uint32_t request; // an index into the queue's `requests`
} LanesimDramEntry;

// A channel's reads or its writes, whichever it is serving.
typedef struct {
    const LanesimDramEntry *entries; // oldest first
    uint32_t count;                  // never 0
    bool is_writing;
    const LanesimRequest *requests;
    const LanesimBank *banks;
    uint64_t now;
    uint64_t turned; // when the bus last changed direction for a batch of writes
    uint64_t precharge, activate;
} LanesimDramQueue;

// When the entry's row is, or could be, open. A bank works towards a queued request while the bus
// serves others, so this counts from its arrival and not from when it is chosen.
static inline uint64_t lanesim_row_ready(const LanesimDramQueue *queue, uint32_t index) {
    const LanesimDramEntry *entry = &queue->entries[index];
    const LanesimBank *bank = &queue->banks[entry->bank];
    if (bank->open_row == entry->row)
        return bank->row_ready;
    uint64_t closed = entry->arrival > queue->turned ? entry->arrival : queue->turned;
    closed = closed > bank->free ? closed : bank->free;
    if (bank->open_row != LANESIM_NO_ROW)
        closed += queue->precharge;
    return (closed > bank->next_activate ? closed : bank->next_activate) + queue->activate;
}

// Pages

// A page's home is the number of a partition of the L2, with its share of DRAM, or one of these.
enum {
    LANESIM_INTERLEAVED = 256, // Its lines are dealt over all partitions.
    LANESIM_ON_HOST,           // It is read and written over the link.
};

enum { LANESIM_MOST_CANDIDATES = 16 };

typedef struct {
    uint64_t address, bytes;
    uint32_t partitions; // of the GPU
    uint32_t near;       // the partition of the SM that asks for it, if one does
    bool may_stay;       // It is managed memory that the GPU lacks, and can stay on the host.
    bool is_untouched;   // It is managed memory that nothing has touched.
    bool is_read_mostly, prefers_gpu, prefers_host, is_accessed_by_gpu; // as the program advised
    uint32_t remote_accesses; // requests over the link since it came to the host
} LanesimPage;

// Whether the program's advice keeps it on the host.
static inline bool lanesim_is_advised_to_stay(const LanesimPage *page) {
    return page->may_stay && !page->is_read_mostly && !page->prefers_gpu &&
           (page->prefers_host || (page->is_accessed_by_gpu && !page->is_untouched));
}

// Reconvergence

typedef enum {
    LANESIM_FLOW_NEXT,
    LANESIM_FLOW_BRANCH,
    LANESIM_FLOW_INDIRECT,
    LANESIM_FLOW_CALL,
    LANESIM_FLOW_RETURN,
    LANESIM_FLOW_EXIT,
    LANESIM_FLOW_TRAP,
    LANESIM_FLOW_OPEN,     // BSSY, SSY, PBK
    LANESIM_FLOW_CONVERGE, // BSYNC
    LANESIM_FLOW_POP,      // SYNC, BRK
    LANESIM_FLOW_BREAK,
    LANESIM_FLOW_YIELD,
    LANESIM_FLOW_SYNC, // WARPSYNC, BAR
} LanesimFlow;

typedef struct {
    uint64_t pc, next_pc; // the latter is that of the next in memory
    const char *text;
    uint32_t join; // its immediate post-dominator; LANESIM_NONE for the end of its function
    LanesimFlow flow;
    uint8_t region; // the convergence barrier that it opens, closes or leaves
} LanesimInstruction;

// Where each lane of a warp is.
typedef struct {
    uint64_t live;
    uint64_t held;                // those that wait for others at a barrier or a collective
    uint32_t next[LANESIM_LANES]; // the instruction of each live lane, as an index into the code
} LanesimLanes;

typedef struct {
    const LanesimInstruction *code;
    LanesimLanes lanes;
    uint32_t depth[LANESIM_LANES]; // how many calls each lane is in
    uint64_t stalled;              // known to be waiting for memory, if the policy `avoids_stalls`
    uint64_t kernel, block;
} LanesimWarp;

// An instruction that has just run. The warp already shows where its lanes went.
typedef struct {
    uint32_t instruction, depth;
    uint64_t active, enabled;
} LanesimIssued;

static inline uint64_t lanesim_free_lanes(const LanesimWarp *warp) {
    return warp->lanes.live & ~warp->lanes.held;
}

static inline uint64_t lanesim_lanes_at(const LanesimWarp *warp, uint64_t among,
                                        uint32_t instruction, uint32_t depth) {
    uint32_t there = 0;
    for (unsigned lane = 0; lane < LANESIM_LANES; lane++)
        there |= (uint32_t)((warp->lanes.next[lane] == instruction) & (warp->depth[lane] == depth))
                 << lane;
    return there & among;
}

// Those of `among` that are where its lowest is. It may be empty.
static inline uint64_t lanesim_first_path(const LanesimWarp *warp, uint64_t among) {
    return among ? lanesim_lanes_at(warp, among, warp->lanes.next[lanesim_lowest(among)],
                                    warp->depth[lanesim_lowest(among)])
                 : 0;
}

// The next instruction of a path, which must not be empty.
static inline const LanesimInstruction *lanesim_next_of(const LanesimWarp *warp, uint64_t path) {
    return &warp->code[warp->lanes.next[lanesim_lowest(path)]];
}

// Of an instruction's lanes, those that hardware runs first: the fewest that went one way, and on a
// tie those that went straight on.
static inline uint64_t lanesim_leading_path(const LanesimWarp *warp, LanesimIssued issued) {
    uint64_t left = issued.active & warp->lanes.live;
    uint64_t best = lanesim_first_path(warp, left);
    left &= ~best;
    for (uint64_t path = 0; (path = lanesim_first_path(warp, left)); left &= ~path) {
        unsigned goes_on =
            lanesim_next_of(warp, path)->pc == warp->code[issued.instruction].next_pc;
        best = lanesim_count(path) < lanesim_count(best) + goes_on ? path : best;
    }
    return best;
}

// Policies

typedef enum {
    LANESIM_SCHEDULER = 1,
    LANESIM_PLACEMENT,
    LANESIM_PREFETCH,
    LANESIM_BYPASS,
    LANESIM_REPLACEMENT,
    LANESIM_DRAM,
    LANESIM_RECONVERGENCE,
    LANESIM_OBSERVER,
    LANESIM_PAGES,
} LanesimKind;

// It becomes the key POLICY.NAME.
typedef struct {
    const char *name;
    uint64_t value, least, most; // the first is the default
    const char *meaning;
} LanesimParameter;

// A policy needs the hooks of its kind, and may have any of the events. Leave the others NULL.
typedef struct {
    const char *name; // in lower case, with digits, '-' and '_'
    LanesimKind kind;
    // For the three kinds that belong to a cache, where --plugin puts it: LANESIM_SM (the default),
    // LANESIM_L2 or both. For an observer, the nodes that it watches; by default all.
    unsigned units;
    size_t state_bytes;
    LanesimParameter parameters[LANESIM_MOST_PARAMETERS];
    const char *counters[LANESIM_MOST_COUNTERS]; // each becomes the metric POLICY__NAME.sum

    // LANESIM_SCHEDULER: one of `ready`, which is never empty; or LANESIM_NONE to leave the cycle
    // unused.
    uint32_t (*pick_warp)(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready);

    // LANESIM_PLACEMENT: an SM with room, or LANESIM_NONE to wait until some block ends. A cluster
    // goes to that SM's GPC. It is asked only when some SM has room.
    uint32_t (*place)(const LanesimNode *node, const LanesimBlock *block);

    // LANESIM_PREFETCH: after each load, lists what to fetch and returns how many it has listed.
    // The cache drops those that it has, has asked for, or has no MSHR for.
    uint32_t (*prefetch)(const LanesimNode *node, const LanesimRequest *request,
                         LanesimOutcome outcome, LanesimPrefetch list[LANESIM_MOST_PREFETCHES]);

    // LANESIM_BYPASS: whether the data that have come for a load should not be kept. It is asked
    // only if keeping them would take a new line.
    bool (*bypass)(const LanesimNode *node, const LanesimRequest *fill);

    // LANESIM_REPLACEMENT: `set` is `set_bytes` of state, which is zero while the set is empty.
    // `touch` is told whenever a request or a fill finds its line, and may be NULL. A set is
    // asked for a victim only when it is full.
    size_t set_bytes;
    void (*touch)(const LanesimNode *node, void *set, uint32_t way, const LanesimRequest *request);
    void (*insert)(const LanesimNode *node, void *set, uint32_t way, const LanesimRequest *request);
    uint32_t (*victim)(const LanesimNode *node, void *set, const LanesimRequest *request);

    // LANESIM_DRAM: the index of the entry to serve next. If its row is not ready the bus waits,
    // and the policy is asked again then, or when another request arrives.
    uint32_t (*pick_request)(const LanesimNode *node, const LanesimDramQueue *queue);

    // LANESIM_RECONVERGENCE: some free lanes that are at one instruction. It may be asked again
    // before they run. If it picks none, those that min-pc would pick are run. Lanes that are at
    // the same collective, or have just been let go by the same barrier, are added to them.
    // `follow` may be NULL.
    uint64_t (*pick_lanes)(const LanesimNode *node, const LanesimWarp *warp);
    void (*follow)(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued);
    bool avoids_stalls;
    const char *habit; // ends "the lanes wait for ever, because"

    // LANESIM_PAGES: `home` is asked when a request finds a page with no home on the GPU. It is
    // asked again at each request for a page that it has left on the host. `pick_page` gives the
    // index of the managed page to evict, among the least recently used; if it is NULL, the first
    // goes.
    uint32_t (*home)(const LanesimNode *node, const LanesimPage *page,
                     const LanesimRequest *request);
    uint32_t (*pick_page)(const LanesimNode *node, const LanesimPage *candidates, uint32_t count);

    // Events of the policy's own node.
    void (*start)(const LanesimNode *node);
    void (*stop)(const LanesimNode *node); // must free what it has allocated; too late to count
    void (*begin_warp)(const LanesimNode *node, const LanesimOrigin *warp);
    void (*end_warp)(const LanesimNode *node, const LanesimOrigin *warp);
    void (*issue)(const LanesimNode *node, const LanesimRecord *record);
    void (*access)(const LanesimNode *node, const LanesimRequest *request, LanesimOutcome outcome);
    void (*fill)(const LanesimNode *node, const LanesimRequest *request);
    void (*evict)(const LanesimNode *node, const LanesimEviction *eviction);
} LanesimPolicy;

typedef struct {
    uint64_t version;                     // first in every version of this header
    const LanesimPolicy *const *policies; // ends with NULL
} LanesimPlugin;

extern __attribute__((visibility("default"))) const LanesimPlugin lanesim_plugin;

// A plug-in ends with this. It gives the version of the header that it was written for, and then
// the address of each of its policies: LANESIM_PLUGIN(1, &mine);
#define LANESIM_PLUGIN(version, ...)                                                               \
    const LanesimPlugin lanesim_plugin = {version,                                                 \
                                          (const LanesimPolicy *const[]){__VA_ARGS__, NULL}}
