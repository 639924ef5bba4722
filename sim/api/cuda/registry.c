#include "sim/api/cuda/registry.h"

#include "sim/api/cuda/properties.h"

// With -rdc the first pointer is to the linked code, which is all that we need.
typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} FatbinWrapper;

typedef struct {
    const void *host_address;
    const char *name;
    KernelState function;
} KernelEntry;

typedef struct {
    const void *host_address;
    const char *name;
    void **managed_pointer; // through which the host reaches a managed variable, or NULL
} VariableEntry;

struct Binary {
    const void *fatbin; // first, since NVIDIA's handle points to this too
    Module *module;

    ARRAY(KernelEntry) kernels;
    ARRAY(VariableEntry) variables;
    Binary *next;
};

static Binary *binaries; // under the runtime's lock

Module *module_of(Runtime *runtime, Binary *binary) {
    if (binary->module)
        return binary->module;
    Device *device = &runtime->device;
    unsigned arch = (unsigned)device->config.gpu_arch;
    Error error = {0};
    binary->module = module_load(device->memory, binary->fatbin, arch, &error);

    if (failed(&error))
        device_stop(device, &error);
    ARRAY_FOR_EACH(const VariableEntry, variable, &binary->variables) {
        uint64_t address = 0;
        uint64_t bytes = 0;
        if (variable->managed_pointer &&
            module_variable(binary->module, variable->name, &address, &bytes))
            *variable->managed_pointer = host_pointer(address);
        device->has_managed_variables |= variable->managed_pointer != NULL;
    }
    return binary->module;
}

static KernelState *function_of(Runtime *runtime, Binary *binary, KernelEntry *entry) {
    if (entry->function.kernel)
        return &entry->function;
    const Kernel *kernel = module_kernel(module_of(runtime, binary), entry->name);
    if (!kernel)
        return NULL;
    uint64_t allowed = default_shared_per_block(&runtime->device.config);
    entry->function =
        (KernelState){.kernel = kernel,

                      .max_dynamic_bytes = allowed - min_u64(allowed, kernel->static_shared_bytes),
                      .preferred_carveout = -1};
    return &entry->function;
}

KernelState *find_function(Runtime *runtime, const void *host_address) {
    for (Binary *binary = binaries; binary; binary = binary->next) {
        ARRAY_FOR_EACH(KernelEntry, entry, &binary->kernels) {
            KernelState *function =
                entry->host_address == host_address ? function_of(runtime, binary, entry) : NULL;
            if (function)
                return function;
        }
    }
    return NULL;
}

bool find_variable(Runtime *runtime, const void *host_address, uint64_t *address, uint64_t *bytes) {
    for (Binary *binary = binaries; binary && host_address; binary = binary->next) {
        ARRAY_FOR_EACH(const VariableEntry, entry, &binary->variables) {
            if (entry->host_address == host_address ||
                (entry->managed_pointer && *entry->managed_pointer == host_address))
                return module_variable(module_of(runtime, binary), entry->name, address, bytes);
        }
    }
    return false;
}

void reload_modules(Runtime *runtime) {
    for (Binary *binary = binaries; binary; binary = binary->next) {
        if (!binary->module)
            continue;
        module_free(binary->module);
        binary->module = NULL;
        ARRAY_FOR_EACH(KernelEntry, entry, &binary->kernels)
            entry->function.kernel = NULL;
        // The host asks only once where its managed variables are.
        ARRAY_FOR_EACH(const VariableEntry, entry, &binary->variables) {
            if (entry->managed_pointer)
                module_of(runtime, binary);
        }
    }
}

static Binary *add_binary(const void *image) {
    Binary *binary = NEW(Binary);
    *binary = (Binary){.fatbin = image, .next = binaries};
    binaries = binary;
    return binary;
}

Binary *load_binary(Runtime *runtime, const void *image) {
    Binary *binary = add_binary(image);
    module_of(runtime, binary);
    return binary;
}

// The module stays, since a graph may still hold one of its kernels.
void unregister_binary(Binary *binary) {
    binary->kernels.count = binary->variables.count = 0;
}

const void *register_kernel(Runtime *runtime, Binary *binary, const char *name) {
    const Kernel *kernel = module_kernel(module_of(runtime, binary), name);
    if (kernel && !find_function(runtime, kernel))
        ARRAY_PUSH(&binary->kernels,
                   (KernelEntry){.host_address = kernel, .name = kernel->mangled});
    return kernel;
}

// The functions below leave out the last parameters that nvcc passes, having no use for them.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's

EXPORT(Binary *, __cudaRegisterFatBinary, const FatbinWrapper *wrapper) {
    lock_runtime();
    Binary *binary = add_binary(wrapper->fatbin);
    unlock_runtime();
    return binary;
}

EXPORT(void, __cudaRegisterFatBinaryEnd, const Binary *binary) {
    (void)binary;
}

EXPORT(void, __cudaUnregisterFatBinary, Binary *binary) {
    lock_runtime();
    unregister_binary(binary);
    unlock_runtime();
}

EXPORT(void, __cudaRegisterFunction, Binary *binary, const void *host_address, const char *name) {
    lock_runtime();
    ARRAY_PUSH(&binary->kernels, (KernelEntry){.host_address = host_address, .name = name});
    unlock_runtime();
}

EXPORT(void, __cudaRegisterVar, Binary *binary, const void *host_address, const char *name) {
    lock_runtime();
    ARRAY_PUSH(&binary->variables, (VariableEntry){host_address, name, NULL});
    unlock_runtime();
}

EXPORT(void, __cudaRegisterManagedVar, Binary *binary, void **pointer, const char *name) {
    lock_runtime();
    ARRAY_PUSH(&binary->variables, (VariableEntry){pointer, name, pointer});
    unlock_runtime();
}

// Called before the host first touches a managed variable.
EXPORT(char, __cudaInitModule, Binary *binary) {
    module_of(enter(), binary);
    unlock_runtime();
    return 1;
}

// A kernel's handle is its host address, so either finds it.
API(__cudaGetKernel, const void **handle, const void *host_address) {
    return ANSWER(handle, host_address);
}

// NOLINTEND(bugprone-reserved-identifier)

API(cudaGetKernel, const void **handle, const void *host_address) {
    return leave(find_function(enter(), host_address) ? ANSWER(handle, host_address)
                                                      : cudaErrorInvalidDeviceFunction);
}
