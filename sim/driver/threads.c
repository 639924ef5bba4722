// The device's lock, and the two threads that the driver starts when it needs them.
#include "sim/base/c_locale.h"
#include "sim/base/thread_pool.h"
#include "sim/channel/program_clock.h"
#include "sim/driver/client.h"

#include <fenv.h>
#include <string.h>
#include <time.h>

// In real nanoseconds: how long a host may compute, with no call, before it is taken to be watching
// memory. One that sleeps is given longer, since a busy machine looks the same. Each time that the
// watchdog is needed this is halved.
#define FIRST_PATIENCE UINT64_C(64000000)
#define LEAST_PATIENCE UINT64_C(1000000)
enum { PATIENCE_WHEN_ASLEEP = 8 };

// What a thread had before its outermost call.
static _Thread_local struct {
    unsigned depth;
    locale_t locale;
    fenv_t environment;
    Picoseconds began;
    uint64_t entered; // in real time
    bool is_caller;
} outside;

bool is_caller_thread(void) {
    return outside.is_caller;
}

void take_lock(Threads *threads) {
    threads->contenders++;
    pthread_mutex_lock(&threads->lock);
    threads->contenders--;
}

void give_lock(Threads *threads) {
    pthread_cond_broadcast(&threads->changed);
    pthread_mutex_unlock(&threads->lock);
}

void device_lock(Device *device) {
    if (outside.depth++)
        return;
    program_clock_enter();
    take_lock(&device->threads);
    outside.locale = use_c_locale();
    // The program may have changed the rounding mode, or turned denormals off.
    fegetenv(&outside.environment);
    fesetenv(FE_DFL_ENV);
    outside.began = device_host_time(device);
    outside.entered = host_nanoseconds();
    host_watch_disarm(device);
}

void device_unlock(Device *device) {
    if (--outside.depth)
        return;
    Picoseconds length = device_host_time(device) - outside.began;
    // A host that watches memory may make quick calls meanwhile, such as for the last error.
    device->threads.calls += host_nanoseconds() - outside.entered > LEAST_PATIENCE / 10;
    if (device->system)
        wake_watchdog(device);
    managed_take_back(device);
    host_watch_arm(device);
    fesetenv(&outside.environment);
    uselocale(outside.locale);
    give_lock(&device->threads);
    program_clock_leave(length);
}

static void start_thread(Device *device, void *(*run)(void *device)) {
    pthread_t thread;
    if (start_quiet_thread(&thread, run, device)) {
        pthread_detach(thread);
        return;
    }
    Error error = {0};
    error_set(&error, NOWHERE, "cannot start a thread inside the program");
    device_stop(device, &error);
}

static void *run_host_calls(void *argument) {
    Device *device = argument;
    Threads *threads = &device->threads;
    outside.is_caller = true;
    uselocale(LC_GLOBAL_LOCALE);
    for (take_lock(threads);;) {
        while (!threads->due_calls.count)
            pthread_cond_wait(&threads->call_due, &threads->lock);
        DueCall due = threads->due_calls.items[0];
        memmove(threads->due_calls.items, threads->due_calls.items + 1,
                --threads->due_calls.count * sizeof due);
        managed_take_back(device);
        threads->running_call = due.job;
        give_lock(threads);
        due.call.function(due.call.argument);
        take_lock(threads);
        managed_lend(device);
        threads->running_call = NULL;
        system_resume(device->system, due.job);
        managed_take_back(device);
        job_release(due.job);
        threads->call_began = threads->due_calls.count ? host_nanoseconds() : 0;
        pthread_cond_broadcast(&threads->changed);
    }
    return NULL;
}

typedef struct {
    Device *device;
    HostCall call;
} QueuedCall;

static CallOutcome hand_to_caller(void *data, Job *job) {
    const QueuedCall *queued = data;
    Threads *threads = &queued->device->threads;
    ARRAY_PUSH(&threads->due_calls, (DueCall){queued->call, job_retain(job)});
    if (!threads->call_began)
        threads->call_began = host_nanoseconds();
    if (!threads->has_caller)
        start_thread(queued->device, run_host_calls);
    threads->has_caller = true;
    pthread_cond_signal(&threads->call_due);
    return CALL_HELD;
}

Command device_host_call(Device *device, HostCall call) {
    QueuedCall *queued = NEW(QueuedCall);
    *queued = (QueuedCall){device, call};
    device->threads.has_host_calls = true;
    return (Command){.kind = COMMAND_CALL,
                     .name = "a host function",
                     .data = (uint8_t *)queued,
                     .data_bytes = sizeof *queued,
                     .call = hand_to_caller,
                     .is_handshake = true};
}

HostCall host_call_of(const Command *command) {
    return ((const QueuedCall *)(const void *)command->data)->call;
}

// Whether the host could learn of the GPU's progress with no call.
static bool may_be_watched(const Device *device) {
    return !system_is_idle(device->system) &&
           (device->threads.has_host_calls || device->has_managed_variables ||
            device->config.host_unified_memory || device_bytes_of(device->memory, MEMORY_PINNED) ||
            device_bytes_of(device->memory, MEMORY_MANAGED) ||
            device_bytes_of(device->memory, MEMORY_REGISTERED));
}

// Returns false as soon as the program makes a call.
static bool host_stays_away(Threads *threads, uint64_t patience) {
    uint64_t calls = threads->calls;
    uint64_t deadline = host_nanoseconds() + PATIENCE_WHEN_ASLEEP * patience;
    uint64_t computed = host_processor_nanoseconds() + patience;
    while (threads->calls == calls && host_nanoseconds() < deadline &&
           host_processor_nanoseconds() < computed)
        host_wait_until(&threads->work_queued, &threads->lock, host_nanoseconds() + patience / 4);
    return threads->calls == calls && !threads->waiters;
}

static void *watch_host(void *argument) {
    Device *device = argument;
    Threads *threads = &device->threads;
    take_lock(threads);
    outside.depth++; // what it runs may call the API
    for (uint64_t patience = FIRST_PATIENCE;;) {
        for (; !may_be_watched(device); threads->watchdog_sleeps = false) {
            threads->watchdog_sleeps = true;
            pthread_cond_wait(&threads->work_queued, &threads->lock);
        }
        if (!host_stays_away(threads, patience) || !may_be_watched(device))
            continue;
        patience = max_u64(patience / 2, LEAST_PATIENCE);
        for (uint64_t calls = threads->calls; threads->calls == calls; device_yield(device)) {
            threads->steps_for_waiter = false;
            if (device_step(device, NEVER) == STEP_IDLE)
                break;
        }
        host_watch_arm(device);
    }
    return NULL;
}

void wake_watchdog(Device *device) {
    Threads *threads = &device->threads;
    if ((threads->has_watchdog && !threads->watchdog_sleeps) || !may_be_watched(device))
        return;
    if (!threads->has_watchdog)
        start_thread(device, watch_host);
    threads->has_watchdog = true;
    pthread_cond_signal(&threads->work_queued);
}
