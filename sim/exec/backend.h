// What each instruction set adds to the loader and the executor. Its own module, executor, block
// and warp each begin with the neutral one.
#pragma once

#include "sim/exec/executor.h"

typedef struct Executor Executor;
typedef struct RunningBlock RunningBlock;

typedef struct {
    size_t module_bytes, executor_bytes, machine_bytes, block_bytes, warp_bytes;

    // Lists the kernels and variables. The module is unloaded even if this fails.
    bool (*load)(Module *module, const void *image, unsigned arch, Error *error);
    void (*unload)(Module *module);
    // Decodes a kernel ahead of its first launch. NULL if there is little to gain.
    void (*decode)(Module *module, size_t kernel, Error *error);

    // Decodes the kernel if need be. Gives the executor its code and its machine, with
    // executor_set_up, its translation and lowering, and whatever the kernel expects to find in
    // memory.
    bool (*begin_launch)(Executor *executor, Error *error);
    void (*end_launch)(Executor *executor); // called even if that failed

    bool (*reads_launch_number)(const Executor *executor);

    void (*create_block)(RunningBlock *block); // once its cluster has its memory
    void (*reset_block)(RunningBlock *block);
    void (*free_block)(RunningBlock *block);

    // Of all that decides what a warp does next, besides its registers and memory.
    uint64_t (*hash_state)(const SourceWarp *warp, uint64_t seed);
    SourceOps source;
} Backend;

extern const Backend sass_backend, amdgpu_backend;

typedef struct {
    const char *name;
    uint64_t address, bytes;
} Variable;

struct Module {
    const Backend *backend;
    DeviceMemory *memory;
    ARRAY(Kernel) kernels;
    Function *functions; // one for each
    ARRAY(Variable) variables;
    const char *note;
};
