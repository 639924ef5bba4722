// Opening and closing the device, and giving it commands.
#include "sim/driver/client.h"

#include <string.h>
#include <unistd.h>

enum { DEFAULT_STACK_BYTES = 1024, DEFAULT_HEAP_BYTES = 8 << 20 };

// How far a kernel may run past an allocation, if that is allowed. ROCm cuts small allocations from
// blocks of 2 MiB.
enum { CUDA_GAP_BYTES = 512, HIP_GAP_BYTES = 2 << 20 };

static bool begin_trace(Device *device, Error *error) {
    FILE *file = device->settings.saves_trace ? channel_open_trace(device->channel, error) : NULL;
    if (file)
        device->trace = lst_writer_create(file, LST_FOR_SIZE, &device->trace_error);
    return !failed(error);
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
    const char *blocking =
        getenv(isa == ISA_AMDGPU ? "HIP_LAUNCH_BLOCKING" : "CUDA_LAUNCH_BLOCKING");
    device->blocks_on_launch = blocking && strcmp(blocking, "1") == 0;
    device->compiler = jit_compiler(device->settings.jit);
    device->images = NEW_ARRAY(Image, MOST_IMAGES);
    device->memory = device_memory_create(isa == ISA_AMDGPU ? HIP_GAP_BYTES : CUDA_GAP_BYTES,
                                          device->config.host_unified_memory, &error);
    if (!device->memory || !check_vendor(&device->config, isa, &error) ||
        !selection_init(&device->selection, device->settings.rules, &error) ||
        !begin_trace(device, &error))
        device_stop(device, &error);
    if (device->settings.system.checks)
        device_memory_guard(device->memory, check_release, device);
    explain_host_faults(device);
    device_reset(device);
}

static void send_result(void *context, const KernelResult *result) {
    const Device *device = context;
    KernelResult shifted = *result;
    shifted.begin_ns += (double)device->host_before / 1000;
    shifted.end_ns += (double)device->host_before / 1000;
    channel_send_kernel(device->channel, &shifted);
}

static void send_transfer(void *context, const Transfer *transfer) {
    const Device *device = context;
    Transfer shifted = *transfer;
    shifted.begin_ns += (double)device->host_before / 1000;
    shifted.end_ns += (double)device->host_before / 1000;
    channel_send_transfer(device->channel, &shifted);
}

static void send_finding(void *context, const Finding *finding) {
    const Device *device = context;
    channel_send_finding(device->channel, finding);
}

void device_reset(Device *device) {
    // A trace has no command for a reset, so the caches stay as a replay would find them.
    if (!device->system || device->fault) {
        device->host_before = device_host_time(device);
        system_free(device->system);
        SystemClient client = {.context = device,
                               .open = open_launch,
                               .closing = close_launch,
                               .mark_outputs = mark_outputs,
                               .move_bytes = move_bytes,
                               .on_result = send_result,
                               .on_transfer = send_transfer,
                               .on_finding = send_finding,
                               .find_buffer = find_checked_buffer,
                               .host_may_act = host_may_act,
                               .trace = device->trace};
        device->system = system_create(&device->config, device->settings.system, client);
        device->host_queue =
            system_add_queue(device->system, (QueueSpec){HOST_STREAM, QUEUE_INDEPENDENT, {{0}}});
    }
    device->fault = FAULT_NONE;
    device->has_reported_failure = false;
    device->refused_at = NEVER;
    // AMD's heap grows as it is needed, and its unoptimised malloc has a frame of over 2 KiB.
    bool is_amd = isa_of(device->config.gpu_arch) == ISA_AMDGPU;
    device->stack_bytes = is_amd ? 4 * DEFAULT_STACK_BYTES : DEFAULT_STACK_BYTES;
    device->heap_bytes = is_amd ? device->config.dram_size : DEFAULT_HEAP_BYTES;
    device->image_count = device->undecoded.count = 0;
}

// A fault is the program's to handle. A hang, or what lanesim cannot do, ends the run.
void device_review(Device *device) {
    const Error *failure = system_failure(device->system);
    if (system_is_idle(device->system))
        channel_set_pending(device->channel, false);
    if (!failed(failure) || device->has_reported_failure)
        return;
    if (device->fault == FAULT_HANG && selection_is_done(&device->selection))
        channel_send_notice(device->channel,
                            "--stop-after ended the program here, before it could submit any "
                            "later work that this kernel waits for; give a higher number");
    if (failure->kind != ERROR_SIMULATION || device->fault == FAULT_NONE ||
        device->fault == FAULT_HANG)
        device_stop(device, failure);
    device->has_reported_failure = true;
    fflush(stdout); // a program that learns of the fault may abort
    channel_send_failure(device->channel, failure);
    if (device->trace)
        lst_writer_free(device->trace);
    device->trace = NULL;
}

static void finish_trace(Device *device) {
    if (!device->trace)
        return;
    if (lst_writer_finish(device->trace, &(Notes){0}))
        channel_send_trace_saved(device->channel);
    else
        channel_send_failure(device->channel, &device->trace_error);
}

void device_drain(Device *device) {
    device->is_exiting = true;
    if (!system_is_idle(device->system))
        device_wait_for_all(device);
}

void device_finish(Device *device) {
    device_drain(device);
    finish_trace(device);
    if (device->config.plugins)
        system_shut_down(device->system);
}

// The program's exit handlers are not run: they would call back into a half-finished request.
void device_stop(Device *device, const Error *error) {
    if (failed(error))
        channel_send_failure(device->channel, error);
    else
        finish_trace(device);
    channel_set_pending(device->channel, false);
    fflush(NULL);
    _exit((int)error->kind);
}

// What the GPU submits is in the ranges of the command that submitted it.
static void label_command(const Device *device, Command *command, const Dependency *after,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (after[i].relation != CHILD_OF)
            continue;
        const Command *parent = job_command(after[i].job);
        command->ranges = parent->ranges ? copy_string(parent->ranges) : NULL;
        command->is_profiled = parent->is_profiled;
        return;
    }
    command->ranges = device->open_ranges();
    command->is_profiled = device->is_profiling;
}

static void admit_launch(Device *device, Command *command) {
    bool is_chosen = !selection_is_done(&device->selection) &&
                     selection_covers(&device->selection, command) &&
                     selection_takes(&device->selection, command->kernel->mangled);
    command->launch = ++device->launches;
    command->name = command->kernel->mangled;
    command->is_unreported = !is_chosen && device->benchmarks;
    command->treatment = is_chosen || command->is_unreported ? LAUNCH_TIMED
                         : device->settings.skip_untimed     ? LAUNCH_SKIPPED
                                                             : LAUNCH_UNTIMED;
    if (device->fault)
        return;
    if (is_chosen)
        channel_set_pending(device->channel, true);
    if (command->treatment != LAUNCH_SKIPPED && !command->kernel->is_decoded)
        ARRAY_PUSH(&device->undecoded, command->kernel);
}

Job *device_enqueue(Device *device, Queue *queue, Command command, const Dependency *after,
                    size_t count) {
    if (command.kind == COMMAND_LAUNCH || command.kind == COMMAND_CALL)
        label_command(device, &command, after, count);
    if (command.kind == COMMAND_LAUNCH)
        admit_launch(device, &command);
    managed_look(device);
    Job *job = system_submit(device->system, queue, command, after, count);
    if (is_transfer(&command))
        check_host_writes(device);
    if (device->settings.system.checks)
        host_watch_add(device, job);
    return job;
}

void device_after_submitting(Device *device, Queue *queue) {
    device->threads.calls++;
    Job *backlog = system_backlog(queue);
    if (backlog)
        device_wait(device, backlog);
    job_release(backlog);
    if (selection_is_done(&device->selection)) {
        device_wait_for_all(device);
        if (!device->fault)
            device_stop(device, &(Error){0});
    }
}

Job *device_submit(Device *device, Queue *queue, Command command, const Dependency *after,
                   size_t count) {
    Job *job = device_enqueue(device, queue, command, after, count);
    device_after_submitting(device, queue);
    // The host itself stages or pins pageable memory, so it cannot run ahead of such a copy.
    if ((command.pageable && !command.data) ||
        (command.kind == COMMAND_LAUNCH && device->blocks_on_launch))
        device_wait(device, job);
    return job;
}

Occupancy device_occupancy(const Device *device, const Kernel *kernel, uint64_t threads,
                           uint64_t dynamic_shared_bytes, uint32_t carveout) {
    return compute_occupancy(
        &device->config, (BlockDemand){threads, lanes_of_arch(kernel->arch), kernel->registers,
                                       kernel->static_shared_bytes + dynamic_shared_bytes,
                                       kernel->scalar_registers, 0, kernel->barriers, carveout});
}
