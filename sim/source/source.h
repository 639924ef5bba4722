// The one seam between where instructions come from and what times them.
//
// A source serves one launch. Its user opens blocks, peeks at what each warp would do next, and
// takes that step when the model issues it. Warps may be advanced in any order, and the source is
// told the time, so it may as well execute the instructions as replay them.
#pragma once

#include "isa/access_log.h"
#include "isa/tally.h"
#include "sim/base/clock.h"
#include "sim/base/error.h"
#include "sim/plugin/lanesim_plugin.h"
#include "sim/source/launch.h"

// The lanes of a warp that are at one instruction.
typedef struct {
    uint32_t instruction; // index into the launch's code
    LaneMask active;
    // From a source that executes, for users that do not model barriers themselves.
    bool blocked;   // at a barrier: it must not be issued yet
    bool gives_way; // its last instruction was part of a wait for some other warp
} Path;

// A warp that has become able to issue, or has ended.
typedef struct {
    uint16_t warp;
    bool from_barrier;
} Wakeup;

// What a source that forms warps of its own tells of an issue. It holds until the block's next.
// Such a source may be peeked at any time. A warp that it calls blocked is idle: it has nothing to
// run until another warp's issue wakes it.
typedef struct {
    uint16_t threads[WARP_LANES]; // the number in the block of each active lane's thread
    ARRAY(Wakeup) woken;          // The warp that issued is among them, unless it is now idle.
    bool forms_again;             // The block's warps had all stopped, and have new threads.
    bool moves_threads;           // Some of those last ran in another warp.
} FormedIssue;

// A capture may not tell which of the block's barriers an instruction used.
enum { UNNAMED_BARRIER = BLOCK_BARRIERS };

// One execution of an instruction by one warp.
typedef struct {
    uint32_t instruction;
    LaneMask active; // the lanes on this path
    LaneMask guard;  // those of them whose predicate was true
    unsigned operand_count;
    uint64_t operands[MAX_RECORD_OPERANDS];
    Addresses addresses;
    const FormedIssue *formed; // set only by a source that forms warps
} Record;

static inline void tally_merge(Tally *total, const Tally *part) {
    total->executed += part->executed;
    total->active_lanes += part->active_lanes;
    total->enabled_lanes += part->enabled_lanes;
    total->reviewed += part->reviewed;
}

static inline void tally_record(Tally *tallies, const Record *record) {
    tally_merge(&tallies[record->instruction],
                &(Tally){.executed = 1,
                         .active_lanes = count_bits(record->active),
                         .enabled_lanes = count_bits(record->guard)});
}

typedef LanesimLanes LanePlaces;

// Who chooses which of a warp's lanes run, as far as the search for hangs needs to know.
typedef struct {
    const void *state; // all that decides its choices
    size_t state_bytes;
    const char *habit; // why it may leave lanes waiting for ever
} Steerer;

typedef struct Source Source;
typedef struct SourceWarp SourceWarp;

typedef struct {
    uint64_t index;     // its number; see block_position
    SourceWarp **warps; // one for each warp of the block
    // Its user sets these on placing it.
    uint32_t sm;
    uint32_t domain; // see DomainOps; 0 if it has none
    uint16_t cluster_sms[MAX_CLUSTER_BLOCKS];
} SourceBlock;

typedef struct {
    // The warp's user will choose which lanes run, from before its first instruction. The warp then
    // keeps them together only at the barriers that the program asks for.
    void (*begin)(SourceWarp *warp, Steerer steerer);
    void (*locate)(const SourceWarp *warp, LanePlaces *places);
    // Runs some of `lanes`, which are at one instruction and not held. The record says which.
    void (*issue)(SourceWarp *warp, LaneMask lanes, Cycle now, Record *record);
} SteeringOps;

typedef struct {
    // The first block whose index is `from` or more, or NULL if there is none.
    SourceBlock *(*open_block)(Source *source, uint64_t from);
    void (*close_block)(Source *source, SourceBlock *block);

    // The warp's next instruction. False when it has finished. Called before each issue; once only,
    // for a recorded source.
    bool (*peek)(SourceWarp *warp, Path *path);
    void (*issue)(SourceWarp *warp, Cycle now, Record *record);

    void (*close)(Source *source);

    // May be NULL. Issues up to `most` instructions, one a cycle, with no records: each adds to its
    // tally. Stops sooner if the warp ends, is blocked or gives way. Returns how many it issued.
    uint64_t (*fast_forward)(SourceWarp *warp, Cycle now, uint64_t most, Tally *tallies);

    // May be NULL. Adds what a blocked warp waits for.
    void (*describe_wait)(const SourceWarp *warp, Text *text);
    // May be NULL. Peeks again, now that the `stalled` lanes are known to be waiting for memory.
    void (*avoid)(SourceWarp *warp, LaneMask stalled, Path *path);
    // Present if fast_forward is. Completes the tallies that it has added to, which may be read
    // only after this, and compiles the code that they show to be hot. No warp may be running.
    void (*settle)(Source *source, Tally *tallies);
    // May be NULL. For a user that wants only the tallies of the whole launch. The first comes
    // before any block is opened, and returns true if it has added them and the launch need not
    // run. Otherwise the second comes after the last block.
    bool (*recall)(Source *source, Tally *tallies);
    void (*remember)(Source *source, const Tally *tallies);
    const SteeringOps *steering; // NULL unless it executes warps that can split
    // May be NULL. Issues `count` straight instructions, in place of as many peeks and issues.
    void (*catch_up)(SourceWarp *warp, uint32_t count);
    // May be NULL. Sets `access_log`, before any block is opened. All its warps must then be issued
    // on one thread, and never be fast-forwarded.
    void (*log_accesses)(Source *source);
} SourceOps;

// How a source that executes keeps its results from depending on the host's threads. Each block
// belongs to a domain, such as an SM, and each domain has a store buffer. While a domain holds its
// stores there, only its own blocks see them, its faults are not yet reported, and it may run at
// the same time as any other that holds. It must then not be given an instruction that acts in
// order, such as a global atomic. Nothing else here may be called while any domain runs.
typedef struct {
    void (*provide)(Source *executor, uint32_t domains); // at least; none may be holding
    void (*hold)(Source *executor, uint32_t domain);
    // It then holds no longer. True if it has a fault, which stops the others only when reported.
    bool (*commit)(Source *executor, uint32_t domain);
    void (*report)(Source *executor, uint32_t domain);
    bool (*needs_one_thread)(const Source *executor); // for now

    // Lets any one cluster be opened and run in domain 0 to no effect, except on later dry runs. It
    // may take over the work of `cancellations` others. False if the launch cannot be dry-run, or
    // the last dry run went wrong.
    bool (*begin_dry_run)(Source *executor, uint64_t cancellations);
    // Dry runs then find these bytes in global memory, which must all be in one allocation.
    void (*pretend)(Source *executor, uint64_t address, const void *bytes, size_t count);
    void (*end_dry_runs)(Source *executor);

    // Whether all its warps were found to spin, and it has changed no memory since.
    bool (*is_spinning)(const Source *executor);
} DomainOps;

typedef enum {
    SPIN_MAY_END,     // something else may yet change what it reads
    SPIN_CHECK_AGAIN, // nothing can, if it is still spinning at the next check
    SPIN_HOPELESS,
} SpinVerdict;

// What an executor has found: every running warp is in a loop that changes nothing.
typedef struct {
    bool reads_host_memory;
    bool has_blocks_left; // that could start if it had the GPU to itself
} Spin;

// Whoever runs an executor knows what else runs. With no judge, a spin is hopeless.
typedef struct {
    SpinVerdict (*judge)(void *context, Spin spin);
    // How many warps could run, but are being passed over for good.
    uint64_t (*count_starved)(void *context);
    void *context;
} SpinJudge;

typedef struct {
    uint64_t instructions, block;
} LongestWarp;

struct Source {
    const SourceOps *ops;
    Launch launch;
    // A source that fails sets this, then acts as if its warps and blocks had ended.
    Error *error;
    // For a source whose warps can wait for one another, how many blocks they may expect to be
    // running at once. 0 for a recorded one that forms no warps.
    uint64_t resident_blocks;
    const DomainOps *domain_ops; // NULL for a recorded source
    Source *executor;            // what that acts on: this source, or one that it wraps
    SpinJudge spin_judge;        // set in the executor by its user
    AccessLog *access_log;       // to which each issue adds; or NULL
    // Different blocks' warps may be stepped on different threads, though not while a block is
    // opened or closed.
    bool allows_threads;
    LongestWarp
        longest; // of the blocks that an executor has closed, apart from dry runs that have ended
    bool runs_once;     // so that no block may be dry-run
    bool steals_work;   // Resident blocks take over unstarted ones, so dispatch them together.
    bool avoids_stalls; // so that it is worth telling of them
    bool forms_warps;   // Its warps are not the program's, and it counts their barriers itself.
    bool compacts;      // Its threads also move from one warp to another.
};

static inline uint64_t record_operand(const Record *record, unsigned index) {
    return index < record->operand_count ? record->operands[index] : 0;
}

static inline BulkKind record_copy_kind(const Record *record) {
    return (BulkKind)min_u64((uint32_t)record_operand(record, OPERAND_COPY_KIND), BULK_TO_BLOCK);
}

// For a source that wraps another: its user places a block after opening it.
static inline void pass_on_placement(const SourceBlock *outer, SourceBlock *inner) {
    inner->sm = outer->sm;
    inner->domain = outer->domain;
}

// Adds other lanes' execution of the same instruction.
void record_merge(Record *record, const Record *other);

static inline void source_close(Source *source) {
    if (source)
        source->ops->close(source);
}

static inline void source_settle(Source *source, Tally *tallies) {
    if (source->ops->settle)
        source->ops->settle(source, tallies);
}

enum { WARPS_DESCRIBED = 32 }; // in the report of a deadlock

// Opens the first cluster from block `*next` on, and moves that past it. Returns how many blocks it
// has, or 0 if none is left.
size_t source_open_cluster(Source *source, uint64_t *next, SourceBlock **blocks);

// Fails if the source promised other totals than those that were counted.
bool source_check_totals(Source *source, uint64_t warp_instructions, uint64_t thread_instructions);

typedef struct {
    void (*begin_warp)(void *context, uint64_t block, unsigned warp); // may be NULL
    bool (*record)(void *context, const Record *record);              // false stops the walk
    void *context;
    // May be NULL; or one for each instruction, which the source may add to in place of a record.
    Tally *tallies;
} RecordVisitor;

// Shows every record to `visitor` with no timing. A recorded source goes a warp at a time. Warps
// that execute take turns, and begin_warp is then called for all of a block's before its first
// record. False if the source fails.
bool source_walk(Source *source, RecordVisitor visitor);

// The same for one open block of a recorded source. False if the visitor stops it.
bool source_walk_block(Source *source, const SourceBlock *block, RecordVisitor visitor);
