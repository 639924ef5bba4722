// A launch while it executes. For the files of sim/exec.
#pragma once

#include "sim/exec/code.h"
#include "sim/exec/executor.h"

#include <fenv.h>

typedef struct Executor Executor;
typedef struct RunningBlock RunningBlock;
typedef struct RunningCluster RunningCluster;

enum { SHARED_GRANULE = 128 };

// A state that a warp was in during a check for endless spinning.
typedef struct {
    uint64_t check; // the number of that check
    uint64_t hash, executed;
    uint32_t instruction;
    bool repeats;
} LoopMark;

struct SourceWarp {
    SassWarp state;
    Executor *executor;
    uint64_t executed;
    uint32_t last_instruction;
    LoopMark loop;
};

struct RunningBlock {
    SourceBlock base;
    SassBlock state;
    SourceWarp *warps;
    Row *registers;
    uint8_t *stacks;
    RunningCluster *cluster;
    RunningBlock *next_made;
};

struct RunningCluster {
    RunningBlock *blocks[MAX_CLUSTER_BLOCKS];
    SassBlock *states[MAX_CLUSTER_BLOCKS + 1];
    unsigned open_blocks;
    RunningCluster *next_spare;
};

enum { FIRST_SPIN_CHECK = 1 << 16 }; // in instructions

typedef struct {
    uint64_t due; // the count of instructions at which a check begins, or began
    uint64_t checks;
    uint64_t next_count; // when the warps are next looked over
    bool checking, reads_host_memory;
} SpinWatch;

struct Executor {
    Source base;
    SassMachine machine;
    LaunchRequest request;
    DeviceMemory *memory;
    const LoadedKernel *kernel;
    const Code *code;
    uint64_t launch_constants; // the address of bank 0
    RunningBlock *blocks;
    RunningCluster *opening, *spare_clusters;
    uint64_t next_block; // those before it have been opened or cancelled
    uint64_t executed;
    SpinWatch watch;
    fenv_t host_environment;
};

static inline Executor *executor_of(const Machine *machine) {
    return (Executor *)host_pointer((uintptr_t)machine - offsetof(Executor, machine));
}

// A cluster's blocks must be opened one after another.
SourceBlock *executor_open_block(Source *source, uint64_t from);
void executor_close_block(Source *source, SourceBlock *closed);
bool cancel_cluster(Machine *machine, uint32_t *position);
void free_blocks(Executor *executor);

// Builds constant bank 0, and points the machine at the other banks.
bool set_up_constants(Executor *executor, Error *error);

static inline bool is_known_to_loop(const SourceWarp *warp) {
    return warp->loop.check == warp->executor->watch.checks && warp->loop.repeats;
}

// Call after a warp's every instruction while a check is due. True if nothing can change any more.
bool spins_for_ever(SourceWarp *warp);

bool call_system(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes);

// Copies bytes from a generic address of one lane, or faults.
bool read_generic(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                  void *out, size_t bytes);

// Adds the zero-terminated string at a generic address, or faults.
bool read_generic_string(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                         Text *text);

// Returns how many arguments it took.
unsigned device_printf(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t format,
                       uint64_t arguments, Text *text);
