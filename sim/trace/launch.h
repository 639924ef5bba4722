// A kernel launch, and the commands that surround launches.
#pragma once

#include "isa/arch.h"
#include "isa/flow.h"
#include "isa/instruction.h"
#include "sim/base/clock.h"
#include "sim/base/text.h"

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
} Excerpt;

typedef struct {
    char *mangled;
    uint64_t id; // as numbered by whatever made the trace
    uint64_t stream;
    unsigned arch;
    unsigned lanes; // in a warp
    Dim3 grid, block, cluster;
    uint32_t registers;        // for each thread
    uint32_t scalar_registers; // for each warp; 0 if they are no limit
    uint32_t shared_bytes;     // for each block
    uint64_t code_address;     // equal for launches of the same function
    bool untimed;              // runs only for its effect on the caches
    bool has_control_bits;
    bool active_masks_inferred; // the capture merged them with the guard predicate
    ARRAY(Instruction) code;
    Excerpt excerpt;

    // Totals, for sources that know them in advance.
    uint64_t warp_instructions, thread_instructions;

    Notes notes;   // what a reader of the results should know about this source
    Notes defects; // signs of damage that do not prevent a replay
} Launch;

// One more than the highest named barrier that its code can reach; 0 if it has none.
unsigned barriers_used(const Launch *launch);

// Trace files store these numbers.
typedef enum {
    COMMAND_LAUNCH = 0,
    COMMAND_COPY_TO_DEVICE = 1,
    COMMAND_COPY_TO_HOST = 2,
    COMMAND_COPY_ON_DEVICE = 3,
    COMMAND_FILL = 4,
    COMMAND_WAIT = 5, // later commands of `stream` follow the earlier ones of stream `from`
    COMMAND_KIND_COUNT
} CommandKind;

typedef struct {
    CommandKind kind;
    uint64_t stream;
    uint64_t to, from, bytes; // device addresses; 0 where one end is the host
    uint64_t launch;          // its position among the trace's launches
} Command;

// Saturates, so that it is safe on sizes that have not been checked.
static inline uint64_t volume(Dim3 size) {
    uint64_t product = 0;
    return __builtin_mul_overflow((uint64_t)size.x * size.y, size.z, &product) ? UINT64_MAX
                                                                               : product;
}

// Whether it has what a block would need to wait for another, besides atomics.
bool can_poll(const Launch *launch);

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
