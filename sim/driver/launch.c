// Giving the system a source that executes a launch.
#include "sim/base/demangle.h"
#include "sim/core/program.h"
#include "sim/driver/client.h"
#include "sim/driver/nested.h"

#include <inttypes.h>

// A queue that is held to some of the SMs runs fewer blocks at once.
static uint64_t resident_blocks(const Device *device, const Job *job) {
    const Command *command = job_command(job);
    const Config *config = &device->config;
    uint64_t each = device_occupancy(device, command->kernel, volume(command->block),
                                     command->dynamic_shared_bytes, command->hints.carveout)
                        .blocks;
    uint64_t size = max_u64(volume(command->cluster), 1);
    SmSet sms = sm_set_within(&queue_spec(job_queue(job))->sms, config->sm_count);
    return min_u64(resident_clusters(config, each, size),
                   max_u64(each * sm_set_size(&sms) / size, 1)) *
           size;
}

static LaunchRequest request_for(Device *device, Job *job) {
    const Command *command = job_command(job);
    const Config *config = &device->config;
    const Settings *settings = &device->settings;
    return (LaunchRequest){.command = command,
                           .stack_bytes = device->stack_bytes,
                           .sm_count = (uint32_t)config->sm_count,
                           .dies = (uint32_t)config->l2_partitions,
                           .resident_blocks = resident_blocks(device, job),
                           .core_clock = config->core_clock,
                           .max_instructions = settings->system.max_cycles,
                           .images = device->images,
                           .image_count = device->image_count,
                           .heap_bytes = device->heap_bytes,
                           .allocator_state = &device->allocator_state,
                           .printed = stdout,
                           .gpu_arch = (unsigned)config->gpu_arch,
                           .sm_warps = (uint32_t)config->sm_max_warps,
                           .sums_on_host = settings->sums_on_host,
                           .allows_overruns = settings->allows_overruns,
                           .skips_arithmetic = settings->system.skips_unsampled,
                           .runtime = {device->device_runtime, device, job},
                           .compiler = &device->compiler,
                           .fixed_points = &device->fixed_points};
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

Source *open_launch(void *context, Job *job, Error *error) {
    Device *device = context;
    decode_queued_kernels(device);
    check_host_writes(device);
    LaunchRequest request = request_for(device, job);
    Source *source = executor_open(device->memory, &request, error);
    const char *note = module_note(request.command->kernel->module);
    if (source && note)
        notes_add(&source->launch.notes, "%s", note);
    if (source)
        source->launch.hints = request.command->hints;
    if (!source || job_command(job)->treatment != LAUNCH_TIMED)
        return source;
    Launch *launch = &source->launch;
    note_adaptations(&device->config, launch, &launch->notes);
    if (device->settings.system.mode != MODE_FUNCTIONAL && !launch->function->timing)
        check_units(&device->config, launch, error);
    return source;
}

void close_launch(void *context, Job *job, Source *source, const Error *error) {
    Device *device = context;
    nest_close(device, job, failed(error));
    if (failed(error) && !device->fault)
        device->fault = executor_fault(source);
}

// A bit for each of a kernel's first parameters that its name shows to be a pointer to const.
static uint64_t read_only_parameters(const char *mangled) {
    char *name = demangle(mangled);
    uint64_t mask = 0;
    unsigned count = 0;
    int depth = 0;
    // The list is read from its end, since brackets come in the kernel's own name too.
    for (char *at = name + strlen(name); at-- > name && (depth || !count);) {
        depth += (*at == ')' || *at == '>') - (*at == '(' || *at == '<');
        if ((*at == ',' && depth == 1) || (*at == '(' && !depth)) {
            mask = mask << 1 | ends_with(at, " const*");
            count++;
        }
        if (depth == 1 && (*at == ',' || (*at == ')' && !count && !at[1])))
            *at = '\0';
    }
    free(name);
    return mask;
}

// Without its code, any word of a launch's parameters that points into an allocation may be where
// an array begins.
void mark_outputs(void *context, const Command *command) {
    const Device *device = context;
    const Kernel *kernel = command->kernel;
    uint64_t read_only = read_only_parameters(kernel->mangled);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        uint64_t end = min_u64(parameter->offset + parameter->size, command->data_bytes);
        for (uint64_t at = parameter->offset;
             !(i < 64 && read_only >> i & 1) && at + sizeof(uint64_t) <= end;
             at += sizeof(uint64_t)) {
            uint64_t address = load_little_endian(command->data + at, sizeof(uint64_t));
            Allocation found = device_reach(device->memory, address, false);
            if (found.bytes)
                system_mark_skipped(device->system, address, found.address + found.bytes - address);
        }
    }
}
