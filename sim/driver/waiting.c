// The host waiting for the GPU, or asking after it.
#include "sim/base/thread_pool.h"
#include "sim/driver/client.h"

// In real nanoseconds.
#define LOOK_AGAIN_AFTER UINT64_C(1000000)
// Simulated time stands still this long for a host function, which may be waiting for other work.
#define HOST_FUNCTION_PATIENCE UINT64_C(200000000)
// Another thread of the program is given this long to submit what would end a wait.
#define OTHER_THREAD_PATIENCE UINT64_C(10000000000)

// What a query takes when it follows one that said no. Otherwise the host's calls take no time.
#define POLL_INTERVAL NS(1000)

bool time_stands_still(const Threads *threads) {
    return threads->call_began && host_nanoseconds() < threads->call_began + HOST_FUNCTION_PATIENCE;
}

void device_yield(Device *device) {
    Threads *threads = &device->threads;
    while (threads->contenders)
        host_wait_until(&threads->changed, &threads->lock, host_nanoseconds() + LOOK_AGAIN_AFTER);
}

SystemStep device_step(Device *device, Picoseconds until) {
    Threads *threads = &device->threads;
    if (time_stands_still(threads) && !is_caller_thread()) {
        host_wait_until(&threads->changed, &threads->lock,
                        threads->call_began + HOST_FUNCTION_PATIENCE);
        return STEP_TAKEN;
    }
    host_watch_disarm(device);
    managed_lend(device);
    SystemStep step = system_step(device->system, until);
    device_review(device);
    return step;
}

static bool has_been_stuck_for_long(Threads *threads) {
    if (!threads->stuck_since || threads->calls_when_stuck != threads->calls) {
        threads->stuck_since = host_nanoseconds();
        threads->calls_when_stuck = threads->calls;
    }
    return host_nanoseconds() - threads->stuck_since > OTHER_THREAD_PATIENCE;
}

bool host_may_act(void *context, bool by_writing) {
    Device *device = context;
    Threads *threads = &device->threads;
    if (!threads->steps_for_waiter)
        return true;
    if (threads->call_began && !threads->caller_waits) {
        if (has_been_stuck_for_long(threads))
            channel_send_notice(
                device->channel,
                "the program has waited long for a host function that has not returned");
        return true;
    }
    return count_program_threads() > threads->waiters &&
           ((by_writing && !device->is_exiting) || !has_been_stuck_for_long(threads));
}

void device_wait(Device *device, Job *job) {
    Threads *threads = &device->threads;
    bool is_caller = is_caller_thread();
    threads->calls++;
    threads->waiters += !is_caller;
    threads->caller_waits |= is_caller;
    while (!job_is_done(job)) {
        threads->steps_for_waiter = true;
        bool is_idle = device_step(device, NEVER) == STEP_IDLE;
        threads->steps_for_waiter = true;
        if (is_idle && host_may_act(device, system_polls_memory(device->system))) {
            host_wait_until(&threads->changed, &threads->lock,
                            host_nanoseconds() + LOOK_AGAIN_AFTER);
        } else if (is_idle) {
            system_fail_deadlocked(device->system);
            device_review(device);
        }
        device_yield(device);
    }
    threads->waiters -= !is_caller;
    threads->caller_waits &= !is_caller;
    threads->stuck_since = 0;
    system_host_waited(device->system, job);
}

static void wait_for_mark(Device *device, Queue *queue, Ordering ordering) {
    Job *mark = system_submit(device->system, queue,
                              (Command){.kind = COMMAND_MARK, .ordering = ordering}, NULL, 0);
    device_wait(device, mark);
    job_release(mark);
}

void device_wait_for_queue(Device *device, Queue *queue) {
    wait_for_mark(device, queue, ORDER_AFTER_QUEUE);
}

void device_wait_for_all(Device *device) {
    wait_for_mark(device, device->host_queue, ORDER_AFTER_ALL);
}

void device_catch_up(Device *device) {
    Threads *threads = &device->threads;
    threads->steps_for_waiter = false;
    host_watch_disarm(device);
    bool goes_on = true;
    while (goes_on && !time_stands_still(threads)) {
        managed_lend(device);
        goes_on = system_step(device->system, system_host_time(device->system)) == STEP_TAKEN;
    }
    device_review(device);
}

static void catch_up(Device *device) {
    device->threads.calls++;
    if (device->refused_at == system_host_time(device->system) &&
        !time_stands_still(&device->threads))
        system_pass_host_time(device->system, POLL_INTERVAL);
    device_catch_up(device);
}

bool device_job_has_ended(Device *device, Job *job) {
    catch_up(device);
    bool has_ended =
        job_is_done(job) && (device->fault || job_end(job) <= system_host_time(device->system));
    if (has_ended)
        system_host_waited(device->system, job);
    else
        device->refused_at = system_host_time(device->system);
    return has_ended;
}

bool device_queue_is_idle(Device *device, Queue *queue) {
    catch_up(device);
    bool is_idle = system_queue_is_idle(device->system, queue);
    if (!is_idle)
        device->refused_at = system_host_time(device->system);
    // A trace must say that the host went on only now, and a checker must know.
    if (is_idle && (device->trace || device->settings.system.checks))
        device_wait_for_queue(device, queue);
    return is_idle;
}
