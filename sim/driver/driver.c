#include "sim/driver/streams.h"

#include <string.h>

void caller_free(Caller *caller) {
    ARRAY_FOR_EACH(const Handle, stream, &caller->own_streams)
        stream_destroy(caller, *stream);
    ARRAY_FOR_EACH(Capture *const, capture, &caller->driver->captures) {
        if ((*capture)->thread == caller)
            (*capture)->thread = NULL;
    }
    free(caller->own_streams.items);
    free(caller->contexts.items);
    text_free(&caller->rejection);
}

Status not_supported(Caller *caller, const char *what) {
    Notes *refused = &caller->driver->refused;
    size_t known = refused->count;
    notes_add(refused, "%s", what);
    if (refused->count > known)
        fprintf(stderr, "lanesim: %s is not supported\n", what);
    return STATUS_NOT_SUPPORTED;
}

Status learn_of_fault(Driver *driver) {
    static const Status statuses[] = {
        [FAULT_NONE] = STATUS_OK,
        [FAULT_ILLEGAL_ADDRESS] = STATUS_ILLEGAL_ADDRESS,
        [FAULT_MISALIGNED_ADDRESS] = STATUS_MISALIGNED_ADDRESS,
        [FAULT_ILLEGAL_INSTRUCTION] = STATUS_ILLEGAL_INSTRUCTION,
        [FAULT_BAD_PC] = STATUS_BAD_PC,
        [FAULT_TRAP] = STATUS_TRAP,
        [FAULT_ASSERT] = STATUS_ASSERTION,
        [FAULT_HANG] = STATUS_TIMEOUT,
    };
    FaultKind fault = driver->device.fault;
    driver->sticky = fault < COUNT_OF(statuses) ? statuses[fault] : STATUS_TRAP;
    return driver->sticky;
}

Status wait_for_device(Driver *driver) {
    device_wait_for_all(&driver->device);
    return learn_of_fault(driver);
}

Command call_command(const char *name, CallOutcome (*call)(void *data, Job *job),
                     const void *argument, size_t bytes) {
    return (Command){.kind = COMMAND_CALL,
                     .name = name,
                     .call = call,
                     .data = memcpy(allocate(1, bytes), argument, bytes),
                     .data_bytes = bytes};
}

typedef struct {
    Driver *driver;
    void (*function)(Driver *driver, void *argument);
    void *argument;
} Deferred;

static CallOutcome run_deferred(void *data, Job *job) {
    const Deferred *deferred = data;
    (void)job;
    deferred->function(deferred->driver, deferred->argument);
    return CALL_DONE;
}

void defer(Driver *driver, Job *job, void (*function)(Driver *driver, void *argument),
           void *argument) {
    Device *device = &driver->device;
    if (job ? job_is_done(job) : !device->system || system_is_idle(device->system)) {
        function(driver, argument);
        return;
    }
    Deferred deferred = {driver, function, argument};
    Command command = call_command("a deferred release", run_deferred, &deferred, sizeof deferred);
    command.ordering = job ? ORDER_DETACHED : ORDER_AFTER_ALL;
    job_release(device_enqueue(device, device->host_queue, command, &(Dependency){job, AFTER_END},
                               job != NULL));
}
