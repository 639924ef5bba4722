// The state that SASS instructions act on, and what they need from their surroundings.
#pragma once

#include "isa/image.h"
#include "isa/mbarrier.h"
#include "isa/sass/decode.h"
#include "isa/sass/statement.h"
#include "sim/base/text.h"
#include "sim/base/vectors.h"

// One register of a warp. Keeping a register's lanes together is what lets them run as vectors.
typedef uint32_t Row[SASS_LANES];

// Generic addresses of the two windows; far from any host or device address.
#define SHARED_WINDOW UINT64_C(0x1f0000000000)
#define LOCAL_WINDOW UINT64_C(0x1f0100000000)

enum { WINDOW_BYTES = 1 << 24, CONSTANT_BANKS = 18, BANK_BYTES = 1 << 16, NAMED_BARRIERS = 16 };

typedef enum { RUNS, AWAITS_CONVERGENCE, AWAITS_WARP, AWAITS_BLOCK } PathWait;

// Lanes that are at one instruction.
typedef struct {
    uint32_t next; // the instruction's index
    uint32_t lanes;
    uint32_t awaited; // a convergence barrier's number, or a mask of lanes
    uint8_t wait;
    bool yielded;
    bool apart;      // joins only paths that awaited the same lanes
    bool collective; // its next instruction works with the awaited lanes, wherever they are
} SassPath;

typedef struct SassBlock SassBlock;

typedef struct {
    SassPath paths[SASS_LANES]; // the first is the one that runs
    unsigned path_count;
    uint32_t live; // lanes that have not exited
    Row *registers;
    uint32_t predicates[2 * FIRST_UNIFORM_PREDICATE]; // lane masks; a uniform one is all or nothing
    uint32_t uniforms[ZERO_REGISTER + 9];
    uint32_t convergence[16];
    Row return_pc[2]; // which the compiler uses as a spare pair of registers
    // What each lane brings to a collective: as it offered them, and as they were when all had
    // come.
    Row offered, exchanged;
    uint32_t offered_votes, exchanged_votes;
    SassBlock *block;
    unsigned index; // in its block
    uint8_t *local; // each lane's stack in turn
    bool gives_way; // its last instruction says that it is waiting for some other warp
    bool at_barrier;
    unsigned barrier, barrier_warps; // the block barrier that its lanes are gathering at
    uint32_t reduced_count;          // the result of its last reducing barrier
    bool reduced_all, reduces_with_and;
    uint64_t cluster_arrivals;
    uint64_t mma_groups, mma_groups_awaited; // that it has issued, and that its warpgroup must have
    // What holds it, besides a block barrier.
    enum { NOT_HELD, HELD_BY_MBARRIER, HELD_BY_CLUSTER, HELD_BY_WARPGROUP } hold;
    uint32_t mbarrier;
    bool mbarrier_phase;
} SassWarp;

typedef struct {
    unsigned arrived, expected; // warps; `expected` is 0 for all that are left
    uint32_t threads, true_threads;
} SassBarrier;

enum { TENSOR_LANES = 128, TENSOR_COLUMNS = 512, COLUMN_UNIT = 32 };

// Each block has a tensor memory of its own. Timing makes those on an SM take turns.
typedef uint32_t TensorColumn[TENSOR_LANES];

struct SassBlock {
    SassBlock **cluster; // by rank, and then NULL
    unsigned rank;
    TensorColumn *tensor_memory; // NULL until it is needed
    uint32_t tensor_units;       // a bit for each COLUMN_UNIT that is allocated
    uint32_t position[3];
    const uint32_t *sm; // where it is running
    uint8_t *shared;
    SassWarp **warps;
    unsigned warp_count, warps_left;
    SassBarrier barriers[NAMED_BARRIERS];
    bool barrier_opened; // since this was last cleared
};

typedef enum {
    FAULT_NONE,
    FAULT_ILLEGAL_ADDRESS,
    FAULT_MISALIGNED_ADDRESS,
    FAULT_ILLEGAL_INSTRUCTION, // one that lanesim does not support
    FAULT_BAD_PC,
    FAULT_TRAP,
    FAULT_ASSERT,
    FAULT_HANG,
} FaultKind;

typedef struct {
    const uint8_t *data;
    uint32_t size;
} ConstantBank;

typedef struct Machine Machine;

// What is the same for all of a launch's warps.
struct Machine {
    Row (*thread_indices)[3]; // x, y and z, for each warp of a block
    uint32_t shared_bytes, stack_bytes;
    uint32_t instruction_count, cluster_blocks;
    uint64_t core_clock;
    ConstantBank banks[CONSTANT_BANKS];
    const Image *images; // a handle is a position here, counted from 1
    size_t image_count;

    // Global addresses are host addresses. This range is known to be valid, and `reach_global`
    // moves it to the allocation that holds `address`, if there is one.
    uint64_t valid_start, valid_bytes;
    void (*reach_global)(Machine *machine, uint64_t address);

    // Between absolute code addresses and PCs in the listing. UINT64_MAX for what is not in it.
    uint64_t (*pc_of_address)(const Machine *machine, uint64_t address);
    uint64_t (*address_of_pc)(const Machine *machine, uint64_t pc);

    // Runs a function that the driver supplies, such as vprintf. False if none has that address.
    bool (*call_system)(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes);

    // Takes a cluster that has not started off the grid, and gives its first block's position.
    bool (*cancel_cluster)(Machine *machine, uint32_t *position);

    // Set by whatever could end a wait: a change to memory, a look at the clock, a system call.
    // Stores compare old and new only while it is clear.
    bool disturbed;

    FaultKind fault;
    unsigned fault_lane;
    Text fault_text;
};

// Only the first fault is kept.
void machine_fault(Machine *machine, FaultKind kind, unsigned lane, const char *format, ...)
    PRINTF_LIKE(4);

INLINED bool lies_within(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset < size && bytes <= size - offset;
}

// The `bytes` at an address of one of the warp's lanes, or NULL if they are not all there.
INLINED uint8_t *machine_reach(Machine *machine, const SassWarp *warp, unsigned lane, Space space,
                               uint64_t address, uint64_t bytes) {
    if (space == SPACE_SHARED) {
        unsigned rank = rank_at((uint32_t)address, warp->block->rank);
        address &= SHARED_OFFSET_MASK;
        return rank < machine->cluster_blocks && lies_within(address, bytes, machine->shared_bytes)
                   ? warp->block->cluster[rank]->shared + address
                   : NULL;
    }
    if (space == SPACE_LOCAL)
        return lies_within(address, bytes, machine->stack_bytes)
                   ? warp->local + (size_t)lane * machine->stack_bytes + address
                   : NULL;
    if (!lies_within(address - machine->valid_start, bytes, machine->valid_bytes))
        machine->reach_global(machine, address);
    if (!lies_within(address - machine->valid_start, bytes, machine->valid_bytes))
        return NULL;
    return (uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): they are the same
}

// In code, the top byte of an address in the cluster's shared memory is a rank. This gives the form
// that records and machine_reach have.
INLINED uint32_t cluster_address(const SassWarp *warp, uint32_t address) {
    return in_block_of_rank(address, (unsigned)min_u64(address >> RANK_SHIFT, MAX_CLUSTER_BLOCKS),
                            warp->block->rank);
}

// The space that a generic address is in. Makes it an offset if that is a window.
INLINED Space resolve_generic(const SassWarp *warp, uint64_t *address) {
    uint64_t window = *address & ~(uint64_t)UINT32_MAX;
    if (window != SHARED_WINDOW && window != LOCAL_WINDOW)
        return SPACE_GLOBAL;
    *address =
        window == SHARED_WINDOW ? cluster_address(warp, (uint32_t)*address) : *address - window;
    return window == SHARED_WINDOW ? SPACE_SHARED : SPACE_LOCAL;
}
