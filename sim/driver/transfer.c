// Copies and fills: what kind each is, and moving its bytes.
#include "sim/base/huge_pages.h"
#include "sim/driver/client.h"

#include <string.h>

Residence residence_of(const Device *device, uint64_t address) {
    const Allocation *allocation = device_find(device->memory, address);
    if (!allocation)
        return IN_PAGEABLE_MEMORY;
    bool on_host = allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED;
    return on_host ? IN_PINNED_MEMORY : ON_DEVICE;
}

Command device_copy_command(const Device *device, Rows to, Rows from, Extent extent) {
    Residence target = residence_of(device, to.address);
    Residence source = residence_of(device, from.address);
    return (Command){.kind = target != ON_DEVICE   ? COMMAND_COPY_TO_HOST
                             : source != ON_DEVICE ? COMMAND_COPY_TO_DEVICE
                                                   : COMMAND_COPY_ON_DEVICE,
                     .to = to,
                     .from = from,
                     .extent = extent,
                     .pageable = target == IN_PAGEABLE_MEMORY || source == IN_PAGEABLE_MEMORY,
                     .host_only = target != ON_DEVICE && source != ON_DEVICE};
}

Command device_fill_command(const Device *device, Rows to, Extent extent, uint32_t pattern,
                            uint32_t pattern_bytes) {
    return (Command){.kind = COMMAND_FILL,
                     .to = to,
                     .extent = extent,
                     .host_only = residence_of(device, to.address) != ON_DEVICE,
                     .pattern = pattern,
                     .pattern_bytes = pattern_bytes};
}

static void fill(uint8_t *to, size_t bytes, const Command *command) {
    if (command->pattern_bytes == 1) {
        memset(to, (uint8_t)command->pattern, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i++)
        to[i] = (uint8_t)(command->pattern >> (8 * (i % command->pattern_bytes)));
}

static uint8_t *row_of(const Device *device, Rows rows, size_t y, size_t z) {
    return device_bytes_at(device->memory, rows.address + y * rows.pitch + z * rows.slice_pitch);
}

void move_bytes(void *context, const Command *command) {
    const Device *device = context;
    Extent extent = command->extent;
    Rows from = command->from;
    from.address += (uintptr_t)command->data; // a staged copy's rows are in its data
    for (size_t z = 0; z < extent.depth; z++) {
        for (size_t y = 0; y < extent.height; y++) {
            uint8_t *to = row_of(device, command->to, y, z);
            // Every page of the row is about to be used, however sparse the rest of its allocation
            // is.
            if (device_offset(device->memory, command->to.address))
                prefer_huge_pages(to, extent.width);
            if (command->kind == COMMAND_FILL)
                fill(to, extent.width, command);
            else
                memmove(to, row_of(device, from, y, z), extent.width);
        }
    }
}
