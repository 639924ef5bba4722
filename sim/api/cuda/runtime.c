#include "sim/api/cuda/runtime.h"

#include "sim/api/cuda/device_runtime.h"

#include <pthread.h>
#include <unistd.h>

// Above the numbers that CUDA gives to its special streams.
enum { FIRST_HANDLE = 0x1000 };

static struct {
    pid_t opened_by;
    Notes unsupported;
    Runtime runtime;
} process = {.runtime.device = DEVICE_INITIALIZER};

HostThread *this_thread(void) {
    static _Thread_local HostThread thread;
    return &thread;
}

void default_to_thread_stream(void) {
    this_thread()->defaults_to_own_stream = true;
}

void lock_runtime(void) {
    device_lock(&process.runtime.device);
}

void unlock_runtime(void) {
    device_unlock(&process.runtime.device);
}

// Host functions may still need what the program's destructors are about to take away.
static void drain(void) {
    lock_runtime();
    if (process.opened_by == getpid() && !system_is_idle(process.runtime.device.system))
        device_wait_for_all(&process.runtime.device);
    unlock_runtime();
}

Runtime *enter(void) {
    lock_runtime();
    if (!process.opened_by) {
        device_open(&process.runtime.device, lanesim_api.isa);
        process.runtime.device.device_runtime = call_device_runtime;
        process.opened_by = getpid();
        atexit(drain);
        pthread_atfork(lock_runtime, unlock_runtime, unlock_runtime);
    }
    return &process.runtime;
}

CudaError leave(CudaError status) {
    if (process.runtime.sticky_error)
        status = process.runtime.sticky_error;
    unlock_runtime();
    HostThread *thread = this_thread();
    thread->defaults_to_own_stream = false;
    if (status && status != cudaErrorNotReady)
        thread->last_error = status;
    return status;
}

// Runs after the program's own exit handlers and destructors, which may still use the GPU.
__attribute__((destructor)) static void finish(void) {
    if (process.opened_by != getpid())
        return;
    lock_runtime();
    device_finish(&process.runtime.device);
    unlock_runtime();
}

CudaError not_supported(const char *what) {
    size_t known = process.unsupported.count;
    notes_add(&process.unsupported, "%s", what);
    if (process.unsupported.count > known)
        fprintf(stderr, "lanesim: %s is not supported\n", what);
    return cudaErrorNotSupported;
}

CudaError learn_of_fault(Runtime *runtime) {
    static const CudaError errors[] = {
        [FAULT_NONE] = cudaSuccess,
        [FAULT_ILLEGAL_ADDRESS] = cudaErrorIllegalAddress,
        [FAULT_MISALIGNED_ADDRESS] = cudaErrorMisalignedAddress,
        [FAULT_ILLEGAL_INSTRUCTION] = cudaErrorIllegalInstruction,
        [FAULT_BAD_PC] = cudaErrorInvalidPc,
        [FAULT_TRAP] = cudaErrorLaunchFailure,
        [FAULT_ASSERT] = cudaErrorAssert,
        [FAULT_HANG] = cudaErrorLaunchTimeout,
    };
    FaultKind fault = runtime->device.fault;
    if (lanesim_api.isa == ISA_AMDGPU &&
        (fault == FAULT_MISALIGNED_ADDRESS || fault == FAULT_BAD_PC))
        fault = FAULT_ILLEGAL_ADDRESS; // HIP has no error for those
    runtime->sticky_error = fault < COUNT_OF(errors) ? errors[fault] : cudaErrorLaunchFailure;
    return runtime->sticky_error;
}

CudaError wait_for_device(Runtime *runtime) {
    device_wait_for_all(&runtime->device);
    return learn_of_fault(runtime);
}

Handle handle_add(Runtime *runtime, HandleKind kind, void *object, void (*destroy)(void *object)) {
    ARRAY_PUSH(&runtime->handles, (HandleEntry){kind, object, destroy});
    return host_pointer(FIRST_HANDLE + runtime->handles.count - 1);
}

static HandleEntry *find_entry(const Runtime *runtime, HandleKind kind, Handle handle) {
    uint64_t index = address_of(handle) - FIRST_HANDLE;
    bool valid = index < runtime->handles.count && runtime->handles.items[index].kind == kind;
    return valid ? &runtime->handles.items[index] : NULL;
}

void *handle_find(const Runtime *runtime, HandleKind kind, Handle handle) {
    const HandleEntry *entry = find_entry(runtime, kind, handle);
    return entry ? entry->object : NULL;
}

static void destroy_entry(HandleEntry *entry) {
    if (entry->kind != HANDLE_DESTROYED)
        entry->destroy(entry->object);
    entry->kind = HANDLE_DESTROYED;
}

bool handle_destroy(Runtime *runtime, HandleKind kind, Handle handle) {
    HandleEntry *entry = find_entry(runtime, kind, handle);
    if (entry)
        destroy_entry(entry);
    return entry != NULL;
}

void destroy_all_handles(Runtime *runtime) {
    ARRAY_FOR_EACH(HandleEntry, entry, &runtime->handles)
        destroy_entry(entry);
}
