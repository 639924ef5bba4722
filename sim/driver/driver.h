// The driver: all that a program has made on its GPU, for no particular vendor. Every function of
// this folder that takes a Caller must be called with the device's lock held.
#pragma once

#include "sim/driver/device.h"
#include "sim/driver/objects.h"
#include "sim/driver/status.h"

typedef struct Stream Stream;
typedef struct Capture Capture;

// Which threads a capture keeps from making calls that it cannot record. With CUDA's numbers.
typedef enum { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED } CaptureMode;

// With CUDA's numbers.
typedef enum {
    DEVICE_LIMIT_STACK,
    DEVICE_LIMIT_PRINTF_BUFFER,
    DEVICE_LIMIT_HEAP,
    DEVICE_LIMIT_SYNC_DEPTH,
    DEVICE_LIMIT_PENDING_LAUNCHES,
    DEVICE_LIMIT_L2_FETCH,
    DEVICE_LIMIT_PERSISTING_L2,
    DEVICE_LIMIT_COUNT
} DeviceLimit;

// A number of bytes, and the most that it has been.
typedef struct {
    uint64_t current, high;
} Usage;

static inline void usage_add(Usage *usage, uint64_t bytes) {
    usage->current += bytes;
    usage->high = max_u64(usage->high, usage->current);
}

// There is one in a process. Contexts only group its objects: they all share the device's memory,
// its limits and its faults.
struct Driver {
    Device device; // first, so that either leads to the other
    ObjectTable objects;
    Status sticky; // a fault, once the program has waited for the kernel that had it
    uint64_t last_id;
    Notes refused; // what has been named as not supported

    Context *primary;
    unsigned primary_retains, active_contexts;
    bool runtime_holds_primary;
    uint64_t limits[DEVICE_LIMIT_COUNT]; // 0 for one that has its default

    Handle legacy_stream;
    uint64_t streams_made;
    ARRAY(Capture *) captures;

    AddressTable symbols; // the registered kernels and variables, by their host addresses
    ARRAY(struct Binary *) binaries;

    NameTable own_sources;                      // of the kernels in sim/blas that have been loaded
    ARRAY(struct DeviceFunction *) own_kernels; // one for each

    AddressTable blocks, mappings;
    AllocationIndex mapped_ranges;
    uint64_t physical_bytes; // of virtual memory
    Handle default_pools[MEMORY_KIND_COUNT], current_pools[MEMORY_KIND_COUNT];
    Usage graph_memory;
    ARRAY(Handle) textures; // one for each of the device's images
    ARRAY(uint32_t) free_images;
};

static inline Driver *driver_of(Device *device) {
    return (Driver *)device;
}

// A host thread as the driver knows it, and what is particular to the call that it is making.
typedef struct {
    Driver *driver;
    ARRAY(Handle) contexts;    // a stack, whose top is the current context
    ARRAY(Handle) own_streams; // its default stream in each context
    CaptureMode capture_mode;

    bool implies_context;    // with no current context, the call takes the primary one
    bool implies_own_stream; // the null stream is the thread's own, and not the legacy one
    Text rejection;          // why the call's launch was rejected
} Caller;

// For a thread that ends.
void caller_free(Caller *caller);

static inline const Config *gpu_of(const Caller *caller) {
    return &caller->driver->device.config;
}

static inline bool is_amd(const Config *config) {
    return isa_of(config->gpu_arch) == ISA_AMDGPU;
}

static inline Status check_device(int ordinal) {
    return ok_if(ordinal == 0, STATUS_BAD_DEVICE);
}

// Says, once, what is not supported.
Status not_supported(Caller *caller, const char *what);

// The host has waited, and so learns of any fault.
Status learn_of_fault(Driver *driver);
Status wait_for_device(Driver *driver);

// A command that runs the function inside the system, on a copy of the argument.
Command call_command(const char *name, CallOutcome (*call)(void *data, Job *job),
                     const void *argument, size_t bytes);

// Runs the function once the job has ended, or with no job once all work so far has. That may be
// at once. The host does not wait.
void defer(Driver *driver, Job *job, void (*function)(Driver *driver, void *argument),
           void *argument);
