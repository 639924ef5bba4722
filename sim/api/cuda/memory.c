#include "sim/api/cuda/memory.h"

#include "sim/api/cuda/properties.h"
#include "sim/api/cuda/streams.h"

static uint64_t bytes_free_on(const Device *device) {
    return device->config.dram_size - device_bytes_of(device->memory, MEMORY_DEVICE);
}

CudaError allocate_memory(Runtime *runtime, void **pointer, size_t bytes, MemoryKind kind) {
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    if (!bytes)
        return cudaSuccess;
    if (kind == MEMORY_DEVICE && bytes > bytes_free_on(&runtime->device))
        return cudaErrorMemoryAllocation;
    uint64_t address = device_allocate(runtime->device.memory, bytes, kind);
    if (!address)
        return cudaErrorMemoryAllocation;
    ARRAY_PUSH(&runtime->allocations, address);
    *pointer = host_pointer(address);
    return cudaSuccess;
}

static void release_at(Runtime *runtime, size_t position) {
    device_release(runtime->device.memory, runtime->allocations.items[position]);
    runtime->allocations.items[position] = runtime->allocations.items[--runtime->allocations.count];
}

bool is_graph_allocation(const Runtime *runtime, const void *pointer) {
    ARRAY_FOR_EACH(const uint64_t, address, &runtime->graph_allocations) {
        if (*address == address_of(pointer))
            return true;
    }
    return false;
}

CudaError release_memory(Runtime *runtime, const void *pointer, uint64_t kinds) {
    if (!pointer || is_graph_allocation(runtime, pointer))
        return cudaSuccess;
    const Allocation *allocation = device_find(runtime->device.memory, address_of(pointer));
    for (size_t i = runtime->allocations.count; allocation && i-- > 0;) {
        if (runtime->allocations.items[i] == address_of(pointer) &&
            (kinds & bit(allocation->kind))) {
            release_at(runtime, i);
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidValue;
}

void free_all_memory(Runtime *runtime) {
    runtime->graph_allocations.count = 0;
    while (runtime->allocations.count)
        release_at(runtime, runtime->allocations.count - 1);
}

API(cudaMalloc, void **pointer, size_t bytes) {
    return leave(allocate_memory(enter(), pointer, bytes, MEMORY_DEVICE));
}

API(cudaMallocManaged, void **pointer, size_t bytes) {
    return leave(allocate_memory(enter(), pointer, bytes, MEMORY_MANAGED));
}

API(cudaMallocHost, void **pointer, size_t bytes) {
    return leave(allocate_memory(enter(), pointer, bytes, MEMORY_PINNED));
}

// All pinned memory is mapped and portable, so the flags change nothing.
API(cudaHostAlloc, void **pointer, size_t bytes) {
    return cudaMallocHost(pointer, bytes);
}

static CudaError allocate_rows(Runtime *runtime, void **pointer, size_t *pitch, Extent extent) {
    size_t bytes = 0;
    if (!pitch || extent.width > INT32_MAX)
        return cudaErrorInvalidValue;
    *pitch = round_up(extent.width, PITCH_ALIGNMENT);
    if (__builtin_mul_overflow(*pitch, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        return cudaErrorMemoryAllocation;
    return allocate_memory(runtime, pointer, bytes, MEMORY_DEVICE);
}

API(cudaMallocPitch, void **pointer, size_t *pitch, size_t width, size_t height) {
    return leave(allocate_rows(enter(), pointer, pitch, (Extent){width, height, 1}));
}

API(cudaMalloc3D, PitchedPointer *memory, Extent extent) {
    Runtime *runtime = enter();
    if (!memory)
        return leave(cudaErrorInvalidValue);
    *memory = (PitchedPointer){.width = extent.width, .height = extent.height};
    return leave(allocate_rows(runtime, &memory->pointer, &memory->pitch, extent));
}

API(cudaFree, void *pointer) {
    Runtime *runtime = enter();
    wait_for_device(runtime);
    return leave(release_memory(runtime, pointer, bit(MEMORY_DEVICE) | bit(MEMORY_MANAGED)));
}

API(cudaFreeHost, void *pointer) {
    Runtime *runtime = enter();
    wait_for_device(runtime);
    return leave(release_memory(runtime, pointer, bit(MEMORY_PINNED)));
}

API(cudaMemGetInfo, size_t *free_bytes, size_t *total_bytes) {
    const Runtime *runtime = enter();
    uint64_t size = runtime->device.config.dram_size;
    if (free_bytes)
        *free_bytes = bytes_free_on(&runtime->device);
    if (total_bytes)
        *total_bytes = size;
    return leave(cudaSuccess);
}

API(cudaHostRegister, void *pointer, size_t bytes) {
    Runtime *runtime = enter();
    if (!pointer || !bytes)
        return leave(cudaErrorInvalidValue);
    if (!device_register(runtime->device.memory, address_of(pointer), bytes))
        return leave(cudaErrorHostMemoryAlreadyRegistered);
    ARRAY_PUSH(&runtime->allocations, address_of(pointer));
    return leave(cudaSuccess);
}

API(cudaHostUnregister, void *pointer) {
    Runtime *runtime = enter();
    wait_for_device(runtime);
    CudaError status = release_memory(runtime, pointer, bit(MEMORY_REGISTERED));
    return leave(status ? cudaErrorHostMemoryNotRegistered : cudaSuccess);
}

API(cudaHostGetDevicePointer, void **on_device, void *on_host) {
    bool mapped = residence_of(&enter()->device, address_of(on_host)) == IN_PINNED_MEMORY;
    return leave(mapped ? ANSWER(on_device, on_host) : cudaErrorInvalidValue);
}

static PointerAttributes describe_pointer(const Device *device, void *pointer) {
    enum { NO_DEVICE = -2 };
    Residence residence = residence_of(device, address_of(pointer));
    if (residence == IN_PAGEABLE_MEMORY)
        return (PointerAttributes){POINTER_UNREGISTERED, NO_DEVICE, NULL, pointer};
    if (residence == IN_PINNED_MEMORY)
        return (PointerAttributes){POINTER_HOST, 0, pointer, pointer};
    if (device_find(device->memory, address_of(pointer))->kind == MEMORY_MANAGED)
        return (PointerAttributes){POINTER_MANAGED, 0, pointer, pointer};
    return (PointerAttributes){POINTER_DEVICE, 0, pointer, NULL};
}

API(cudaPointerGetAttributes, PointerAttributes *attributes, void *pointer) {
    const Runtime *runtime = enter();
    return leave(ANSWER(attributes, describe_pointer(&runtime->device, pointer)));
}

// Managed memory never migrates, so hints about it are only checked. The parameters that are left
// out here are those that differ between versions of CUDA.
API(cudaMemAdvise, const void *pointer) {
    bool on_device = residence_of(&enter()->device, address_of(pointer)) == ON_DEVICE;
    return leave(on_device ? cudaSuccess : cudaErrorInvalidValue);
}

API(cudaMemAdvise_v2, const void *pointer) {
    return cudaMemAdvise(pointer);
}

TWIN_API(cudaMemPrefetchAsync, _ptsz, (pointer), const void *pointer) {
    return cudaMemAdvise(pointer);
}

TWIN_API(cudaMemPrefetchAsync_v2, _ptsz, (pointer), const void *pointer) {
    return cudaMemAdvise(pointer);
}

TWIN_API(cudaStreamAttachMemAsync, _ptsz, (stream, pointer), Handle stream, const void *pointer) {
    (void)stream;
    return cudaMemAdvise(pointer);
}
