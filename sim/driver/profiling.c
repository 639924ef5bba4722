// What a program says about which of its launches are to be timed.
#include "sim/driver/launches.h"
#include "sim/driver/memory.h"
#include "sim/driver/streams.h"

Status set_profiling(Caller *caller, bool is_on) {
    caller->driver->device.is_profiling = is_on;
    return STATUS_OK;
}

// As on a GPU, the L2 is emptied by writing over more than it holds.
Status begin_benchmark(Caller *caller, Handle stream) {
    Driver *driver = caller->driver;
    size_t bytes = min_u64(2 * gpu_of(caller)->l2_size, memory_left(driver) / 2);
    uint64_t address = 0;
    driver->device.benchmarks++;
    if (driver->device.settings.system.mode == MODE_FUNCTIONAL)
        return STATUS_OK;
    TRY(stream_allocate(caller, &address, bytes, default_pool(driver, MEMORY_DEVICE), stream));
    TRY(stream_submit(caller, stream,
                      fill_operation(caller, (Fill){address, bytes, 0, 1, bytes, 1})));
    return stream_free(caller, address, stream);
}

Status end_benchmark(Caller *caller) {
    Device *device = &caller->driver->device;
    TRY(ok_if(device->benchmarks, STATUS_BAD_STATE));
    device->benchmarks--;
    return STATUS_OK;
}
