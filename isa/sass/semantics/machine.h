// The state that SASS instructions act on, and what they need from their surroundings.
#pragma once

#include "isa/image.h"
#include "isa/machine.h"
#include "isa/mbarrier.h"
#include "isa/sass/decode.h"
#include "isa/sass/statement.h"

// One register of a warp. Keeping a register's lanes together is what lets them run as vectors.
typedef uint32_t Row[SASS_LANES];

enum { WINDOW_BYTES = 1 << 24, CONSTANT_BANKS = 18, BANK_BYTES = 1 << 16 };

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

// An entry of Pascal's stack: lanes that will go on from an instruction when it is popped.
typedef struct {
    uint32_t kind, next, lanes;
} Token;

// Pascal's condition code, as lane masks. A sum of three can carry twice.
typedef struct {
    uint32_t zero, sign, carry, second_carry, overflow;
} Flags;

typedef struct SassBlock SassBlock;
typedef struct LaneUniforms LaneUniforms;

// What every instruction reads comes first, in two lines of the host's cache.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
typedef struct {
    // Lane masks; a uniform one is all or nothing.
    _Alignas(HOST_LINE_BYTES) uint32_t predicates[2 * FIRST_UNIFORM_PREDICATE];
    Row *registers;
    SassBlock *block;
    unsigned index; // in its block
    uint32_t live;  // lanes that have not exited
    bool gives_way; // its last instruction waits for some other warp, or may have ended its wait
    // It is volatile so that no load joins it to another, and waits for two stores to end.
    volatile bool at_barrier;
    // What holds it, besides a block barrier.
    enum { NOT_HELD, HELD_BY_MBARRIER, HELD_BY_CLUSTER, HELD_BY_WARPGROUP } hold;
    unsigned barrier, barrier_warps; // the block barrier that its lanes are gathering at
    unsigned path_count;
    SassPath paths[SASS_LANES]; // the first is the one that runs
    uint32_t uniforms[ZERO_REGISTER + 9];
    uint32_t convergence[16];
    Row *thread_indices; // x, y and z
    Row return_pc[2];    // which the compiler uses as a spare pair of registers
    // What each lane brings to a collective: as it offered them, and as they were when all had
    // come.
    Row offered, exchanged;
    uint32_t offered_votes, exchanged_votes;
    uint8_t *local;         // each lane's stack in turn
    uint32_t stack_depth;   // how far below its top any of them has been accessed
    uint32_t reduced_count; // the result of its last reducing barrier
    bool reduced_all, reduces_with_and;
    uint64_t cluster_arrivals;
    uint64_t mma_groups, mma_groups_awaited; // that it has issued, and that its warpgroup must have
    uint32_t mbarrier;
    bool mbarrier_phase;

    Flags flags;
    ARRAY(Token) tokens;
    LaneUniforms *steered; // NULL unless its user chooses which lanes run; see steering.h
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
    SassBarrier barriers[BLOCK_BARRIERS];
    bool barrier_opened; // since this was last cleared
};

typedef struct {
    const uint8_t *data;
    uint32_t size;
} ConstantBank;

typedef struct {
    Machine base;
    unsigned arch, sm_count, warp_ids;
    uint32_t allocated_shared_bytes; // with what the system reserves
    ConstantBank banks[CONSTANT_BANKS];
    const Image *images; // a handle is a position here, counted from 1
    size_t image_count;

    // Between absolute code addresses and PCs in the listing. UINT64_MAX for what is not in it.
    uint64_t (*pc_of_address)(const Machine *machine, uint64_t address);
    uint64_t (*address_of_pc)(const Machine *machine, uint64_t pc);
    // Runs a function that the driver supplies, such as vprintf. False if none has that address.
    bool (*call_system)(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes);
    // Takes a cluster that has not started off the grid, and gives its first block's position.
    bool (*cancel_cluster)(Machine *machine, uint32_t *position);
} SassMachine;

INLINED const SassMachine *as_sass(const Machine *machine) {
    return (const SassMachine *)machine;
}

// The `bytes` at an address of one of the warp's lanes, or NULL if they are not all there.
INLINED uint8_t *machine_reach(Machine *machine, const SassWarp *warp, unsigned lane, Space space,
                               uint64_t address, uint64_t bytes) {
    if (space == SPACE_SHARED) {
        unsigned rank = rank_at((uint32_t)address, warp->block->rank);
        address &= SHARED_OFFSET_MASK;
        return rank < machine->cluster_blocks && lies_in_shared(machine, address, bytes)
                   ? warp->block->cluster[rank]->shared + address
                   : NULL;
    }
    if (space == SPACE_LOCAL)
        return lies_within(address, bytes, machine->stack_bytes)
                   ? warp->local + (size_t)lane * machine->stack_bytes + address
                   : NULL;
    return reach_global_bytes(machine, address, bytes);
}

// In code, the top byte of an address in the cluster's shared memory is a rank. This gives the form
// that records and machine_reach have.
INLINED uint32_t cluster_address(const SassWarp *warp, uint32_t address) {
    return in_block_of_rank(address, (unsigned)min_u64(address >> RANK_SHIFT, MAX_CLUSTER_BLOCKS),
                            warp->block->rank);
}

// The space that a generic address is in. Makes it an offset if that is a window.
INLINED Space resolve_generic(const SassWarp *warp, uint64_t *address) {
    Space space = window_of(*address);
    if (space != SPACE_GLOBAL)
        *address =
            space == SPACE_SHARED ? cluster_address(warp, (uint32_t)*address) : (uint32_t)*address;
    return space;
}
