// Running a kernel: timed, merely executed, or left out, as the options say.
#include "sim/core/program.h"
#include "sim/runtime/device.h"
#include "sim/simt/regroup.h"
#include "sim/trace/recorder.h"

#include <inttypes.h>

static LaunchRequest complete_request(Device *device, const Work *work, const Stream *stream) {
    const Config *config = &device->config;
    LaunchRequest request = work->launch;
    Occupancy occupancy = device_occupancy(device, request.kernel, volume(request.block),
                                           request.dynamic_shared_bytes);
    request.parameters = work->parameters;
    request.id = device->launches;
    request.stream = stream->id;
    request.stack_bytes = device->stack_bytes;
    request.sm_count = (uint32_t)config->sm_count;
    request.dies = (uint32_t)config->l2_partitions;
    request.resident_blocks = resident_clusters(config, occupancy.blocks, volume(request.cluster)) *
                              max_u64(volume(request.cluster), 1);
    request.core_clock = config->core_clock;
    request.max_instructions = device->settings.max_cycles;
    request.images = device->images.items;
    request.image_count = device->images.count;
    request.heap_bytes = device->heap_bytes;
    request.allocator_state = &device->allocator_state;
    request.printed = stdout;
    request.print_locale = program_locale(device);
    request.gpu_arch = (unsigned)config->gpu_arch;
    request.sm_warps = (uint32_t)config->sm_max_warps;
    request.sums_on_host = device->settings.sums_on_host;
    request.allows_overruns = device->settings.allows_overruns;
    request.skips_arithmetic = device->settings.samples && device->settings.skip_untimed;
    return request;
}

static bool check_units(const Config *config, const Launch *launch, Error *error) {
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        const char *key = missing_unit(config, instruction);
        if (key)
            return FAIL(error, NOWHERE,
                        "%s cannot time kernel %" PRIu64 ": it has %s, and %s is 0; choose "
                        "another --gpu, or --set the key",
                        config->name, launch->id, instruction->opcode, key);
    }
    return true;
}

static bool simulate(Device *device, Source *source, bool selected, KernelResult *result) {
    if (selected && device->settings.flush_caches)
        gpu_flush_caches(device->gpu);
    if (device->settings.mode == MODE_FUNCTIONAL || (!selected && !device_keeps_caches(device)))
        return gpu_count_kernel(device->gpu, source, result);
    if (!selected)
        return gpu_run_untimed(device->gpu, source, result);
    return check_units(&device->config, &source->launch, source->error) &&
           gpu_run_kernel(device->gpu, source, result, source->error);
}

// A fault is the program's to handle. A hang, or what lanesim cannot do, ends the run.
static void handle_failure(Device *device, FaultKind fault, const Error *error) {
    if (error->kind != ERROR_SIMULATION || fault == FAULT_NONE || fault == FAULT_HANG)
        device_stop(device, error);
    device->fault = fault;
    fflush(stdout); // a program that learns of the fault may abort
    channel_send_failure(device->channel, error);
    if (device->trace)
        lst_writer_free(device->trace);
    device->trace = NULL;
}

static void take_time(Device *device, const Work *work, Stream *stream, KernelResult *result) {
    const Config *config = &device->config;
    Timeline *timeline = &device->timeline;
    Picoseconds whole = picoseconds_of(config, result->cycles);
    // It cannot have started before the host handed it over.
    Picoseconds overlap =
        min_u64(min_u64(picoseconds_of(config, result->prologue_cycles), stream->epilogue),
                stream->done - min_u64(timeline->host, stream->done));
    Picoseconds prepared = saved_in_graph(config);
    Picoseconds saved =
        min_u64(max_u64(work->may_start_early ? overlap : 0, work->in_graph ? prepared : 0), whole);
    Picoseconds end = timeline_add(timeline, stream, ENGINE_COMPUTE, whole - saved);
    stream->epilogue = picoseconds_of(config, result->epilogue_cycles);
    result->begin_ns = (double)(end - (whole - saved)) / 1000;
    result->early_cycles = min_u64(cycle_at(ticks_of_picoseconds(config, saved)), result->cycles);
}

static void execute(Device *device, const Work *work, Stream *stream, bool selected) {
    LaunchRequest request = complete_request(device, work, stream);
    Error error = {0};
    Source *executor = executor_open(device->memory, &request, &error);
    if (!executor)
        device_stop(device, &error);
    executor->launch.untimed = !selected;
    Source *regrouped = selected ? regroup_open(executor, device->config.sm_reconvergence) : NULL;
    Source *source = regrouped ? regrouped : executor;
    Source *recorder = device->trace ? recorder_open(source, device->trace) : NULL;
    KernelResult result = {0};
    bool finished = simulate(device, recorder ? recorder : source, selected, &result);
    source_close(recorder);
    source_close(regrouped);
    take_time(device, work, stream, &result);
    if (!finished) {
        handle_failure(device, executor_fault(executor), &error);
    } else if (selected) {
        note_adaptations(&device->config, &executor->launch, &executor->launch.notes);
        result.notes = &executor->launch.notes;
        channel_send_kernel(device->channel, &result);
    }
    source_close(executor);
    error_free(&error);
}

void run_launch(Device *device, const Work *work, Stream *stream) {
    device->launches++;
    bool selected = selection_takes(&device->selection, work->launch.kernel->mangled);
    if (!selected && device->settings.skip_untimed)
        return;
    channel_set_pending(device->channel, true);
    execute(device, work, stream, selected);
    channel_set_pending(device->channel, false);
    if (selection_is_done(&device->selection))
        device_stop(device, &(Error){0});
}
