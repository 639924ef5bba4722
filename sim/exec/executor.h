// The source that executes a kernel: each instruction runs when it is issued.
#pragma once

#include "isa/image.h"
#include "isa/machine.h"
#include "sim/exec/device_calls.h"
#include "sim/exec/fixed_points.h"
#include "sim/exec/jit/compiler.h"
#include "sim/source/source.h"

#include <stdio.h>

// A launch, and what its kernel must know of the GPU and the options.
typedef struct {
    const Command *command; // checked against the GPU's limits; it must outlive the source
    bool allows_overruns;   // into the gap behind an allocation
    bool skips_arithmetic;  // of MMAs and copies of tensors
    uint32_t stack_bytes;   // for each thread, if the kernel needs more than its frame; 0 for 1 KiB
    bool sums_on_host;      // and not as the GPU's tensor cores do
    unsigned gpu_arch;      // which may be newer than the kernel's
    uint32_t sm_count, sm_warps, dies;
    uint64_t resident_blocks;  // that the whole GPU holds at once
    uint64_t core_clock;       // in hertz
    uint64_t max_instructions; // for one warp, when there is no timing to bound it; 0 for no limit
    const Image *images;
    size_t image_count;
    uint64_t heap_bytes;       // that malloc in kernels may hand out
    uint64_t *allocator_state; // the address of what a kernel's own malloc keeps, or 0 for none yet
    FILE *printed;             // where device printf writes
    DeviceRuntime runtime;
    JitCompiler *compiler;
    FixedPoints *fixed_points;
} LaunchRequest;

// Decodes the kernel if this is its first launch. The floating-point environment must be
// the default one while it runs. If the kernel faults, `error` says where, as ERROR_SIMULATION (or
// ERROR_INPUT for what is not supported), and executor_fault says how.
Source *executor_open(DeviceMemory *memory, const LaunchRequest *request, Error *error);
FaultKind executor_fault(const Source *source);
