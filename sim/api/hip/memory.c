// HIP's own calls about memory.
#include "sim/api/cuda/memory.h"
#include "sim/api/cuda/registry.h"
#include "sim/api/hip/hip.h"

typedef struct {
    int type, device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
} HipPointerAttributes;

API(hipFree, void *pointer) {
    Runtime *runtime = enter();
    wait_for_device(runtime);
    return leave(release_memory(runtime, pointer,
                                bit(MEMORY_DEVICE) | bit(MEMORY_MANAGED) | bit(MEMORY_PINNED)));
}

API(hipMemcpyWithStream, void *to, const void *from, size_t bytes, CopyKind kind, Handle stream) {
    CudaError status = cudaMemcpyAsync(to, from, bytes, kind, stream);
    return status ? status : cudaStreamSynchronize(stream);
}

// ROCm 5 has two types, host and device, and refuses other pointers.
API(hipPointerGetAttributes, HipPointerAttributes *attributes, void *pointer) {
    PointerAttributes found = {0};
    enter();
    CudaError status = cudaPointerGetAttributes(&found, pointer);
    if (status || (is_hip_5() && found.type == POINTER_UNREGISTERED))
        return leave(status ? status : cudaErrorInvalidValue);
    int type = is_hip_5() ? found.type == POINTER_DEVICE : (int)found.type;
    return leave(ANSWER(attributes,
                        ((HipPointerAttributes){type, found.device, found.on_device, found.on_host,
                                                found.type == POINTER_MANAGED, 0})));
}

API(hipMemGetAddressRange, void **start, size_t *bytes, const void *pointer) {
    const Allocation *allocation = device_find(enter()->device.memory, address_of(pointer));
    if (allocation && start)
        *start = host_pointer(allocation->address);
    if (allocation && bytes)
        *bytes = allocation->bytes;
    return leave(allocation ? cudaSuccess : cudaErrorSymbolNotFound);
}

// The host uses the pointer without asking first, so the code is loaded now.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is AMD's
EXPORT(void, __hipRegisterManagedVar, Binary *binary, void **pointer, const void *first_value,
       const char *name) {
    (void)first_value; // the code object has it too
    __cudaRegisterManagedVar(binary, pointer, name);
    uint64_t address = 0;
    uint64_t bytes = 0;
    if (find_variable(enter(), pointer, &address, &bytes))
        *pointer = host_pointer(address);
    unlock_runtime();
}
