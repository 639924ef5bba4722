// A launch while it executes. For the files of sim/exec.
#pragma once

#include "isa/micro/accessors.h"
#include "sim/exec/backend.h"
#include "sim/exec/jit/translation.h"

typedef struct RunningCluster RunningCluster;

enum { SHARED_GRANULE = 128 };

// A state that a warp was in during a check for endless spinning.
typedef struct {
    uint64_t check; // the number of that check
    uint64_t hash, executed;
    uint32_t instruction;
    bool repeats;
    LaneMask ran; // since
} LoopMark;

struct SourceWarp {
    Executor *executor;
    RunningBlock *block;
    unsigned index; // in the block
    void *registers;
    uint8_t *stack; // each lane's in turn
    uint64_t executed;
    uint32_t last_instruction;
    LoopMark loop;
    Steerer steerer; // all zero if there is none
};

struct RunningBlock {
    SourceBlock base;
    Executor *executor;
    Dim3 position;
    uint8_t *shared;
    bool *barrier_opened; // since this was last cleared
    RunningCluster *cluster;
    unsigned rank;
    RunningBlock *next_made;
};

struct RunningCluster {
    RunningBlock *blocks[MAX_CLUSTER_BLOCKS];
    unsigned open_blocks;
    RunningCluster *next_spare;
};

enum { FIRST_SPIN_CHECK = 1 << 16 }; // in instructions

typedef struct {
    uint64_t due; // the count of instructions at which a check begins, or began
    uint64_t checks;
    uint64_t next_count; // when the warps are next looked over
    bool checking, block_started;
    bool was_proved; // by the last check
} SpinWatch;

// See DomainOps. The vendor's machine follows it in memory.
typedef struct {
    _Alignas(HOST_LINE_BYTES) Executor *executor;
    StoreBuffer stores;
    uint64_t executed; // and not yet added to the executor's count
    Error report;      // of its fault, made at once: the block may be reused before it settles
    bool is_past_end;  // of the last address that it looked up
    bool went_past_end, reads_host_memory;
    ReachedAllocations reached; // and not yet added to the executor's
} Domain;

struct Executor {
    Source base;
    const Backend *backend;
    Machine *machine; // of which each domain has a copy
    char *domains;
    size_t domain_bytes, domain_count, domains_holding;
    FaultKind fault; // that has been reported
    LaunchRequest request;
    DeviceMemory *memory;
    size_t register_bytes, written_bytes; // of a warp
    uint64_t launch_memory;               // the address of its arguments and the like

    Translation *translation; // the kernel's own, which outlasts the launch
    Lowering lowering;

    RunningBlock *blocks;
    RunningCluster *opening, *spare_clusters;
    uint64_t next_block; // those before it have been opened or cancelled
    uint64_t cancellations_left;

    uint64_t executed;
    SpinWatch watch;
    AccessLog access_log;

    FixedPoint *fixed_point; // NULL unless it could become one
    ReachedAllocations reached;
    bool is_watched;        // what it is expected to reach has been hashed
    bool has_other_effects; // than on those allocations
    bool changed_nothing;
};

// What a kernel's code needs of its surroundings.
typedef struct {
    Instruction *instructions;
    size_t count;
    uint64_t address;
    unsigned register_rows, written_rows; // it can write only the first of them
    uint32_t static_shared_end, dynamic_shared_start;
    bool has_dynamic_stack;
} KernelCode;

INLINED Domain *domain_at(const Executor *executor, size_t index) {
    return (Domain *)(executor->domains + index * executor->domain_bytes);
}

INLINED Domain *domain_of(const SourceWarp *warp) {
    return domain_at(warp->executor, warp->block->base.domain);
}

INLINED Machine *machine_in(Domain *domain) {
    return (Machine *)(domain + 1);
}

static inline Executor *executor_behind(const Machine *machine) {
    return ((const Domain *)machine->owner)->executor;
}

extern const DomainOps executor_domain_ops;
// Adds the domain's instructions to the executor's, and reports what it has to.
void settle_domain(Domain *domain);
void free_domains(Executor *executor);

void executor_set_up(Executor *executor, Machine *machine, KernelCode code);
// Zeros that last until the launch ends. There is one such range.
uint8_t *executor_launch_memory(Executor *executor, uint64_t bytes, Error *error);

// A cluster's blocks must be opened one after another.
SourceBlock *executor_open_block(Source *source, uint64_t from);
void executor_close_block(Source *source, SourceBlock *closed);
void executor_close(Source *source);
void executor_settle(Source *source, Tally *tallies);
void executor_log_accesses(Source *source);
bool cancel_cluster(Machine *machine, uint32_t *position);
void free_blocks(Executor *executor);

static inline bool is_known_to_loop(const SourceWarp *warp) {
    return warp->loop.check == warp->executor->watch.checks && warp->loop.repeats;
}

bool is_spinning(const Source *source);
void begin_spin_check(Executor *executor);
// Call after a warp's every instruction, which `lanes` ran, while a check is due. True if nothing
// can change any more.
bool spins_for_ever(SourceWarp *warp, LaneMask lanes);
// After that: if the reason is that some lanes of a warp never get a turn, says so.
void explain_starvation(const Executor *executor, Text *text);

// How many of `most` instructions the warp may run before it is accounted for.
static inline uint64_t steps_allowed(const SourceWarp *warp, uint64_t most) {
    const Executor *executor = warp->executor;
    if (executor->watch.checking && !is_known_to_loop(warp))
        return 1; // each of its states must be seen
    return executor->request.max_instructions
               ? min_u64(most, executor->request.max_instructions - warp->executed)
               : most;
}

// Looks for hangs, and reports a fault.
void check_warp(SourceWarp *warp, LaneMask lanes);

// The warp has run `count` more instructions. The last had `index`, and `lanes` were at it.
static inline void account(SourceWarp *warp, Domain *domain, uint64_t count, uint32_t index,
                           LaneMask lanes, bool runs_off_end) {
    const Executor *executor = warp->executor;
    const Machine *machine = machine_in(domain);
    warp->last_instruction = index;
    warp->executed += count;
    domain->executed += count;
    if (runs_off_end || machine->fault || warp->executed == executor->request.max_instructions ||
        executor->executed + (machine->store_buffer ? 0 : domain->executed) >= executor->watch.due)
        check_warp(warp, lanes);
}

// `state` is the vendor's own of the warp. The frame's other fields are large, and need no value.
INLINED void begin_frame(NativeFrame *frame, const SourceWarp *warp, void *state, Machine *machine,
                         LaneMask threads, Tally *tallies) {
    frame->warp = state;
    frame->machine = (uint8_t *)machine;
    frame->registers = warp->registers;
    frame->shared = warp->block->shared;
    frame->accessors = native_accessors[warp->executor->lowering.lanes > 32];
    frame->tallies = tallies;
    frame->threads = threads;
}

// Adds where the warp last was.
void describe_place(const SourceWarp *warp, Text *text);

// A call to the host cannot be held back, so it ends a dry run.
static inline bool may_call_host(Machine *machine) {
    if (machine->store_buffer)
        machine_fault(machine, FAULT_TRAP, 0, "it calls the host");
    else
        executor_behind(machine)->has_other_effects = true;
    return !machine->store_buffer;
}

// For free in a kernel.
void heap_free(Machine *machine, unsigned lane, uint64_t address);
