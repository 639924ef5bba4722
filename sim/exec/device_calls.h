// A kernel's calls of the device runtime, which the executor hands to its user.
#pragma once

#include "sim/exec/module.h"

typedef enum {
#define DEVICE_CALL(id, name) DEVICE_CALL_##id,
#include "sim/exec/device_calls.def"
#undef DEVICE_CALL
    DEVICE_CALL_COUNT
} DeviceCallKind;

enum { DEVICE_CALL_WORDS = 16 };

typedef struct DeviceCall DeviceCall;

// One thread's call. Calls are made one at a time, and the thread's earlier stores are in memory.
struct DeviceCall {
    DeviceCallKind kind;
    bool has_own_stream;               // so that stream 0 is the thread's, and not the block's
    uint32_t words[DEVICE_CALL_WORDS]; // the arguments, each of 64 bits at an even word
    uint64_t block, thread;
    // Writes to a generic address of the thread's, or makes it fault.
    void (*write)(const DeviceCall *call, uint64_t address, const void *data, size_t bytes);
    // The kernel that the thread knows by that address, or NULL.
    const Kernel *(*find_kernel)(const DeviceCall *call, uint64_t address);
};

typedef struct {
    uint64_t (*call)(void *context, Job *job, const DeviceCall *call); // returns its result
    void *context;
    Job *job; // of the launch
} DeviceRuntime;
