// Choosing, setting up and resetting the device, of which there is one.
#include "sim/api/cuda/memory.h"
#include "sim/api/cuda/registry.h"

#include <string.h>

enum { LIMIT_STACK_SIZE = 0, LIMIT_HEAP_SIZE = 2, LARGEST_STACK = 512 << 10 };

static CudaError check_device(int device) {
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

static CudaError answer_int(int *answer, int value) {
    enter();
    return leave(ANSWER(answer, value));
}

API(cudaGetDeviceCount, int *count) {
    return answer_int(count, 1);
}

API(cudaGetDevice, int *device) {
    return answer_int(device, 0);
}

API(cudaChooseDevice, int *device) {
    return answer_int(device, 0);
}

API(cudaSetDevice, int device) {
    enter();
    return leave(check_device(device));
}

API(cudaInitDevice, int device) {
    return cudaSetDevice(device);
}

API(cudaRuntimeGetVersion, int *version) {
    return answer_int(version, lanesim_api.version);
}

API(cudaDriverGetVersion, int *version) {
    return answer_int(version, lanesim_api.version);
}

API(cudaDeviceCanAccessPeer, int *can, int device, int peer) {
    enter();
    return leave(device || peer ? cudaErrorInvalidDevice : ANSWER(can, 0));
}

// The only device cannot be its own peer.
API(cudaDeviceEnablePeerAccess, void) {
    enter();
    return leave(cudaErrorInvalidDevice);
}

API(cudaDeviceSynchronize, void) {
    return leave(wait_for_device(enter()));
}

API(cudaDeviceReset, void) {
    Runtime *runtime = enter();
    wait_for_device(runtime);
    destroy_all_handles(runtime);
    free_all_memory(runtime);
    reload_modules(runtime);
    device_reset(&runtime->device);
    memset(runtime->limits, 0, sizeof runtime->limits);
    runtime->sticky_error = this_thread()->last_error = cudaSuccess;
    return leave(cudaSuccess);
}

// Their names before CUDA 4.
API(cudaThreadSynchronize, void) {
    return cudaDeviceSynchronize();
}

API(cudaThreadExit, void) {
    return cudaDeviceReset();
}

API(cudaSetDeviceFlags, unsigned flags) {
    enter()->flags = flags;
    return leave(cudaSuccess);
}

API(cudaGetDeviceFlags, unsigned *flags) {
    const Runtime *runtime = enter();
    return leave(ANSWER(flags, runtime->flags));
}

API(cudaDeviceSetCacheConfig, int preference) {
    enter()->cache_preference = preference;
    return leave(cudaSuccess);
}

API(cudaDeviceGetCacheConfig, int *preference) {
    const Runtime *runtime = enter();
    return leave(ANSWER(preference, runtime->cache_preference));
}

// Banks have been four bytes wide, whatever is asked for, since Maxwell.
API(cudaDeviceSetSharedMemConfig, void) {
    return cudaSuccess;
}

API(cudaDeviceGetSharedMemConfig, int *width) {
    enum { FOUR_BYTE_BANKS = 1 };
    return answer_int(width, FOUR_BYTE_BANKS);
}

static CudaError set_limit(Runtime *runtime, unsigned limit, size_t value) {
    if (limit >= DEVICE_LIMIT_COUNT)
        return cudaErrorUnsupportedLimit;
    if (limit == LIMIT_STACK_SIZE && value > LARGEST_STACK)
        return cudaErrorInvalidValue;
    if (limit == LIMIT_STACK_SIZE)
        runtime->device.stack_bytes = (uint32_t)round_up(value, 16);
    if (limit == LIMIT_HEAP_SIZE)
        runtime->device.heap_bytes = value;
    runtime->limits[limit] = value;
    return cudaSuccess;
}

API(cudaDeviceSetLimit, unsigned limit, size_t value) {
    return leave(set_limit(enter(), limit, value));
}

static CudaError get_limit(const Runtime *runtime, size_t *value, unsigned limit) {
    // The stack, printf's buffer, the heap, two for nested launches, L2's fetches and its
    // set-aside.
    const size_t defaults[DEVICE_LIMIT_COUNT] = {
        runtime->device.stack_bytes,          MIB(1), runtime->device.heap_bytes, 2, 2048,
        runtime->device.config.l2_fetch_size, 0};
    if (limit >= DEVICE_LIMIT_COUNT)
        return cudaErrorUnsupportedLimit;
    return ANSWER(value, runtime->limits[limit] ? runtime->limits[limit] : defaults[limit]);
}

API(cudaDeviceGetLimit, size_t *value, unsigned limit) {
    return leave(get_limit(enter(), value, limit));
}

// As on a GPU with no profiler attached.
API(cudaProfilerStart, void) {
    return cudaSuccess;
}

API(cudaProfilerStop, void) {
    return cudaSuccess;
}
