// The state behind the CUDA API. It has to be global, since the API gives no context. An entry
// point is `return leave(do_it(enter(), ...));`, and so host threads take turns.
#pragma once

#include "sim/api/cuda/api.h"
#include "sim/driver/device.h"

typedef enum {
    HANDLE_DESTROYED,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_GRAPH,
    HANDLE_GRAPH_NODE,
    HANDLE_EXECUTABLE,
    HANDLE_MODULE,
    HANDLE_POOL,
    HANDLE_ARRAY,
} HandleKind;

typedef struct {
    HandleKind kind;
    void *object;
    void (*destroy)(void *object);
} HandleEntry;

// What a texture or surface object was made from.
typedef struct {
    ResourceDescription resource;
    TextureDescription texture;
} ImageOrigin;

enum { DEVICE_LIMIT_COUNT = 7 };

typedef struct {
    Device device;
    CudaError sticky_error; // a fault, once the program has waited for the kernel that had it
    ARRAY(HandleEntry) handles;
    Handle default_stream, default_pool;
    uint64_t streams_made;
    ARRAY(ImageOrigin) image_origins;  // one for each of the device's images
    ARRAY(uint64_t) allocations;       // their addresses
    ARRAY(uint64_t) graph_allocations; // those that a graph needs at every launch

    // Settings that are only handed back.
    size_t limits[DEVICE_LIMIT_COUNT];
    unsigned flags;
    int cache_preference;
} Runtime;

// What each host thread has to itself.
typedef struct {
    CudaError last_error;
    bool defaults_to_own_stream;
    Handle own_stream;
    int capture_mode;
} HostThread;

HostThread *this_thread(void);

// Takes the lock, and opens the device if this is the first call.
Runtime *enter(void);

// Gives the lock back, and returns the call's result, which a sticky error overrides.
CudaError leave(CudaError status);

// Only the lock, for registration: a program that never uses the GPU should not need one.
void lock_runtime(void);
void unlock_runtime(void);

// Names on standard error, once, what is not supported.
CudaError not_supported(const char *what);

#define UNSUPPORTED(name)                                                                          \
    API(name, void) {                                                                              \
        enter();                                                                                   \
        return leave(not_supported(#name));                                                        \
    }

// The host has waited, and so learns of any fault.
CudaError learn_of_fault(Runtime *runtime);
CudaError wait_for_device(Runtime *runtime);

// Handles are never used twice, so that one that is stale is an error and not another object.
Handle handle_add(Runtime *runtime, HandleKind kind, void *object, void (*destroy)(void *object));
void *handle_find(const Runtime *runtime, HandleKind kind, Handle handle);
bool handle_destroy(Runtime *runtime, HandleKind kind, Handle handle);
void destroy_all_handles(Runtime *runtime);

static inline uint64_t address_of(const void *pointer) {
    return (uint64_t)(uintptr_t)pointer;
}

// For `return leave(ANSWER(out, value))`.
#define ANSWER(out, value) ((out) ? (*(out) = (value), cudaSuccess) : cudaErrorInvalidValue)
