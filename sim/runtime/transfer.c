// Copies and fills: moving the bytes, telling the caches, and taking the time.
#include "sim/runtime/device.h"

#include <string.h>

Residence residence_of(const Device *device, uint64_t address) {
    const Allocation *allocation = device_find(device->memory, address);
    if (!allocation)
        return IN_PAGEABLE_MEMORY;
    bool on_host = allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED;
    return on_host ? IN_PINNED_MEMORY : ON_DEVICE;
}

static void fill(uint8_t *to, size_t bytes, const Work *work) {
    if (work->pattern_bytes == 1) {
        memset(to, (uint8_t)work->pattern, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i++)
        to[i] = (uint8_t)(work->pattern >> (8 * (i % work->pattern_bytes)));
}

static uint64_t row_address(Rows rows, size_t y, size_t z) {
    return rows.address + y * rows.pitch + z * rows.slice_pitch;
}

static void move_row(Device *device, const Work *work, const Stream *stream, size_t y, size_t z) {
    uint64_t to = row_address(work->to, y, z);
    uint64_t from = row_address(work->from, y, z);
    bool fills = work->kind == WORK_FILL;
    if (fills)
        fill(host_pointer(to), work->extent.width, work);
    else
        memmove(host_pointer(to), host_pointer(from), work->extent.width);

    Command command = {.stream = stream->id,
                       .to = residence_of(device, to) == ON_DEVICE ? to : 0,
                       .from = !fills && residence_of(device, from) == ON_DEVICE ? from : 0,
                       .bytes = work->extent.width};
    command.kind = fills           ? COMMAND_FILL
                   : !command.to   ? COMMAND_COPY_TO_HOST
                   : !command.from ? COMMAND_COPY_TO_DEVICE
                                   : COMMAND_COPY_ON_DEVICE;
    if (command.to || command.from)
        device_command(device, command);
}

static void take_time(Device *device, const Work *work, Stream *stream) {
    const Config *config = &device->config;
    Residence to = residence_of(device, work->to.address);
    Residence from = work->kind == WORK_FILL ? ON_DEVICE : residence_of(device, work->from.address);
    double bytes = (double)(work->extent.width * work->extent.height * work->extent.depth);
    Engine engine = to == ON_DEVICE ? ENGINE_TO_DEVICE : ENGINE_TO_HOST;
    uint64_t bandwidth = config->host_link_bandwidth;
    Picoseconds latency = config->host_copy_latency;
    bool is_pageable = to == IN_PAGEABLE_MEMORY || from == IN_PAGEABLE_MEMORY;
    if (to == ON_DEVICE && from == ON_DEVICE) {
        engine = ENGINE_COMPUTE;
        bandwidth = bandwidth_on_device(config, work->kind == WORK_FILL);
    } else if (is_pageable && config->host_pin_above && bytes > (double)config->host_pin_above) {
        latency += config->host_pin_time;
    } else if (is_pageable) {
        bandwidth = min_u64(bandwidth, config->host_pageable_bandwidth);
    }
    Picoseconds moving = time_to_move(bytes, bandwidth);
    Picoseconds end = timeline_add(&device->timeline, stream, engine, latency + moving);
    if (device->settings.observing.most_events)
        channel_send_transfer(device->channel,
                              &(Transfer){stream->id, (uint64_t)bytes,
                                          (double)(end - latency - moving) / 1000,
                                          (double)end / 1000,
                                          work->kind == WORK_FILL    ? TRANSFER_FILL
                                          : engine == ENGINE_COMPUTE ? TRANSFER_ON_DEVICE
                                          : engine == ENGINE_TO_HOST ? TRANSFER_TO_HOST
                                                                     : TRANSFER_TO_DEVICE});
    // The host itself stages or pins pageable memory, so it cannot run ahead of such a copy.
    if (is_pageable)
        device_host_waits(device, end);
}

void run_transfer(Device *device, const Work *work, Stream *stream) {
    for (size_t z = 0; z < work->extent.depth; z++) {
        for (size_t y = 0; y < work->extent.height; y++)
            move_row(device, work, stream, y, z);
    }
    take_time(device, work, stream);
}
