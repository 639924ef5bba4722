// What a program registers as it starts: its device code, and the host addresses by which it names
// kernels and variables. Code is loaded when it is first needed.
#pragma once

#include "sim/runtime/cuda/runtime.h"

typedef struct {
    const Kernel *kernel;
    unsigned virtual_arch;      // what __CUDA_ARCH__ was, divided by ten
    uint64_t max_dynamic_bytes; // of shared memory
    int preferred_carveout;
} Function;

// NULL if the address is not that of a kernel.
Function *find_function(Runtime *runtime, const void *host_address);

bool find_variable(Runtime *runtime, const void *host_address, uint64_t *address, uint64_t *bytes);

// Variables get their first values again, and kernels their first attributes.
void reload_modules(Runtime *runtime);
