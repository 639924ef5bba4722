// Launches under --sample: timed until a forecast is sure, or given the time of an earlier one.
#include "sim/system/run.h"
#include "sim/system/sampling/straggler.h"
#include "sim/system/sampling/stretch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A smaller difference only widens the interval.
#define WORTH_A_NOTICE 0.1

enum { SHORT_LAUNCH = 1 << 18 }; // warp instructions

static bool executes_the_rest(const Run *run) {
    return run->source->domain_ops && !run->system->options.skips_unsampled;
}

void note_spoilt_output(Run *run) {
    run->spoils_output = true;
    notes_add(&run->opened->launch.notes,
              "part of it was not executed (--sample --rest skip), so the "
              "program's output is not to be trusted");
}

static bool has_arithmetic_to_skip(const Launch *launch) {
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->unit == UNIT_TENSOR || instruction->action == ACTION_QUEUED_MMA ||
            instruction->reads_descriptor)
            return true;
    }
    return false;
}

// Its preview was the same, but it may have run other instructions all the same.
static void check_repeat(Run *run) {
    KernelResult *result = &run->result;
    Counters counted = {0};
    untimed_count(run->untimed, &counted);
    InstructionCounters *total = &result->counters.total;
    double difference = fabs(ratio(counted.total.executed, total->executed) - 1);
    uint64_t longest = run->opened->longest.instructions;
    uint64_t excess = longest - min_u64(longest, 2 * run->repeat->longest_warp);
    difference += (double)excess * ratio(result->counters.warp_cycles, total->executed) /
                  (double)result->cycles;
    result->sampling.error += difference;
    if (!repeat_stands(run->repeat, difference) && difference > WORTH_A_NOTICE)
        notes_add(
            &run->opened->launch.notes,
            "its time is that of kernel %" PRIu64
            ", which ran %s warp instructions and not %s, and %s in its longest warp and not %s; "
            "run without --sample for its own",
            result->sampling.repeated, label_count(total->executed).text,
            label_count(counted.total.executed).text, label_count(run->repeat->longest_warp).text,
            label_count(longest).text);
    total->executed = counted.total.executed;
    total->active_lanes = counted.total.active_lanes;
    total->enabled_lanes = counted.total.enabled_lanes;
}

void sampled_finish(Run *run) {
    const Source *source = run->source;
    KernelResult *result = &run->result;
    if (run->grid && run->repeat) {
        repeat_remember(&run->system->repeats, run->repeat, &source->launch, &run->preview,
                        &run->timing, result);
        run->repeat->longest_warp = run->opened->longest.instructions;
        run->repeat->dependence = run->dependence;
    }
    if (!run->grid)
        result->sampling.spoils_output = source->domain_ops && !run->untimed;
    if (!run->grid && run->untimed)
        check_repeat(run);
    result->sampling.block_groups = run->preview.groups;
    result->sampling.was_tried = true;
    result->sampling.spoils_output |= source->domain_ops && run->system->options.skips_unsampled &&
                                      has_arithmetic_to_skip(&source->launch);
    if (result->sampling.spoils_output)
        note_spoilt_output(run);
    // A trace knows its totals.
    if (source->launch.warp_instructions) {
        result->counters.total.executed = source->launch.warp_instructions;
        result->counters.total.enabled_lanes = source->launch.thread_instructions;
    }
}

static void finish_repeat(Run *run) {
    const Launch *launch = &run->source->launch;
    Program program;
    program_copy(&program, program_of(launch, run->system->config));
    run->timing = run->repeat->timing;
    memcpy(program.counters, run->timing.instructions, program.count * sizeof *program.counters);
    timed_finish(run, &program);
    program_free(&program);
}

// Under --rest skip, a stale index would make a later kernel fault. Indices come from launches that
// are short, or that reduce much to a few words.
static bool may_make_indices(const Preview *preview) {
    enum { FEW_LINES = 4, LONGEST_REDUCTION = 1 << 24 };
    return preview->executed <=
           (lines_in(&preview->stored) <= FEW_LINES ? LONGEST_REDUCTION : SHORT_LAUNCH);
}

static void begin_repeat(Run *run) {
    run_claim_idle_chip(run);
    pages_of_preview(run->system, &run->preview);
    if (keeps_caches(run->system))
        repeats_defer_footprint(&run->system->repeats, run->system->config, &run->preview);
    if (executes_the_rest(run) || (run->source->domain_ops && may_make_indices(&run->preview)))
        run_untimed(run, untimed_begin(run->source, NULL, run->system->threads), finish_repeat);
    else
        finish_repeat(run);
}

static bool take_preview(Run *run, PreviewDepth depth) {
    System *system = run->system;
    const Launch *launch = &run->source->launch;
    uint64_t resident =
        resident_clusters(system->config, run->result.occupancy.blocks, volume(launch->cluster));
    preview_free(&run->preview);
    bool known = preview_launch(system->config, run->source, resident, depth, &run->preview);
    if (run->preview.lost_patience)
        name_table_add(&system->endless, launch->mangled);
    if (known && launch->warp_instructions)
        preview_match_total(&run->preview, launch);
    return known;
}

static bool can_preview(const Run *run) {
    return !run->result.is_excerpt && !run->source->runs_once &&
           !name_table_has(&run->system->endless, run->source->launch.mangled);
}

// Following each access is several times slower than executing, and pays only while they are few.
bool sampled_warms_by_preview(Run *run) {
    System *system = run->system;
    const Config *config = system->config;
    bool known = can_preview(run) && take_preview(run, PREVIEW_TO_RECOGNISE);
    if (known)
        repeats_note_untimed(&system->repeats, config, &run->preview);
    bool is_large = known && run->preview.global_sectors > sectors_in_caches(config);
    if (is_large)
        pages_of_preview(system, &run->preview);
    if (is_large)
        repeats_defer_footprint(&system->repeats, config, &run->preview);
    else
        repeats_leave_footprints(&system->repeats, &system->chip.memory);
    return is_large;
}

void sampled_begin(Run *run) {
    System *system = run->system;
    const Launch *launch = &run->source->launch;
    Preview *preview = &run->preview;
    bool known = can_preview(run) && take_preview(run, PREVIEW_TO_RECOGNISE);
    // No stretch of a launch that faults is like the rest. A short one is timed in full, and a long
    // one gets its pages first.
    if (known && would_fault(system, preview)) {
        known = preview->executed > SHORT_LAUNCH;
        run->migration = known ? pages_of_preview(system, preview) : (Migration){0};
    }
    run->is_sampled = true;
    if (known)
        run->repeat =
            repeats_find(&system->repeats, system->config, launch, preview, keeps_caches(system));
    bool repeats = run->repeat && repeat_is_known(run->repeat);
    if (known && !repeats && preview->is_rough)
        known = take_preview(run, PREVIEW_TO_COUNT);
    run->dependence = repeats ? run->repeat->dependence : run->dependence;
    run->repeat = known ? run->repeat : NULL;
    run->forecast.preview = known ? preview : NULL;
    run_check_dependence(run, repeats || system->options.mode != MODE_CYCLE);
    if (failed(&run->error)) {
        run_finish(run);
    } else if (repeats) {
        begin_repeat(run);
    } else {
        repeats_leave_footprints(&system->repeats, &system->chip.memory);
        if (known)
            crowd_tlb(system, preview);
        timed_begin(run);
    }
}

// The next kernel must not find what only the start of this one left.
static void leave_caches(Chip *chip, const Grid *grid, const Outcome *outcome) {
    if (outcome->fills_llc) {
        memory_crowd(&chip->memory, outcome->dirty_share);
        memory_flush_l2(&chip->memory);
    } else if (outcome->fills_caches) {
        memory_flush(&chip->memory);
    } else if (outcome->fills_l2) {
        memory_flush_l2(&chip->memory);
    } else if (chip->config->l2_private) {
        chip_release_writes(chip, grid);
        chip_run_until_quiet(chip);
    }
}

// Each instruction's counts for the whole launch, which are exact if the rest was executed.
static Tally *count_whole_launch(const Run *run) {
    size_t count = run->source->launch.code.count;
    Tally *totals = NEW_ARRAY(Tally, count);
    for (size_t i = 0; i < count; i++) {
        const InstructionCounters *timed = &run->timing.instructions[i];
        totals[i] = (Tally){.executed = timed->executed,
                            .active_lanes = timed->active_lanes,
                            .enabled_lanes = timed->enabled_lanes};
        if (run->untimed)
            tally_merge(&totals[i], &untimed_tallies(run->untimed)[i]);
        else if (run->preview.tallies[i].executed >= timed->executed)
            totals[i] = run->preview.tallies[i];
    }
    return totals;
}

static void extrapolate(Run *run) {
    const Source *source = run->source;
    const Launch *launch = &source->launch;
    Timing *timing = &run->timing;
    Tally *totals = count_whole_launch(run);
    uint64_t timed = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < launch->code.count; i++) {
        timed += timing->instructions[i].executed;
        total += totals[i].executed;
    }
    uint64_t started = timing->counters.blocks;
    Straggler straggler =
        find_straggler(&run->forecast, run->opened->longest, totals, timing->instructions);
    Outcome outcome =
        forecast_complete(&run->forecast, totals, &timing->counters, timing->instructions);
    if (add_straggler(&outcome, &run->forecast, straggler))
        notes_add(
            &run->opened->launch.notes,
            "block %s is far longer than those that were timed, and sets its end; run without "
            "--sample for a surer time",
            label_block(launch, run->opened->longest.block).text);
    timing->counters.blocks = source->steals_work ? started : volume(launch->grid);
    timing->counters.warps = timing->counters.blocks * warps_per_block(launch);
    timing->cycles = outcome.end - run->forecast.start;
    timing->sampling.share = ratio(timed, total);
    timing->sampling.error = outcome.error;
    timing->sampling.spoils_output = source->domain_ops && !run->untimed;
    System *system = run->system;
    leave_caches(&system->chip, run->grid, &outcome);
    pages_of_preview(system, &run->preview);
    if (keeps_caches(system) && !outcome.fills_caches && !outcome.fills_llc)
        repeats_defer_footprint(&system->repeats, system->config, &run->preview);
    free(totals);
    timed_finish(run, run->grid->kernel.programs);
}

void sampled_cut(Run *run) {
    timed_collect(run, true);
    chip_abandon(&run->system->chip);
    OpenClusters open = timed_unfinished(run);
    if (executes_the_rest(run)) {
        run_untimed(run, untimed_resume(run->source, open, run->system->threads), extrapolate);
        return;
    }
    close_clusters(run->source, &open);
    extrapolate(run);
}
