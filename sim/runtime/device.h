// The simulated GPU as it lives inside a program, with nothing that is particular to an API.
#pragma once

#include "sim/base/c_locale.h"
#include "sim/channel/channel.h"
#include "sim/gpu/gpu.h"
#include "sim/runtime/timeline.h"
#include "sim/runtime/work.h"
#include "sim/trace/lst/writer.h"

typedef struct {
    ResultChannel *channel;
    Settings settings;
    Config config;
    Selection selection;
    DeviceMemory *memory;
    Gpu *gpu;
    Timeline timeline;
    uint64_t launches;
    uint32_t stack_bytes;
    uint64_t heap_bytes, allocator_state;
    ARRAY(Image) images;
    ARRAY(locale_t) program_locales; // of the calls that are under way; host functions nest them
    FaultKind fault;                 // once there is one, no more work is done

    LstWriter *trace; // NULL unless a trace is being saved
    FILE *trace_file;
    Error trace_error;
} Device;

// Takes its settings from `lanesim exec`. Ends the program if it cannot.
void device_open(Device *device, Isa isa);

// Forgets a fault, the images, and the sizes of the stack and the heap.
void device_reset(Device *device);

// Completes the trace, if there is one.
void device_finish(Device *device);

// Ends the program, for what is no fault of its own and so has no error code. `lanesim exec`
// reports the error, if there is one.
_Noreturn void device_stop(Device *device, const Error *error);

// Charges the host for handing over one piece of work, or one graph.
void device_charge_host(Device *device);

// The host goes on at once if that time has passed, and otherwise host.wake_time after it.
void device_host_waits(Device *device, Picoseconds until);

void device_run(Device *device, const Work *work, Stream *stream);

// Gives the GPU, and the trace, a command that is not a launch.
void device_command(Device *device, Command command);

static inline locale_t program_locale(const Device *device) {
    return device->program_locales.items[device->program_locales.count - 1];
}

// Whether a timed kernel can tell what was left in them.
static inline bool device_keeps_caches(const Device *device) {
    return device->settings.mode != MODE_FUNCTIONAL && !device->settings.flush_caches;
}

// How many blocks of a launch one SM holds.
Occupancy device_occupancy(const Device *device, const Kernel *kernel, uint64_t threads,
                           uint64_t dynamic_shared_bytes);

// The parts of device_run.
void run_launch(Device *device, const Work *work, Stream *stream);
void run_transfer(Device *device, const Work *work, Stream *stream);

// Where an address is, as far as the time of a copy goes.
typedef enum { IN_PAGEABLE_MEMORY, IN_PINNED_MEMORY, ON_DEVICE } Residence;
Residence residence_of(const Device *device, uint64_t address);
