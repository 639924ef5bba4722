// A kernel launch, as its source describes it.
#pragma once

#include "isa/arch.h"
#include "isa/flow.h"
#include "isa/instruction.h"
#include "sim/base/clock.h"
#include "sim/base/memory_hints.h"
#include "sim/base/text.h"
#include "sim/source/function.h"

enum { MAX_BLOCK_THREADS = 4096, MAX_KERNEL_REGISTERS = 512 };
#define MAX_GRID_BLOCKS UINT32_MAX
#define MAX_SHARED_BYTES (UINT32_C(1) << 30)

typedef struct {
    uint32_t x, y, z;
} Dim3;

// Where a block of an excerpt ran.
typedef struct {
    uint32_t sm;
    Cycle start; // from the first block's; NEVER for one that waits for a place to come free
} Placement;

// A capture of only some SMs, with no addresses. Its grid is the blocks that they ran.
typedef struct {
    ARRAY(Placement) blocks;  // empty unless the launch is an excerpt
    ARRAY(char *) warp_names; // block by block; empty for a warp that is missing
    uint32_t sms;
    uint32_t resident_blocks; // that an SM was seen to hold at most; 0 if that is not known
    uint32_t busy_in_engine;  // SMs of a shader engine that were seen to work; likewise
} Excerpt;

// The shape and the code of one launch. A source that wraps another has a copy, which only borrows
// what the original owns.
struct Launch {
    char *mangled;
    char *source_name; // of the file that a trace's lines are in, or NULL
    uint64_t id;       // as numbered by whatever made the trace
    uint64_t stream;
    unsigned arch;
    unsigned lanes; // in a warp
    Dim3 grid, block, cluster;
    uint32_t registers;        // for each thread
    uint32_t scalar_registers; // for each warp; 0 if they are no limit
    uint32_t shared_bytes;     // for each block
    // The shared addresses of the kernel's own variables, if `has_access_logs`. Any others that it
    // can reach are reserved for the system, or are padding.
    uint32_t shared_first, shared_end;
    CacheHints hints;
    uint64_t code_address; // equal for launches of the same function
    bool untimed;          // runs only for its effect on the caches
    bool has_control_bits;
    bool has_access_logs;       // that tell more than its records do
    bool active_masks_inferred; // the capture merged them with the guard predicate
    ARRAY(Instruction) code;
    Function *function;    // NULL until the code has been decoded
    bool borrows_function; // and the code, which other launches share
    Excerpt excerpt;

    // Totals, for sources that know them in advance.
    uint64_t warp_instructions, thread_instructions;

    Notes notes;   // what a reader of the results should know about this source
    Notes defects; // signs of damage that do not prevent a replay
};

// Saturates, so that it is safe on sizes that have not been checked.
static inline uint64_t volume(Dim3 size) {
    uint64_t product = 0;
    return __builtin_mul_overflow((uint64_t)size.x * size.y, size.z, &product) ? UINT64_MAX
                                                                               : product;
}

static inline bool is_excerpt(const Launch *launch) {
    return launch->excerpt.blocks.count != 0;
}

static inline unsigned warps_per_block(const Launch *launch) {
    return (unsigned)(volume(launch->block) + launch->lanes - 1) / launch->lanes;
}

// The lanes of a block's warp that have a thread.
static inline LaneMask lanes_of_warp(const Launch *launch, unsigned warp) {
    uint64_t threads_left = volume(launch->block) - (uint64_t)warp * launch->lanes;
    return low_bits((unsigned)min_u64(threads_left, launch->lanes));
}

// The coordinates that have a linear index; x runs fastest.
static inline Dim3 position_in(Dim3 size, uint64_t index) {
    return (Dim3){(uint32_t)(index % size.x), (uint32_t)(index / size.x % size.y),
                  (uint32_t)(index / size.x / size.y)};
}

// Blocks are numbered cluster by cluster, and by rank within each. With clusters of one block that
// is their linear index.
Dim3 block_position(const Launch *launch, uint64_t number);
uint64_t block_number(const Launch *launch, Dim3 at);

// Whether the grid is a whole number of clusters, of a size that exists.
bool clusters_fit_grid(Dim3 cluster, Dim3 grid);

// "(x,y,z)"
Label label_dim3(Dim3 size);

// The coordinates of the block with that number.
Label label_block(const Launch *launch, uint64_t index);

// Fills in what follows from the opcode. Returns NULL, or why it cannot be simulated.
const char *decode_instruction(const Launch *launch, Instruction *instruction);
// On AMD, where a wave has one path, this is always FLOW_NEXT.
Flow flow_of(const Launch *launch, const Instruction *instruction);
void launch_free(Launch *launch);
// Frees only the code and the function.
void launch_free_function(Launch *launch);
