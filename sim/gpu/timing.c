#include "sim/gpu/timing.h"

#include "sim/base/demangle.h"
#include "sim/gpu/untimed.h"

#include <inttypes.h>
#include <string.h>

enum { TURNS_PER_REPORT = 16 };

// Hours of simulated time, and small enough to count in ticks.
#define LONGEST_KERNEL (UINT64_C(1) << 44)

static void report_stuck(const Chip *chip, const char *problem, Error *error) {
    const Launch *launch = &chip->kernel.source->launch;
    char *name = demangle_short(launch->mangled);
    error_set(error, NOWHERE, "kernel %" PRIu64 " (%s) %s:", launch->id, name, problem);
    free(name);
    error->kind = ERROR_SIMULATION;
    unsigned lines_left = WARPS_DESCRIBED;
    uint64_t resident = 0;
    for (uint64_t i = 0; i < chip->config->sm_count; i++)
        resident +=
            chip->sms[i] ? sm_describe_warps(chip->sms[i], &lines_left, &error->message) : 0;
    if (resident > WARPS_DESCRIBED)
        text_add(&error->message, "\n  and %s more warps",
                 label_count(resident - WARPS_DESCRIBED).text);
    text_add(&error->message, "\n  %s of %s blocks had finished",
             label_count(chip->dispatcher.blocks_done).text,
             label_count(volume(launch->grid)).text);
    ARRAY_FOR_EACH(char *const, defect, &launch->defects)
        text_add(&error->message, "\n  the trace is damaged: %s", *defect);
}

static void report_too_long(const Chip *chip, Cycle bound, Error *error) {
    char *problem = format_string("ran past --max-cycles %" PRIu64, bound);
    report_stuck(chip, problem, error);
    free(problem);
}

void report_long_estimate(const Launch *launch, Cycle bound, const char *whose, Error *error) {
    error_set(error, NOWHERE,
              "kernel %" PRIu64 " would run past --max-cycles %" PRIu64 ", by the estimate of %s",
              launch->id, bound, whose);
    error->kind = ERROR_SIMULATION;
}

// Blocks that have not finished count by their instructions, where the source knows the total.
static double fraction_done(const Chip *chip) {
    const Launch *launch = &chip->kernel.source->launch;
    return launch->warp_instructions
               ? ratio(chip_count_executions(chip, NULL), launch->warp_instructions)
               : ratio(chip->dispatcher.blocks_done, volume(launch->grid));
}

// Runs until nothing is due. A deadlock needs no time-out: it is simply that, with blocks left.
// Returns whether the forecast stopped it sooner.
static bool simulate(Chip *chip, const GpuOptions *options, Forecast *forecast,
                     Observer *observer) {
    Cycle start = chip->sm_time;
    Error *error = chip->kernel.source->error;
    Cycle bound = options->max_cycles;
    Tick deadline = bound ? ticks_of(start + min_u64(bound, LONGEST_KERNEL) + 1) : NEVER;
    uint64_t turns = 0;
    for (Tick next = 0; !failed(error) && (next = calendar_next(&chip->calendar)) != NEVER;) {
        if (next >= deadline && chip->dispatcher.blocks_out) {
            report_too_long(chip, bound, error);
            break;
        }
        if (forecast && forecast_is_sure(forecast, chip))
            return true;
        Tick stop = next < deadline ? deadline : NEVER;
        calendar_advance(&chip->calendar, options->longest_turn
                                              ? min_u64(next + options->longest_turn, stop)
                                              : stop);
        observer_look(observer, chip);
        if (options->progress.report && ++turns % TURNS_PER_REPORT == 0)
            progress_report(options->progress, fraction_done(chip));
    }
    if (!failed(error) && chip->dispatcher.blocks_out)
        report_stuck(chip, "is deadlocked. No warp can go on, so its barriers do not match", error);
    return false;
}

static int by_index(const void *a, const void *b) {
    uint64_t first = ((const SourceBlock *)*(void *const *)a)->index;
    uint64_t second = ((const SourceBlock *)*(void *const *)b)->index;
    return (first > second) - (first < second);
}

static OpenClusters take_back_blocks(Chip *chip) {
    OpenClusters open = {.next = chip->dispatcher.next_block, .clock = chip->sm_time};
    uint64_t size = volume(chip->kernel.source->launch.cluster);
    BlockList blocks = {0};
    chip_abandon_kernel(chip, &blocks);
    qsort(ARRAY_RESERVE(&blocks, 1), blocks.count, sizeof *blocks.items, by_index);
    for (size_t i = 0; i < blocks.count; i++) {
        SourceBlock *block = blocks.items[i];
        if (!i || block->index / size != ((SourceBlock *)blocks.items[i - 1])->index / size)
            ARRAY_PUSH(&open.running, (Cluster){0});
        Cluster *cluster = &open.running.items[open.running.count - 1];
        cluster->blocks[cluster->count++] = block;
    }
    free(blocks.items);
    return open;
}

static void give_up(Chip *chip) {
    OpenClusters open = take_back_blocks(chip);
    ARRAY_FOR_EACH(const Cluster, cluster, &open.running)
        close_cluster(chip->kernel.source, cluster);
    free(open.running.items);
}

// Fills in each instruction's counts for the whole launch, which are exact if the rest is executed.
static void finish_untimed_part(Chip *chip, const GpuOptions *options, const Preview *preview,
                                Tally *totals, Timing *timing) {
    Source *source = chip->kernel.source;
    bool executes = source->seating && !options->skips_unsampled;
    for (size_t i = 0; i < source->launch.code.count; i++) {
        const InstructionCounters *timed = &timing->instructions[i];
        totals[i] = executes || preview->tallies[i].executed < timed->executed
                        ? (Tally){timed->executed, timed->active_lanes, timed->enabled_lanes, false}
                        : preview->tallies[i];
    }
    timing->sampling.spoils_output = source->seating && !executes;
    if (!executes) {
        give_up(chip);
        return;
    }
    OpenClusters open = take_back_blocks(chip);
    finish_untimed(source, &open, options->threads, totals, &(Counters){0});
}

// The next kernel must not find what only the start of this one left.
static void leave_caches(Chip *chip, const Outcome *outcome) {
    if (outcome->fills_llc) {
        memory_crowd(&chip->memory, outcome->dirty_share);
        memory_flush_l2(&chip->memory);
    } else if (outcome->fills_caches) {
        memory_flush(&chip->memory);
    } else if (outcome->fills_l2) {
        memory_flush_l2(&chip->memory);
    } else if (chip->config->l2_private) {
        chip_release_writes(chip);
    }
}

static void extrapolate(Chip *chip, const GpuOptions *options, const Forecast *forecast,
                        Timing *timing) {
    const Source *source = chip->kernel.source;
    const Launch *launch = &source->launch;
    Tally *totals = NEW_ARRAY(Tally, launch->code.count);
    uint64_t timed = 0;
    uint64_t total = 0;
    finish_untimed_part(chip, options, forecast->preview, totals, timing);
    for (size_t i = 0; i < launch->code.count; i++) {
        timed += timing->instructions[i].executed;
        total += totals[i].executed;
    }
    uint64_t started = timing->counters.blocks;
    Outcome outcome = forecast_complete(forecast, totals, &timing->counters, timing->instructions);
    timing->counters.blocks = source->shares_out_work ? started : volume(launch->grid);
    timing->counters.warps = timing->counters.blocks * warps_per_block(launch);
    timing->cycles = outcome.end - forecast->start;
    timing->sampling.share = ratio(timed, total);
    timing->sampling.error = outcome.error;
    leave_caches(chip, &outcome);
    free(totals);
}

bool time_kernel(Chip *chip, const GpuOptions *options, const Preview *preview, Observer *observer,
                 const KernelResult *launch, Timing *timing) {
    Error *error = chip->kernel.source->error;
    Cycle start = chip->sm_time;
    Forecast forecast = {0};
    if (preview)
        forecast_begin(&forecast, chip, preview, launch, start);
    bool is_cut = simulate(chip, options, preview ? &forecast : NULL, observer);
    if (!is_cut && !failed(error))
        chip_release_writes(chip);
    chip_sum_kernel(chip);
    Cycle end = chip_kernel_end(chip);
    *timing =
        (Timing){.cycles = end - start,
                 .prologue_cycles =
                     chip->kernel.last_awaited == NEVER ? NEVER : chip->kernel.last_awaited - start,
                 .epilogue_cycles = is_cut ? 0 : end - max_u64(chip->kernel.next_released, start),
                 .instructions = chip->kernel.program.counters,
                 .sampling.share = 1};
    chip_count(chip, &timing->counters);
    observer_end(observer, chip, is_cut || failed(error) ? 0 : end);
    if (is_cut)
        extrapolate(chip, options, &forecast, timing);
    bool is_too_long =
        !failed(error) && options->max_cycles && timing->cycles > options->max_cycles;
    if (is_too_long && is_cut)
        report_long_estimate(&chip->kernel.source->launch, options->max_cycles, "--sample", error);
    else if (is_too_long)
        report_too_long(chip, options->max_cycles, error);
    if (failed(error) && !is_cut)
        give_up(chip);
    forecast_free(&forecast);
    return !failed(error);
}
