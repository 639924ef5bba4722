// What a program registers as it starts: its device code, and the host addresses by which it names
// kernels and variables. Code is loaded when it is first needed.
#pragma once

#include "sim/api/cuda/runtime.h"

typedef struct {
    const Kernel *kernel;

    uint64_t max_dynamic_bytes; // of shared memory
    int preferred_carveout;
    Dim3 cluster; // that was set as an attribute, or all 0
    bool allows_large_clusters;
} KernelState;

// One fatbin, cubin or PTX text.
typedef struct Binary Binary;

// For the driver API, which has no host addresses. The image must last as long as the program.
Binary *load_binary(Runtime *runtime, const void *image);
void unregister_binary(Binary *binary);
Module *module_of(Runtime *runtime, Binary *binary);

// An address that stands for the kernel, or NULL if there is none of that name.
const void *register_kernel(Runtime *runtime, Binary *binary, const char *name);

// NULL if the address is not that of a kernel.
KernelState *find_function(Runtime *runtime, const void *host_address);

bool find_variable(Runtime *runtime, const void *host_address, uint64_t *address, uint64_t *bytes);

// Variables get their first values again, and kernels their first attributes.
void reload_modules(Runtime *runtime);

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is NVIDIA's
PUBLIC void __cudaRegisterManagedVar(Binary *binary, void **pointer, const char *name);
