#include "sim/gpu/gpu.h"

#include "sim/base/name_table.h"
#include "sim/gpu/assumed.h"
#include "sim/gpu/estimator.h"
#include "sim/gpu/sampling/repeats.h"
#include "sim/gpu/untimed.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct Gpu {
    const Config *config;
    GpuOptions options;
    Chip chip;
    Estimator estimator;
    Repeats repeats;
    NameTable endless; // kernels whose preview did not end
    Observer observer;
    Cycle now;
};

Gpu *gpu_create(const Config *config, GpuOptions options) {
    Gpu *gpu = NEW(Gpu);
    gpu->config = config;
    gpu->options = options;
    gpu->estimator.config = config;
    observer_init(&gpu->observer, options.observing);
    gpu->options.threads = (unsigned)min_u64(max_u64(options.threads, 1), MOST_SHARDS);
    chip_init(&gpu->chip, config, gpu->options.threads, options.eager_threads);
    return gpu;
}

void gpu_free(Gpu *gpu) {
    if (!gpu)
        return;
    chip_free(&gpu->chip);
    estimator_free(&gpu->estimator);
    repeats_free(&gpu->repeats);
    name_table_free(&gpu->endless);
    observer_free(&gpu->observer);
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

// An SM starts no other block while one may yet take tensor memory.
static bool keeps_permit(const Launch *launch) {
    bool takes = false;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->gives_up_permit)
            return false;
        takes |= instruction->action == ACTION_TAKE_COLUMNS;
    }
    return takes;
}

BlockDemand demand_of(const Launch *launch) {
    return (BlockDemand){.threads = volume(launch->block),
                         .lanes = launch->lanes,
                         .registers = launch->registers,
                         .shared_bytes = launch->shared_bytes,
                         .scalar_registers = launch->scalar_registers,
                         .most_blocks = keeps_permit(launch) ? 1 : launch->excerpt.resident_blocks,
                         .barriers = barriers_used(launch)};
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
        .is_amd = isa_of(config->gpu_arch) == ISA_AMDGPU,
        .mirrors_writes = config->l2_partitions > 1 && !config->l2_private,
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

static bool check_totals(Source *source, const Counters *counters) {
    return source_check_totals(source, counters->total.executed, counters->total.enabled_lanes);
}

static WarpSpan *begin_detail(Detail *detail, const Launch *launch) {
    size_t count = detail->warps.count = launch->excerpt.warp_names.count;
    return memset(ARRAY_RESERVE(&detail->warps, count), 0, count * sizeof(WarpSpan));
}

// An excerpt lasts from the start of its first warp to the end of its last.
static Cycle span_of_warps(Detail *detail, Cycle start) {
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
    ARRAY_FOR_EACH(SmEvent, event, &detail->events) {
        event->begin -= min_u64(first - start, event->begin);
        event->end -= min_u64(first - start, event->end);
    }
    ARRAY_FOR_EACH(ActivityPoint, point, &detail->activity.points)
        point->cycle -= min_u64(first - start, point->cycle);
    return span;
}

static void report_kernel(Gpu *gpu, const Program *program, const Timing *timing,
                          KernelResult *result) {
    const Config *config = gpu->config;
    const Observing *wanted = &gpu->options.observing;
    Detail *detail =
        result->is_excerpt || wanted->listing || wanted->most_events ? &gpu->observer.detail : NULL;
    result->timed = true;
    result->counters = timing->counters;
    result->sampling = timing->sampling;
    if (result->is_excerpt)
        assume_untraced_load(config, result->sm_count, &result->counters);
    result->detail = detail;
    result->cycles = result->is_excerpt ? span_of_warps(detail, gpu->now) : timing->cycles;
    result->launch_cycles =
        result->is_excerpt
            ? 0
            : min_u64(launch_latency_cycles(config) + 2 * config->launch_block_latency,
                      result->cycles);
    result->prologue_cycles =
        timing->prologue_cycles == NEVER ? result->launch_cycles : timing->prologue_cycles;
    result->epilogue_cycles = timing->epilogue_cycles;
    result->nanoseconds = nanoseconds_of(config, result->cycles);
    program_report(program, result, detail);
    assert(warp_cycles_of(&result->counters.total) == result->counters.warp_cycles);
    gpu->now = max_u64(gpu->now + timing->cycles, cycle_at(shards_latest(&gpu->chip.shards)));
}

// `preview` and `repeat` are both NULL unless it is sampled.
static bool time_launch(Gpu *gpu, Source *source, const Preview *preview, Repeat *repeat,
                        KernelResult *result) {
    Chip *chip = &gpu->chip;
    SmKernel kernel = {.source = source,
                       .occupancy = result->occupancy,
                       .logs = observer_begin(&gpu->observer, gpu->config, gpu->now)};
    if (result->is_excerpt) {
        kernel.source = assume_addresses(source, &chip->memory, chip->kernel.serial);
        kernel.spans = begin_detail(&gpu->observer.detail, &source->launch);
        kernel.ticks_per_shared_sector = assume_shared_bandwidth(gpu->config, result->sm_count);
    }
    chip_begin_kernel(chip, kernel, gpu->now);
    Timing timing;
    bool finished = time_kernel(chip, &gpu->options, preview, &gpu->observer, result, &timing);
    if (finished && repeat)
        repeat_remember(repeat, &source->launch, preview, &timing);
    if (finished)
        report_kernel(gpu, &chip->kernel.program, &timing, result);
    chip_end_kernel(chip);
    if (result->is_excerpt)
        source_close(kernel.source);
    return finished && (timing.sampling.share < 1 || check_totals(source, &result->counters));
}

// Its preview was the same, but it may have run other instructions all the same.
static void check_repeat(Source *source, Repeat *repeat, const Counters *counted,
                         KernelResult *result) {
    InstructionCounters *total = &result->counters.total;
    double difference = fabs(ratio(counted->total.executed, total->executed) - 1);
    result->sampling.error += difference;
    if (!repeat_stands(repeat, difference))
        notes_add(&source->executor->launch.notes,
                  "its time is that of kernel %" PRIu64
                  ", which ran %s warp instructions and not %s; "
                  "run without --sample for its own",
                  result->sampling.repeated, label_count(total->executed).text,
                  label_count(counted->total.executed).text);
    total->executed = counted->total.executed;
    total->active_lanes = counted->total.active_lanes;
    total->enabled_lanes = counted->total.enabled_lanes;
}

static bool repeat_launch(Gpu *gpu, Source *source, Repeat *repeat, KernelResult *result) {
    const Timing *earlier = &repeat->timing;
    const Launch *launch = &source->launch;
    bool executes = source->seating && !gpu->options.skips_unsampled;
    Counters counted = {0};
    if (executes && !run_untimed(source, NULL, gpu->options.threads, &counted))
        return false;
    Program program;
    program_build(&program, gpu->config, launch);
    memcpy(program.counters, earlier->instructions, launch->code.count * sizeof *program.counters);
    report_kernel(gpu, &program, earlier, result);
    program_free(&program);
    result->sampling.spoils_output = source->seating && !executes;
    if (executes)
        check_repeat(source, repeat, &counted, result);
    return true;
}

static bool has_arithmetic_to_skip(const Launch *launch) {
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->unit == UNIT_TENSOR || instruction->action == ACTION_QUEUED_MMA ||
            instruction->reads_descriptor)
            return true;
    }
    return false;
}

static void note_spoilt_output(Launch *launch) {
    notes_add(&launch->notes, "part of it was not executed (--sample --rest skip), so the "
                              "program's output is not to be trusted");
}

static void note_sampling(const Gpu *gpu, Source *source, KernelResult *result) {
    Launch *launch = source->executor ? &source->executor->launch : &source->launch;
    result->sampling.was_tried = true;
    result->sampling.spoils_output |=
        source->seating && gpu->options.skips_unsampled && has_arithmetic_to_skip(launch);
    if (result->sampling.spoils_output)
        note_spoilt_output(launch);
    // A trace knows its totals.
    if (source->launch.warp_instructions) {
        result->counters.total.executed = source->launch.warp_instructions;
        result->counters.total.enabled_lanes = source->launch.thread_instructions;
    }
}

static bool sample_launch(Gpu *gpu, Source *source, KernelResult *result) {
    const Launch *launch = &source->launch;
    uint64_t resident =
        resident_clusters(gpu->config, result->occupancy.blocks, volume(launch->cluster));
    Preview preview = {0};
    uint32_t unused = 0;
    bool known = !result->is_excerpt && !name_table_find(&gpu->endless, launch->mangled, &unused) &&
                 preview_launch(source, resident, &preview);
    if (preview.lost_patience)
        name_table_add(&gpu->endless, launch->mangled);
    if (known && launch->warp_instructions)
        preview_match_total(&preview, launch);
    Repeat *repeat = known ? repeats_find(&gpu->repeats, launch, &preview) : NULL;
    bool finished = !failed(source->error) &&
                    (repeat && repeat_is_known(repeat)
                         ? repeat_launch(gpu, source, repeat, result)
                         : time_launch(gpu, source, known ? &preview : NULL, repeat, result));
    result->sampling.block_groups = preview.groups;
    note_sampling(gpu, source, result);
    preview_free(&preview);
    return finished;
}

static bool count_launch(const Gpu *gpu, Source *source, MemorySystem *warmed,
                         KernelResult *result) {
    describe_launch(gpu->config, &source->launch, result);
    return run_untimed(source, warmed, gpu->options.threads, &result->counters) &&
           check_totals(source, &result->counters);
}

// A trace that knows its totals need not be read any further.
static void estimate_launch_alone(Gpu *gpu, Source *source, Source *watched, KernelResult *result) {
    bool runs = watched || (!source->launch.warp_instructions && !gpu->options.skips_unsampled);
    if (runs && !failed(source->error))
        count_launch(gpu, watched ? watched : source, NULL, result);
    estimator_end(&gpu->estimator, result, !runs);
    const Estimate *estimate = &result->estimate;
    result->cycles = estimate->cycles;
    result->nanoseconds = estimate->time;
    result->prologue_cycles = result->launch_cycles =
        result->is_excerpt
            ? 0
            : launch_latency_cycles(gpu->config) + 2 * gpu->config->launch_block_latency;
    if (!runs && source->seating)
        note_spoilt_output(&source->executor->launch);
    if (gpu->options.max_cycles && result->cycles > gpu->options.max_cycles &&
        !failed(source->error))
        report_long_estimate(&source->launch, gpu->options.max_cycles, "the analytical model",
                             source->error);
}

bool gpu_run_kernel(Gpu *gpu, Source *source, KernelResult *result, Error *error) {
    Mode mode = gpu->options.mode;
    describe_launch(gpu->config, &source->launch, result);
    observer_clear(&gpu->observer);
    assert(result->occupancy.blocks && error == source->error);
    Source *watched =
        mode_estimates(mode) ? estimator_begin(&gpu->estimator, source, result->occupancy) : NULL;
    if (mode == MODE_ANALYTIC) {
        estimate_launch_alone(gpu, source, watched, result);
        return !failed(error);
    }
    bool finished =
        !failed(error) && (gpu->options.samples && !watched
                               ? sample_launch(gpu, source, result)
                               : time_launch(gpu, watched ? watched : source, NULL, NULL, result));
    if (mode == MODE_BOTH)
        estimator_end(&gpu->estimator, result, false);
    return finished;
}

bool gpu_run_untimed(Gpu *gpu, Source *source, KernelResult *result) {
    Mode mode = gpu->options.mode;
    if (mode_estimates(mode))
        estimator_pass(&gpu->estimator, source,
                       compute_occupancy(gpu->config, demand_of(&source->launch)));
    if (failed(source->error) || (mode == MODE_ANALYTIC && !source->seating))
        return !failed(source->error);
    return count_launch(gpu, source, mode_simulates(mode) ? &gpu->chip.memory : NULL, result);
}

bool gpu_count_kernel(const Gpu *gpu, Source *source, KernelResult *result) {
    return count_launch(gpu, source, NULL, result);
}

void gpu_run_command(Gpu *gpu, const Command *command) {
    // Commands run in order, which satisfies every wait; and reading leaves nothing behind.
    if (command->kind == COMMAND_WAIT || command->kind == COMMAND_COPY_TO_HOST)
        return;
    if (mode_estimates(gpu->options.mode))
        history_add_copy(&gpu->estimator.history, gpu->config, command->to, command->bytes);
    if (mode_simulates(gpu->options.mode))
        memory_write_range(&gpu->chip.memory, command->to, command->bytes);
}

void gpu_flush_caches(Gpu *gpu) {
    history_free(&gpu->estimator.history);
    chip_flush_caches(&gpu->chip);
}
