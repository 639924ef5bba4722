// The insides of the checker, for the files of sim/check.
#pragma once

#include "sim/check/checker.h"
#include "sim/check/shadow.h"
#include "sim/check/sites.h"

// A command that can touch memory, or the host between two of its calls. Commands that are in order
// share a chain, which keeps their clocks short. It lasts while shadow memory names it.
struct CheckedWork {
    CheckedWork *next;
    uint64_t serial;
    uint64_t precedes; // the serial of the last work that was found to follow it
    uint32_t chain, position;
    VectorClock *before, *early; // as in Causality, with what it has learnt through flags
    CommandKind kind;            // COMMAND_HOST_WAIT for the host
    uint64_t stream;
    char *place; // of the host's access
    bool is_open, is_marked;
    bool talks_to_host; // through flags, so the host may know how far it has got

    // Of a launch.
    uint64_t launch;
    const Sites *sites;
    Dim3 grid, block, cluster;
};

// One execution of an instruction, or several between which its warp took part in no ordering; or
// all that a copy does. An agent is whatever does things in order and can be waited for: a warp,
// its copies, or those that signal one mbarrier.
typedef struct {
    CheckedWork *work;
    uint32_t agent, time;
    uint32_t site, block;
    uint32_t origin; // of the undefined value that it stored, or 0
    uint8_t warp;
    uint8_t ending;
    bool is_repeat; // it stored what an unordered store already had
    bool releases;
} Access;

// An access or a barrier, as a finding would name it.
typedef struct {
    const CheckedWork *work;
    const Site *site;
    uint32_t block;
    uint8_t warp;
    Touch touch;
    const char *action; // NULL to describe the touch
} Witness;

// How far apart two accesses are. A mistake's advice is that for its widest pair.
typedef enum { IN_WARP, IN_BLOCK, IN_CLUSTER, IN_LAUNCH, BETWEEN_COMMANDS, REACH_COUNT } Reach;

typedef struct {
    Finding finding;
    Reach reach;
} PendingFinding;

typedef struct CheckedLaunch CheckedLaunch;

struct Checker {
    CheckerClient client;
    Shadow global;
    uint64_t bytes_used;
    uint64_t clock_bytes; // at the last collection
    AddressTable fresh;   // the allocations whose unwritten bytes are uninitialised
    Buffer buffers[8];    // that were found last
    unsigned next_buffer;

    ARRAY(Access) accesses; // by number; 0 is not used
    ARRAY(uint32_t) spare_accesses;
    size_t collect_at; // a count of accesses
    CheckedWork *works;
    uint64_t serials;

    VectorClock *host, *begun;
    ARRAY(uint32_t) chains; // the last position in each; the first is the host's

    NameTable kernel_keys;
    ARRAY(Sites *) kernels;
    ARRAY(CheckedLaunch *) launches;

    AddressTable pending_table;
    ARRAY(PendingFinding *) pending;
};

// Clocks that are joined in one after another, as at a barrier.
typedef struct {
    VectorClock *clock;
    VectorClock *absorbed; // the last one, which the next warp probably has too
} Gathering;

// Lanes that know the same.
typedef struct {
    LaneMask lanes;
    VectorClock *clock;
} LaneGroup;

// A lane's undefined values. An origin is one more than the index of the load that they came from.
// It has this bit too while the value may be a struct's padding that is only being copied.
#define MAY_BE_PADDING (UINT32_C(1) << 30)

typedef struct {
    LaneMask lanes[VALUE_COUNT];
    uint32_t origins[VALUE_COUNT];
    unsigned count; // of the values that have any
} Undefined;

// A thread that ended without coming to a barrier that others wait at.
typedef struct {
    Witness effect;  // its last; no site if there is no such thread
    Witness barrier; // no site until one has opened without it
} Absentee;

enum { MOST_LOADED_WORDS = 4, REMEMBERED_GROUPS = 64, RECENT_ACCESSES = 16, WARP_LANES_APART = 32 };

typedef struct CheckedBlock CheckedBlock;
typedef struct CheckedCluster CheckedCluster;
typedef struct CheckedMbarrier CheckedMbarrier;

// The agent that stands for the launch before a dependent one.
enum { PRIOR_LAUNCH = 0 };

// All that the checker keeps for a running warp.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): its fields are grouped by their use
typedef struct {
    CheckedBlock *block;
    uint8_t index;
    LaneMask live;

    // Its time goes up whenever it lets others know of its accesses.
    uint32_t agents[ENDING_COUNT]; // 0 until it is needed
    uint32_t time;
    uint32_t synced;   // before this time each of its lanes knows of the others' accesses
    LaneMask unsynced; // the lanes that may have made accesses since then
    LaneGroup groups[WARP_LANES_APART];
    unsigned group_count;
    uint32_t recent_accesses[RECENT_ACCESSES];
    uint64_t sites_stored; // a bit for each index, modulo 64

    // What it waits for.
    LaneMask at_barrier, at_warp_barrier, at_mbarrier, at_cluster_barrier;
    unsigned barrier, barrier_threads;
    bool has_arrived, is_at_grid_barrier;
    uint32_t masks[WARP_LANES_APART];
    Witness barrier_place, warp_barrier_place;
    const char *collective; // that those at its own barrier wait to do
    const CheckedMbarrier *mbarrier;
    uint32_t cluster_arrivals;

    // For barriers that only some reach.
    LaneMask passed_by; // lanes that were not at the last barrier, and have not ended
    const Site *last_effect, *last_call;
    LaneMask last_effect_lanes;
    Absentee absentee;

    // Asynchronous work.
    uint32_t commit_times[REMEMBERED_GROUPS];
    uint32_t commits, awaited_time, mma_groups;
    uint32_t load_times[CONTROL_BARRIERS]; // of the last loads of tensor memory that hold each
    const Site *busy_mma;                  // whose registers have not been waited for
    uint32_t busy_mma_group;

    // What its fences have made visible, to its cluster and to all.
    VectorClock *fenced_near, *fenced_far;
    uint64_t sites_released; // since then; a bit for each index, modulo 64
    unsigned repeated_releases;
    VectorClock *acquired;
    LaneMask acquired_lanes;

    Undefined *undefined; // NULL until it has any
    ARRAY(uint32_t) stack;
} CheckedWarp;

typedef struct {
    Gathering gathered, fenced;
    unsigned arrived, expected; // warps; `expected` is 0 for all that are left
    bool has_waiter;
    Witness first;
} CheckedBarrier;

struct CheckedBlock {
    CheckedCluster *cluster;
    uint32_t index;
    unsigned rank, warps_left;
    CheckedWarp *warps;
    CheckedBarrier barriers[UNNAMED_BARRIER + 1];
    Gathering ended; // of the lanes that have
    // It has waited for a flag, and not emptied its L1 since. This is what it knew before that.
    bool has_stale_l1;
    VectorClock *known_to_l1;
    uint64_t last_flag; // the global address at which it last acquired something
    Absentee absentee;
};

// The clocks that have been released through flags, by address.
typedef struct {
    AddressTable table;
    ARRAY(VectorClock **) clocks;
    uint64_t addresses_seen; // a bit for each one's hash
} Flags;

// An access to another block's shared memory.
typedef struct {
    Witness witness;
    uint32_t agent, time;
} RemoteAccess;

struct CheckedCluster {
    CheckedLaunch *launch;
    CheckedBlock *blocks;
    size_t position; // among the launch's
    unsigned blocks_left;
    Shadow shadow; // of shared and tensor memory
    Flags flags;
    ARRAY(CheckedMbarrier *) mbarriers;
    Gathering arrivals;
    VectorClock *opened; // at the last opening of its barrier
    uint32_t openings;
    RemoteAccess *remote; // the last, by target and then by warp of the cluster; or NULL
};

// Why a value is undefined.
typedef struct {
    Witness witness;
    FindingKind kind;
    const char *advice;
} Origin;

struct CheckedLaunch {
    Checker *checker;
    CheckedWork *work;
    const Launch *launch;
    const Sites *sites;
    Error *error;
    AccessLog *access_log;
    unsigned warps, blocks; // in a block, and in a cluster
    uint32_t agents;
    AddressTable cluster_table;
    ARRAY(CheckedCluster *) clusters;
    Flags flags;
    Gathering grid_barrier;
    Origin *origins; // for each site
    // A trace does not say in what order flags were written and read.
    bool skips_global_races, skips_shared_races;
    bool skips_uninitialised;
};

// One instruction of a warp, or else a command or the host, as its touches are checked.
typedef struct {
    Checker *checker;
    CheckedWork *work;
    CheckedLaunch *launch; // this and the next three are NULL for what is no kernel
    CheckedWarp *warp;
    const Site *site;
    const Record *record;

    Access access;
    uint32_t number; // of the last access that it was given
    bool leaves_no_trace;
    bool overwrites_own_read; // so that lanes which store equal values lose updates

    LaneMask undefined_operand; // lanes that store an undefined value
    uint32_t operand_origin;
    LaneMask undefined_result;
    LaneMask undefined_words[MOST_LOADED_WORDS]; // in lanes that also loaded defined ones
    uint32_t result_origin;
} Visit;

// What a touch found in the bytes that it read.
typedef struct {
    bool has_defined, has_unwritten;
    uint8_t defined_words; // a bit for each of the first few
    uint32_t origin;       // of an undefined value that had been stored there
} Contents;

static inline const Access *access_of(const Checker *checker, Cell cell) {
    return &checker->accesses.items[cell >> CELL_LANE_BITS];
}

static inline Reach reach_between(const Access *a, const Access *b) {
    if (a->work != b->work)
        return BETWEEN_COMMANDS;
    if (a->block == b->block)
        return a->warp == b->warp ? IN_WARP : IN_BLOCK;
    uint32_t size = a->work->cluster.x * a->work->cluster.y * a->work->cluster.z;
    return size > 1 && a->block / size == b->block / size ? IN_CLUSTER : IN_LAUNCH;
}

static inline uint32_t index_of_site(const Visit *visit) {
    return (uint32_t)(visit->site - visit->launch->sites->sites.items);
}

static inline VectorClock *clock_of_lane(const CheckedWarp *warp, unsigned lane) {
    const LaneGroup *group = warp->groups;
    while (!(group->lanes >> lane & 1))
        group++;
    return group->clock;
}

// Where a shared or tensor address of the block is in its cluster's shadow.
static inline uint64_t place_in_cluster(const CheckedBlock *block, Space space, uint64_t address) {
    return (uint64_t)(space == SPACE_TENSOR) << 32 |
           (uint64_t)rank_at((uint32_t)address, block->rank) << RANK_SHIFT |
           (address & SHARED_OFFSET_MASK);
}

// checker.c
CheckedWork *work_create(Checker *checker, CommandKind kind);
// The number of an access like the visit's.
uint32_t number_access(Visit *visit);
// Frees the accesses that no cell names, if that is due. False if shadow memory is too large.
bool checker_make_room(Checker *checker, Error *error);
Buffer find_buffer(Checker *checker, uint64_t address);
const Sites *sites_of(Checker *checker, const Launch *launch);

// races.c
// Checks one touch against what shadow memory has at `place`, and leaves it there.
Contents check_touch(Visit *visit, Shadow *shadow, uint64_t place, const Touch *touch);

// plain.c
bool may_be_plain(const Visit *visit);
// Returns how many of the first touches it has checked. They have read only what is defined.
size_t check_plain_touches(Visit *visit, const Touch *touches, size_t count);

// conflicts.c
// Reports two accesses that are not ordered, unless they are allowed not to be.
void judge_conflict(Visit *visit, const Touch *touch, Cell cell, Plane plane, bool is_repeat);
void report_stale_read(Visit *visit, const Touch *touch, Cell write);

// memory.c
void check_accesses(Visit *visit);
void report_fault(const Visit *visit);
void check_remote_accesses(CheckedCluster *cluster);

// knowledge.c
void warp_begin(CheckedWarp *warp);
void warp_end(CheckedWarp *warp);
uint32_t agent_of(CheckedWarp *warp, Ending ending);
// Adds all that the lanes know, and have done so far.
void warp_publish(CheckedWarp *warp, LaneMask lanes, Gathering *gathering);
void warp_learn(CheckedWarp *warp, LaneMask lanes, VectorClock *clock);
// For a clock that already has all that they know.
void warp_adopt(CheckedWarp *warp, LaneMask lanes, VectorClock *clock);
void warp_learn_of(CheckedWarp *warp, LaneMask lanes, uint32_t agent, uint32_t time);
void warp_synchronise(CheckedWarp *warp, LaneMask lanes);
void gathering_add(Gathering *gathering, VectorClock *clock);
void gathering_clear(Gathering *gathering);

// barriers.c
void check_block_barrier(const Visit *visit);
void check_warp_barrier(const Visit *visit);
void check_cluster_barrier(const Visit *visit);
void check_exit(const Visit *visit);

// absences.c
void note_effect(const Visit *visit);
void note_arrival(const Visit *visit, const CheckedBarrier *barrier);
void note_warp_arrival(const Visit *visit, LaneMask mask);
void note_exit(const Visit *visit, LaneMask lanes);
void note_opening(Absentee *absentee, const Witness *barrier, LaneMask awaited);
void report_stalemate(const Visit *visit);

// mbarriers.c
void check_mbarrier(Visit *visit);
// Gives the visit the agent and the time of the mbarrier that a touch ends with.
void stamp_with_mbarrier(Visit *visit, const Touch *touch);
void free_mbarriers(CheckedCluster *cluster);

// asynchronous.c
// These come before and after the instruction's touches.
void begin_asynchronous(Visit *visit);
void end_asynchronous(const Visit *visit);

// flags.c
void check_fence(const Visit *visit);
// From a barrier, which has what the warp had fenced and more.
void inherit_fence(CheckedWarp *warp, VectorClock *fenced);
void check_grid_barrier(const Visit *visit);
// These come before and after one touch.
void acquire_flag(const Visit *visit, const Touch *touch);
void release_flag(const Visit *visit, const Touch *touch);
bool may_release(const Visit *visit);
uint64_t flags_bytes(const Flags *flags); // that their clocks take
void flags_free(Checker *checker, Flags *flags);

// undefined.c
// These come before and after the instruction's touches.
void read_operands(Visit *visit);
void write_results(Visit *visit);
void note_undefined(Visit *visit, const Touch *touch, FindingKind kind, const char *advice);
void report_use(const Visit *visit, uint32_t origin, LaneMask lanes, const char *action);

// launch.c
CheckedLaunch *launch_begin(Checker *checker, Causality *causality, const Source *source);
void launch_end(CheckedLaunch *launch);
CheckedBlock *checked_block(CheckedLaunch *launch, uint64_t index);
void checked_block_end(CheckedBlock *block);
void check_record(CheckedWarp *warp, const Record *record);

// witnesses.c
Witness witness_of(const Visit *visit, Touch touch);
Witness witness_of_lanes(const Visit *visit, LaneMask lanes, const char *action);

typedef struct {
    FindingKind kind;
    Reach reach;
    const char *advice;
    bool is_deliberate;
} Verdict;

// `second` may be NULL.
void report_finding(Checker *checker, Verdict verdict, const Witness *first, const Witness *second);
void flush_findings(Checker *checker);
