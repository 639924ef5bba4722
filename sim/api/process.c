// The state behind the APIs. It has to be global, since their calls name no driver.
#include "sim/api/api.h"
#include "sim/api/cuda/device_runtime.h"
#include "sim/api/nvtx.h"
#include "sim/driver/contexts.h"

#include <unistd.h>

// A thread of the program, from its first call until it ends.
typedef struct HostThread {
    Caller caller; // first, so that either leads to the other
    Api api;
    Status step, last_errors[API_COUNT];
    char *unread_rejection; // why a launch failed, until the program asks for the last error
    struct HostThread *next;
} HostThread;

static struct {
    pid_t opened_by;
    HostThread *threads;
    pthread_key_t thread_key;
    bool has_key;
    Driver driver;
} process = {.driver.device = DEVICE_INITIALIZER};

static _Thread_local HostThread *own_thread;

Driver *lock_driver(void) {
    device_lock(&process.driver.device);
    return &process.driver;
}

void unlock_driver(void) {
    device_unlock(&process.driver.device);
}

static void forget_rejection(HostThread *thread) {
    free(thread->unread_rejection);
    thread->unread_rejection = NULL;
}

static void report_rejection(HostThread *thread) {
    if (thread->unread_rejection)
        channel_send_notice(process.driver.device.channel,
                            "%s. The program did not ask for the last error",
                            thread->unread_rejection);
    forget_rejection(thread);
}

static void end_thread(void *argument) {
    HostThread *thread = argument;
    lock_driver();
    report_rejection(thread);
    caller_free(&thread->caller);
    HostThread **link = &process.threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    unlock_driver();
    free(thread);
    own_thread = NULL;
}

static HostThread *this_thread(void) {
    if (own_thread)
        return own_thread;
    if (!process.has_key)
        process.has_key = pthread_key_create(&process.thread_key, end_thread) == 0;
    own_thread = NEW(HostThread);
    own_thread->caller.driver = &process.driver;
    own_thread->next = process.threads;
    process.threads = own_thread;
    if (process.has_key)
        pthread_setspecific(process.thread_key, own_thread);
    return own_thread;
}

// Host functions may still need what the program's destructors are about to take away.
static void drain(void) {
    Device *device = &lock_driver()->device;
    if (process.opened_by == getpid())
        device_drain(device);
    unlock_driver();
}

// Runs after the program's own exit handlers and destructors, which may still use the GPU.
__attribute__((destructor)) static void finish(void) {
    if (process.opened_by != getpid())
        return;
    Driver *driver = lock_driver();
    for (HostThread *thread = process.threads; thread; thread = thread->next)
        report_rejection(thread);
    device_finish(&driver->device);
    unlock_driver();
}

static void lock_for_fork(void) {
    lock_driver();
}

static Isa isa_for(Api api) {
    return api == API_HIP ? ISA_AMDGPU : ISA_SASS;
}

static void open_device(Api api) {
    if (process.opened_by)
        return;
    device_open(&process.driver.device, isa_for(api));
    process.driver.device.device_runtime = call_device_runtime;
    process.driver.device.open_ranges = nvtx_open_ranges;
    process.opened_by = getpid();
    atexit(drain);
    pthread_atfork(lock_for_fork, unlock_driver, unlock_driver);
}

Caller *enter(Api api, bool implies_own_stream) {
    lock_driver();
    if (api != API_DRIVER)
        open_device(api);
    HostThread *thread = this_thread();
    thread->api = api;
    thread->caller.implies_context = api != API_DRIVER;
    thread->caller.implies_own_stream = implies_own_stream;
    return &thread->caller;
}

bool is_initialised(const Caller *caller) {
    return process.opened_by && isa_of(gpu_of(caller)->gpu_arch) == isa_for(api_of(caller));
}

int leave(Caller *caller, Status status) {
    HostThread *thread = (HostThread *)caller;
    Api api = thread->api;
    if (process.driver.sticky) {
        status = process.driver.sticky;
    } else if (status && caller->rejection.count && api != API_DRIVER) {
        report_rejection(thread);
        thread->unread_rejection = copy_string(text_string(&caller->rejection));
    }
    if (caller->rejection.count)
        text_free(&caller->rejection);
    if (status && status != STATUS_NOT_READY)
        thread->last_errors[api] = status;
    unlock_driver();
    return error_number(api, status);
}

Api api_of(const Caller *caller) {
    return ((const HostThread *)caller)->api;
}

Status *step_status(Caller *caller) {
    return &((HostThread *)caller)->step;
}

Status refuse(const char *what) {
    return not_supported(&this_thread()->caller, what);
}

int initialise_driver(unsigned flags) {
    Caller *caller = enter(API_DRIVER, false);
    open_device(API_DRIVER);
    return leave(caller, ok_if(!flags, STATUS_BAD_VALUE));
}

Status reset_runtime(Caller *caller) {
    ((HostThread *)caller)->last_errors[api_of(caller)] = STATUS_OK;
    return primary_reset(caller);
}

int read_last_error(Api api, bool clears) {
    const Driver *driver = lock_driver();
    HostThread *thread = this_thread();
    Status status = driver->sticky ? driver->sticky : thread->last_errors[api];
    forget_rejection(thread);
    if (clears)
        thread->last_errors[api] = STATUS_OK;
    unlock_driver();
    return error_number(api, status);
}
