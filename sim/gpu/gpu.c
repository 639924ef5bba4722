#include "sim/gpu/gpu.h"

#include "sim/base/demangle.h"
#include "sim/core/sm.h"
#include "sim/gpu/assumed.h"
#include "sim/gpu/calendar.h"
#include "sim/gpu/dispatcher.h"
#include "sim/gpu/untimed.h"
#include "sim/mem/memory_system.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { TURNS_PER_REPORT = 16 };

// Hours of simulated time, and small enough to count in ticks.
#define LONGEST_KERNEL (UINT64_C(1) << 44)

struct Gpu {
    const Config *config;
    GpuOptions options;
    Network network;
    Calendar calendar;
    MemorySystem memory;
    Dispatcher dispatcher;
    Sm **sms; // each is made when it first gets a block
    SmKernel kernel;
    Counters counters;
    Detail detail;
    Cycle now;
};

static Sm *sm_at(Gpu *gpu, NodeId node) {
    if (!gpu->sms[node])
        gpu->sms[node] = sm_create(gpu->config, &gpu->network, node, &gpu->kernel, &gpu->counters);
    return gpu->sms[node];
}

static Tick run_node(void *context, NodeId node, Tick until) {
    Gpu *gpu = context;
    if (node == gpu->dispatcher.node)
        return dispatcher_run(&gpu->dispatcher, until);
    if (node >= gpu->config->sm_count)
        return memory_run_node(&gpu->memory, node, until);
    return sm_run(sm_at(gpu, node), until);
}

static void for_each_sm(const Gpu *gpu, void (*visit)(Sm *sm)) {
    for (uint64_t i = 0; i < gpu->config->sm_count; i++) {
        if (gpu->sms[i])
            visit(gpu->sms[i]);
    }
}

static void divide_into_sides(Gpu *gpu) {
    const Config *config = gpu->config;
    Tick dispatch = ticks_of(config->launch_block_latency);
    MemoryLatencies least = memory_least_latencies(&gpu->memory);
    gpu->calendar.sides[0] = (Side){0, config->sm_count, min_u64(least.from_sm, dispatch), NEVER};
    gpu->calendar.sides[1] = (Side){config->sm_count, gpu->network.node_count,
                                    min_u64(least.to_sm, dispatch), least.within};
}

Gpu *gpu_create(const Config *config, GpuOptions options) {
    Gpu *gpu = NEW(Gpu);
    Layout layout = layout_of(config);
    gpu->config = config;
    gpu->options = options;
    gpu->sms = NEW_ARRAY(Sm *, config->sm_count);
    network_init(&gpu->network, (size_t)dispatcher_node(&layout) + 1);
    memory_init(&gpu->memory, config, &gpu->network, &gpu->counters);
    gpu->dispatcher = (Dispatcher){.config = config,
                                   .network = &gpu->network,
                                   .node = dispatcher_node(&layout),
                                   .counters = &gpu->counters};
    gpu->calendar = (Calendar){.network = &gpu->network, .run_node = run_node, .context = gpu};
    divide_into_sides(gpu);
    return gpu;
}

void gpu_free(Gpu *gpu) {
    if (!gpu)
        return;
    for_each_sm(gpu, sm_free);
    dispatcher_free(&gpu->dispatcher);
    memory_free(&gpu->memory);
    network_free(&gpu->network);
    free(gpu->detail.warps.items);
    free(gpu->detail.instructions.items);
    free(gpu->sms);
    free(gpu);
}

bool check_cluster_fits(const Config *config, const Launch *launch, Place place, Error *error) {
    uint64_t size = volume(launch->cluster);
    return resident_clusters(config, compute_occupancy(config, demand_of(launch)).blocks, size) ||
           FAIL(error, place,
                "%s cannot run kernel %" PRIu64 ": no GPC holds its cluster of %" PRIu64
                " blocks (see cluster.max_blocks, cluster.gpcs and sm.count)",
                config->name, launch->id, size);
}

BlockDemand demand_of(const Launch *launch) {
    return (BlockDemand){volume(launch->block),    launch->lanes,
                         launch->registers,        launch->shared_bytes,
                         launch->scalar_registers, launch->excerpt.resident_blocks};
}

static void describe_launch(const Config *config, const Launch *launch, KernelResult *result) {
    *result = (KernelResult){
        .mangled = launch->mangled,
        .id = launch->id,
        .stream = launch->stream,
        .grid = {launch->grid.x, launch->grid.y, launch->grid.z},
        .block = {launch->block.x, launch->block.y, launch->block.z},
        .cluster = {launch->cluster.x, launch->cluster.y, launch->cluster.z},
        .registers = launch->registers,
        .shared_bytes = launch->shared_bytes,
        .lanes = launch->lanes,
        .notes = &launch->notes,
        .occupancy = compute_occupancy(config, demand_of(launch)),
        .sm_count = is_excerpt(launch) ? launch->excerpt.sms : config->sm_count,
        .is_excerpt = is_excerpt(launch),
        .subcores = config->sm_subcores,
        .max_warps = config->sm_max_warps,
        .scalar_registers = launch->scalar_registers,
        .has_llc = config->llc_size != 0,
        .shares_lanes = config->sm_shared_lanes,
        .shared_has_own_pipe = config->shared_own_pipe,
    };
    uint64_t *instances = result->instances;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        instances[resource] =
            resource >= RESOURCE_VECTOR && resource <= RESOURCE_LSU ? config->sm_subcores : 1;
    instances[RESOURCE_ISSUE] =
        divide_up(config->sm_subcores * config->sm_issue_width, config->sm_issue_interval);
    instances[RESOURCE_L2] = instances[RESOURCE_L2_LINK] = config->l2_slices;
    instances[RESOURCE_LLC] = instances[RESOURCE_DRAM] = config->dram_channels;
}

static void report_stuck(const Gpu *gpu, const char *problem, Error *error) {
    const Launch *launch = &gpu->kernel.source->launch;
    char *name = demangle_short(launch->mangled);
    error_set(error, NOWHERE, "kernel %" PRIu64 " (%s) %s:", launch->id, name, problem);
    free(name);
    error->kind = ERROR_SIMULATION;
    unsigned lines_left = WARPS_DESCRIBED;
    uint64_t resident = 0;
    for (uint64_t i = 0; i < gpu->config->sm_count; i++)
        resident += gpu->sms[i] ? sm_describe_warps(gpu->sms[i], &lines_left, &error->message) : 0;
    if (resident > WARPS_DESCRIBED)
        text_add(&error->message, "\n  and %s more warps",
                 label_count(resident - WARPS_DESCRIBED).text);
    text_add(&error->message, "\n  %s of %s blocks had finished",
             label_count(gpu->dispatcher.blocks_done).text, label_count(volume(launch->grid)).text);
    ARRAY_FOR_EACH(char *const, defect, &launch->defects)
        text_add(&error->message, "\n  the trace is damaged: %s", *defect);
}

// Blocks that have not finished count by their instructions, where the source knows the total.
static double fraction_done(const Gpu *gpu) {
    const Launch *launch = &gpu->kernel.source->launch;
    if (!launch->warp_instructions)
        return ratio(gpu->dispatcher.blocks_done, volume(launch->grid));
    uint64_t executed = 0;
    for (size_t i = 0; i < launch->code.count; i++)
        executed += gpu->kernel.program.counters[i].executed;
    return ratio(executed, launch->warp_instructions);
}

// The write-backs that a kernel has started are part of it. Otherwise their time would be nobody's.
static Cycle kernel_end(const Gpu *gpu) {
    Tick last = max_u64(gpu->dispatcher.last_end, memory_last_transfer(&gpu->memory));
    return max_u64(cycle_at(last), gpu->kernel.last_write_done);
}

static void release_writes(Gpu *gpu) {
    memory_release(&gpu->memory, max_u64(ticks_of(kernel_end(gpu)), gpu->network.latest));
    while (calendar_next(&gpu->calendar) != NEVER)
        calendar_advance(&gpu->calendar, NEVER);
}

// Runs until nothing is due. A deadlock needs no time-out: it is simply that, with blocks left.
static bool simulate(Gpu *gpu, Cycle start, Error *error) {
    const Error *source_error = gpu->kernel.source->error;
    Cycle bound = gpu->options.max_cycles;
    Tick deadline = bound ? ticks_of(start + min_u64(bound, LONGEST_KERNEL) + 1) : NEVER;
    bool too_long = false;
    uint64_t turns = 0;
    for (Tick next = 0; (next = calendar_next(&gpu->calendar)) != NEVER;) {
        too_long = next >= deadline && gpu->dispatcher.blocks_out;
        if (too_long || failed(source_error))
            break;
        Tick stop = next < deadline ? deadline : NEVER;
        calendar_advance(&gpu->calendar, gpu->options.longest_turn
                                             ? min_u64(next + gpu->options.longest_turn, stop)
                                             : stop);
        if (gpu->options.progress.report && ++turns % TURNS_PER_REPORT == 0)
            progress_report(gpu->options.progress, fraction_done(gpu));
    }
    if (failed(source_error))
        return false;
    if (!gpu->dispatcher.blocks_out)
        release_writes(gpu);
    if (too_long || (bound && kernel_end(gpu) - start > bound)) {
        char *problem = format_string("ran past --max-cycles %" PRIu64, bound);
        report_stuck(gpu, problem, error);
        free(problem);
    } else if (gpu->dispatcher.blocks_out) {
        report_stuck(gpu, "is deadlocked. No warp can go on, so its barriers do not match", error);
    }
    return !failed(error);
}

static bool check_totals(Source *source, const Counters *counters) {
    return source_check_totals(source, counters->total.executed, counters->total.enabled_lanes);
}

static void abandon_kernel(Gpu *gpu) {
    // An SM may have been sent a block without having been made yet.
    for (NodeId node = 0; node < gpu->config->sm_count; node++)
        sm_abandon_kernel(sm_at(gpu, node));
    dispatcher_abandon_kernel(&gpu->dispatcher);
}

static WarpSpan *begin_detail(Detail *detail, const Launch *launch) {
    size_t count = detail->warps.count = launch->excerpt.warp_names.count;
    detail->instructions.count = 0;
    return memset(ARRAY_RESERVE(&detail->warps, count), 0, count * sizeof(WarpSpan));
}

// An excerpt lasts from the start of its first warp to the end of its last.
static Cycle span_of_warps(Detail *detail) {
    Cycle first = NEVER;
    Cycle span = 0;
    ARRAY_FOR_EACH(const WarpSpan, warp, &detail->warps)
        first = warp->name ? min_u64(first, warp->begin) : first;
    ARRAY_FOR_EACH(WarpSpan, warp, &detail->warps) {
        if (!warp->name)
            continue;
        warp->begin -= first;
        warp->end -= first;
        span = max_u64(span, warp->end);
    }
    return span;
}

static void report_kernel(Gpu *gpu, Cycle start, KernelResult *result) {
    const Config *config = gpu->config;
    Detail *detail = result->is_excerpt ? &gpu->detail : NULL;
    result->timed = true;
    result->counters = gpu->counters;
    if (result->is_excerpt)
        assume_untraced_load(config, result->sm_count, &result->counters);
    result->detail = detail;
    result->cycles = detail ? span_of_warps(detail) : kernel_end(gpu) - start;
    result->launch_cycles =
        detail ? 0
               : min_u64(config->launch_latency + 2 * config->launch_block_latency, result->cycles);
    result->prologue_cycles = gpu->kernel.last_awaited == NEVER ? result->launch_cycles
                                                                : gpu->kernel.last_awaited - start;
    result->epilogue_cycles = kernel_end(gpu) - max_u64(gpu->kernel.next_released, start);
    result->nanoseconds = nanoseconds_of(config, result->cycles);
    program_report(&gpu->kernel.program, result, detail);
    assert(warp_cycles_of(&result->counters.total) == result->counters.warp_cycles);
}

bool gpu_run_kernel(Gpu *gpu, Source *source, KernelResult *result, Error *error) {
    const Config *config = gpu->config;
    describe_launch(config, &source->launch, result);
    assert(result->occupancy.blocks);
    Cycle start = gpu->now;
    Source *assumed =
        result->is_excerpt ? assume_addresses(source, &gpu->memory, gpu->kernel.serial) : NULL;
    gpu->counters = (Counters){0};
    gpu->kernel = (SmKernel){.serial = gpu->kernel.serial + 1,
                             .source = assumed ? assumed : source,
                             .occupancy = result->occupancy,
                             .spans = assumed ? begin_detail(&gpu->detail, &source->launch) : NULL,
                             .last_awaited = NEVER};
    if (assumed)
        gpu->kernel.ticks_per_shared_sector = assume_shared_bandwidth(config, result->sm_count);
    gpu->calendar.sides[0].within =
        volume(source->launch.cluster) > 1 ? ticks_of(config->cluster_latency) : NEVER;
    program_build(&gpu->kernel.program, config, &source->launch);
    dispatcher_begin_kernel(&gpu->dispatcher, gpu->kernel.source, result->occupancy.blocks, start);

    bool finished = simulate(gpu, start, error);
    if (finished) {
        for_each_sm(gpu, sm_end_kernel);
        memory_end_kernel(&gpu->memory, &gpu->counters);
        report_kernel(gpu, start, result);
        gpu->now = max_u64(kernel_end(gpu), cycle_at(gpu->network.latest));
    } else {
        abandon_kernel(gpu);
    }
    program_free(&gpu->kernel.program);
    source_close(assumed);
    return finished && check_totals(source, &result->counters);
}

static bool count_launch(const Gpu *gpu, Source *source, MemorySystem *warmed,
                         KernelResult *result) {
    describe_launch(gpu->config, &source->launch, result);
    return run_untimed(source, warmed, &result->counters) &&
           check_totals(source, &result->counters);
}

bool gpu_run_untimed(Gpu *gpu, Source *source, KernelResult *result) {
    return count_launch(gpu, source, &gpu->memory, result);
}

bool gpu_count_kernel(const Gpu *gpu, Source *source, KernelResult *result) {
    return count_launch(gpu, source, NULL, result);
}

void gpu_run_command(Gpu *gpu, const Command *command) {
    // Commands run in order, which satisfies every wait; and reading leaves nothing behind.
    if (command->kind != COMMAND_WAIT && command->kind != COMMAND_COPY_TO_HOST)
        memory_write_range(&gpu->memory, command->to, command->bytes);
}

void gpu_flush_caches(Gpu *gpu) {
    memory_flush(&gpu->memory);
    for_each_sm(gpu, sm_flush);
}
