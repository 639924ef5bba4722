#include "sim/runtime/device.h"

#include <unistd.h>

enum { DEFAULT_STACK_BYTES = 1024, DEFAULT_HEAP_BYTES = 8 << 20 };

// How far a kernel may run past an allocation, if that is allowed. ROCm cuts small allocations from
// blocks of 2 MiB.
enum { CUDA_GAP_BYTES = 512, HIP_GAP_BYTES = 2 << 20 };

static bool begin_trace(Device *device, Error *error) {
    if (!device->settings.saves_trace)
        return true;
    device->trace_file = channel_open_trace(device->channel, error);
    if (!device->trace_file)
        return false;
    device->trace = lst_writer_create(device->trace_file, LST_FOR_SIZE, &device->trace_error);
    return true;
}

static bool check_vendor(const Config *config, Isa isa, Error *error) {
    bool is_hip = isa == ISA_AMDGPU;
    return isa == isa_of(config->gpu_arch) ||
           FAIL(error, NOWHERE,
                "a %s program cannot run on %s, which is %s; choose another --gpu, such as %s",
                is_hip ? "HIP" : "CUDA", config->name, label_arch(config->gpu_arch).text,
                is_hip ? "mi300a" : "h100");
}

void device_open(Device *device, Isa isa) {
    Error error = {0};
    device->channel = channel_open(&device->settings, &device->config, &error);
    if (!device->channel) {
        fprintf(stderr, "lanesim: error: %s\n", text_string(&error.message));
        fflush(NULL);
        _exit(ERROR_INPUT);
    }
    device->memory =
        device_memory_create(isa == ISA_AMDGPU ? HIP_GAP_BYTES : CUDA_GAP_BYTES, &error);
    if (!device->memory || !check_vendor(&device->config, isa, &error) ||
        !selection_init(&device->selection, device->settings.rules, &error) ||
        !begin_trace(device, &error))
        device_stop(device, &error);
    device_reset(device);
}

void device_reset(Device *device) {
    const Settings *settings = &device->settings;
    // A trace has no command for a reset, so the caches stay as a replay would find them.
    if (!device->gpu || device->fault) {
        gpu_free(device->gpu);
        device->gpu =
            gpu_create(&device->config, (GpuOptions){.mode = settings->mode,
                                                     .max_cycles = settings->max_cycles,
                                                     .threads = settings->threads,
                                                     .samples = settings->samples,
                                                     .observing = settings->observing,
                                                     .skips_unsampled = settings->samples &&
                                                                        settings->skip_untimed});
    }
    device->fault = FAULT_NONE;
    // AMD's heap grows as it is needed, and its unoptimised malloc has a frame of over 2 KiB.
    bool is_amd = isa_of(device->config.gpu_arch) == ISA_AMDGPU;
    device->stack_bytes = is_amd ? 4 * DEFAULT_STACK_BYTES : DEFAULT_STACK_BYTES;
    device->heap_bytes = is_amd ? device->config.dram_size : DEFAULT_HEAP_BYTES;
    device->images.count = 0;
}

void device_finish(Device *device) {
    if (!device->trace)
        return;
    if (lst_writer_finish(device->trace, &(Notes){0}))
        channel_send_trace_saved(device->channel);
    else
        channel_send_failure(device->channel, &device->trace_error);
    lst_writer_free(device->trace);
    device->trace = NULL;
}

// The program's exit handlers are not run: they would call back into a half-finished request.
void device_stop(Device *device, const Error *error) {
    if (failed(error))
        channel_send_failure(device->channel, error);
    else
        device_finish(device);
    fflush(NULL);
    _exit((int)error->kind);
}

void device_charge_host(Device *device) {
    device->timeline.host += device->config.host_launch_time;
}

void device_host_waits(Device *device, Picoseconds until) {
    if (until > device->timeline.host)
        timeline_host_waits(&device->timeline, until + device->config.host_wake_time);
}

static void call_host(const Device *device, const Work *work) {
    locale_t ours = uselocale(program_locale(device));
    work->host.function(work->host.argument);
    uselocale(ours);
}

void device_run(Device *device, const Work *work, Stream *stream) {
    if (device->fault)
        return;
    if (work->kind == WORK_KERNEL)
        run_launch(device, work, stream);
    else if (work->kind == WORK_COPY || work->kind == WORK_FILL)
        run_transfer(device, work, stream);
    else if (work->kind == WORK_HOST)
        call_host(device, work);
    else if (work->act_on)
        work->act_on(work->handle, stream);
}

void device_command(Device *device, Command command) {
    if (device_keeps_caches(device))
        gpu_run_command(device->gpu, &command);
    if (device->trace)
        lst_write_command(device->trace, &command);
}

Occupancy device_occupancy(const Device *device, const Kernel *kernel, uint64_t threads,
                           uint64_t dynamic_shared_bytes) {
    return compute_occupancy(&device->config,
                             (BlockDemand){threads, lanes_of_arch(kernel->arch), kernel->registers,
                                           kernel->static_shared_bytes + dynamic_shared_bytes,
                                           kernel->scalar_registers, 0, kernel->barriers});
}
