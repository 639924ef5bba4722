// A loaded code object, and one of its kernels while it executes.
#pragma once

#include "isa/amdgpu/listing.h"
#include "isa/amdgpu/semantics/wave.h"
#include "sim/exec/running.h"

// A kernel, with the functions that it may call, made ready to run.
typedef struct {
    ARRAY(Instruction) instructions;
    AmdOperation *operations; // NULL until it is first launched
    Translation translation;
    uint32_t entry;
    unsigned register_rows;
} AmdCode;

typedef struct {
    Module base;
    CodeObject object;
    uint64_t address; // at which it is loaded
    AmdListing listing;
    AmdCode *code; // for each kernel
} AmdModule;

typedef struct {
    Executor base;
    AmdMachine machine;
    GridBarrier grid_barrier;
    const AmdKernel *kernel;
    const AmdCode *code;

    uint32_t first_scalars[SCALAR_REGISTERS]; // what every wave starts with
    WaveRow *thread_positions;                // for each wave of a workgroup

    Machine *caller;       // of the hostcall that is being served
    uint64_t hostcalls;    // the address of their buffer
    ARRAY(Bytes) messages; // of printf, while they arrive in pieces
    ARRAY(size_t) spare_messages;
} AmdExecutor;

bool amdgpu_load(Module *base, const void *image, unsigned arch, Error *error);
void amdgpu_unload(Module *base);
const AmdCode *amd_code_of(AmdModule *module, size_t index, Error *error);
void amd_code_free(AmdCode *code);

// Writes the arguments and the dispatch packet, and works out how waves start.
bool set_up_dispatch(AmdExecutor *executor, Error *error);
bool reads_dispatch_id(const Executor *executor);

// The buffer through which waves ask the host for printf and for memory.
uint64_t hostcall_buffer_bytes(const Executor *executor);
void set_up_hostcalls(AmdExecutor *executor, uint64_t address);
void serve_hostcalls(Machine *machine);
