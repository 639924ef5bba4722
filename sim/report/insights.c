#include "sim/report/insights.h"

#include "sim/base/sectors.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/agreement.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Takes over `text`. NOLINTNEXTLINE(readability-non-const-parameter)
static void add(Insights *insights, bool is_problem, const char *title, char *text) {
    ARRAY_PUSH(insights, (Insight){is_problem, copy_string(title), text, NULL});
}

// For the insight that was added last.
static void cite(Insights *insights, const HotInstruction *instruction) {
    insights->items[insights->count - 1].cited = instruction;
}

static const char *remedy_for(Resource resource) {
    switch (resource) {
    case RESOURCE_DRAM:
    case RESOURCE_LLC:
        return "Move fewer bytes: reuse data on the chip, fuse kernels or use narrower types.";
    case RESOURCE_L2:
    case RESOURCE_L2_LINK:
    case RESOURCE_CROSSBAR:
        return "Use every byte of each sector, and keep what is used again in shared memory.";
    case RESOURCE_L1:
    case RESOURCE_LSU:
        return "Make fewer, wider accesses that fall in fewer lines.";
    case RESOURCE_SHARED:
        return "Remove bank conflicts, or keep more values in registers.";
    case RESOURCE_TMA:
    case RESOURCE_CLUSTER:
        return "Copy boxes with longer rows, or fewer bytes.";
    case RESOURCE_TENSOR:
        return "That is the best limit to have: only fewer or narrower products would help.";
    case RESOURCE_FROM_HOST:
    case RESOURCE_TO_HOST:
        return "Copy the data to the GPU's own memory.";
    case RESOURCE_DISPATCH:
        return "Give each block more work.";
    default:
        return "Issue fewer instructions of that kind.";
    }
}

static Label place_of(const HotInstruction *instruction) {
    Label label;
    if (instruction->line)
        snprintf(label.text, sizeof label.text, "line %u", instruction->line);
    else
        snprintf(label.text, sizeof label.text, "PC 0x%04" PRIx64, instruction->pc);
    return label;
}

// NULL if no instruction that is known has that stall.
static const HotInstruction *most_stalled(const KernelResult *result, Stall stall) {
    bool has_all = result->detail && result->detail->instructions.count;
    const HotInstruction *all = has_all ? result->detail->instructions.items : result->hot;
    size_t count = has_all ? result->detail->instructions.count : result->hot_count;
    const HotInstruction *worst = NULL;
    for (size_t i = 0; i < count; i++) {
        if (all[i].counters.stalls[stall] > (worst ? worst->counters.stalls[stall] : 0))
            worst = &all[i];
    }
    return worst;
}

// The charts have another base, which is said here so that the two figures do not seem to differ.
static void add_busy(Text *text, const KernelResult *result, Limiter limiter) {
    double overall = percent_of_elapsed(result, limiter.busiest);
    text_add(text, "%.0f%% busy while the kernel runs", limiter.busy_percent);
    if (result->timed && fabs(overall - limiter.busy_percent) >= 1)
        text_add(text, " (%.0f%% over the whole GPU, launch included)", overall);
    text_add(text, ". ");
}

static const HotInstruction *explain_latency(Text *text, const KernelResult *result,
                                             Limiter limiter) {
    InstructionCounters waits = result->counters.total;
    waits.stalls[STALL_SELECTED] = 0;
    Stall stall = main_stall(&waits);
    const HotInstruction *worst = result->timed ? most_stalled(result, stall) : NULL;
    text_add(text, "No unit is saturated: the busiest is %s, ", resource_what(limiter.busiest));
    add_busy(text, result, limiter);
    if (worst)
        text_add(text, "Warps spend %.0f%% of their time in %s (%s), and most of all at %s. ",
                 percent(waits.stalls[stall], result->counters.warp_cycles), stall_name(stall),
                 stall_meaning(stall), place_of(worst).text);
    text_add(text, "More warps, or more independent work in each, would hide that.");
    return worst;
}

static void find_limit(const KernelResult *result, Insights *insights) {
    Limiter limiter = find_limiter(result);
    char *title = format_string("Limited by %s", limiter.what);
    const HotInstruction *cited = NULL;
    Text text = {0};
    if (limiter.saturated) {
        text_add(&text, "It is ");
        add_busy(&text, result, limiter);
        text_add(&text, "%s", remedy_for(limiter.busiest));
    } else if (strcmp(limiter.name, "launch") == 0) {
        text_add(&text,
                 "Any launch takes %.0f%% of this time. Give the kernel more work, fuse it "
                 "with its neighbours or put it in a graph.",
                 percent(result->launch_cycles, result->cycles));
    } else {
        cited = explain_latency(&text, result, limiter);
    }
    add(insights, false, title, text.items);
    cite(insights, cited);
    free(title);
}

double ideal_sectors(const HotInstruction *instruction) {
    const InstructionCounters *counters = &instruction->counters;
    return ceil(ratio(counters->enabled_lanes, counters->executed) * instruction->access_bytes /
                SECTOR_BYTES) *
           (double)counters->executed;
}

// The instruction with the most sectors, or passes, beyond the ideal. `excess` gets the sum.
static const HotInstruction *most_wasteful(const Detail *detail, bool of_banks, double *excess) {
    const HotInstruction *worst = NULL;
    double most = 0;
    *excess = 0;
    ARRAY_FOR_EACH(const HotInstruction, instruction, &detail->instructions) {
        double own = of_banks ? (double)instruction->counters.conflicts
                              : (double)instruction->counters.sectors - ideal_sectors(instruction);
        *excess += fmax(own, 0);
        worst = own > most ? instruction : worst;
        most = fmax(most, own);
    }
    return worst;
}

static void find_waste(const KernelResult *result, const MetricValues *values, Insights *insights) {
    double excess = 0;
    const HotInstruction *worst = most_wasteful(result->detail, false, &excess);
    uint64_t sectors = result->counters.total.sectors;
    if (worst && excess > 0.25 * (double)sectors) {
        add(insights, true, "Uncoalesced accesses",
            format_string(
                "%.0f%% of the sectors are more than adjacent lanes would need. The worst "
                "access, at %s, takes %.1f where %.0f would do.",
                100 * excess / (double)sectors, place_of(worst).text,
                ratio(worst->counters.sectors, worst->counters.executed),
                ideal_sectors(worst) / (double)worst->counters.executed));
        cite(insights, worst);
    }
    double passes = metric_named(values, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum");
    double conflicts = metric_named(values, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum");
    worst = most_wasteful(result->detail, true, &excess);
    if (worst && conflicts > 0.25 * passes) {
        add(insights, true, "Bank conflicts",
            format_string(
                "They cause %.0f%% of the passes through shared memory. The worst access, "
                "at %s, takes %.1f. Pad or swizzle the array.",
                100 * conflicts / passes, place_of(worst).text,
                ratio(worst->counters.passes, worst->counters.executed)));
        cite(insights, worst);
    }
    uint64_t local =
        result->counters.local[ACCESS_LOAD].sectors + result->counters.local[ACCESS_STORE].sectors;
    if (local > sectors / 10)
        add(insights, true, "Local memory",
            format_string("%.0f%% of the sectors are for spilled registers or arrays on the stack.",
                          percent(local, sectors)));
}

static void find_divergence(const KernelResult *result, Insights *insights) {
    const InstructionCounters *total = &result->counters.total;
    if (!total->executed || ratio(total->enabled_lanes, total->executed * result->lanes) >= 0.8)
        return;
    Text text = {0};
    text_add(&text, "An instruction does work in only %.1f of its %" PRIu64 " lanes.",
             ratio(total->enabled_lanes, total->executed), result->lanes);
    if (result->branch_count)
        text_add(&text, " The costliest split is at %s.", place_of(result->branches).text);
    add(insights, true, "Idle lanes", text.items);
    cite(insights, result->branch_count ? result->branches : NULL);
}

static void find_underuse(const KernelResult *result, const MetricValues *values,
                          Insights *insights) {
    double waves = metric_named(values, "launch__waves_per_multiprocessor");
    double possible = metric_named(values, "sm__maximum_warps_per_active_cycle_pct");
    if (result->counters.blocks < result->sm_count)
        add(insights, true, "A small grid",
            format_string("Its %" PRIu64 " block%s cannot fill the %" PRIu64 " SMs.",
                          result->counters.blocks, plural(result->counters.blocks),
                          result->sm_count));
    else if (waves > 1 && waves / ceil(waves) < 0.8)
        add(insights, true, "A partial wave",
            format_string(
                "The grid fills the GPU %.2f times, so the last wave leaves %.0f%% of its "
                "places empty.",
                waves, 100 * (ceil(waves) - waves)));
    if (possible <= 50 && waves > 1 && is_given_a_time(result) && !find_limiter(result).saturated)
        add(insights, true, "Low occupancy",
            format_string("An SM can hold only %.0f%% of its warps. The limit is set by %s.",
                          possible, occupancy_limit_name(result->occupancy.limiter)));
}

static void find_caveats(const KernelResult *result, Insights *insights) {
    if (result->timed && result->estimate.is_known && find_agreement(result).is_flagged)
        add(insights, true, "The models disagree",
            format_string(
                "The analytical time is %+.0f%% from the simulated one. They differ most on %s.",
                100 * find_agreement(result).difference, find_agreement(result).what));
    if (result->sampling.was_tried && result->sampling.share < 1)
        add(insights, false, "Sampled",
            format_string("%.2g%% of the instructions were timed. The time may be out by %.1f%%.",
                          100 * result->sampling.share, 100 * result->sampling.error));
}

static void reword(char **text, bool is_amd) {
    char *old = *text;
    *text = reworded(is_amd, old);
    free(old);
}

Insights find_insights(const KernelResult *result) {
    Insights insights = {0};
    MetricValues values;
    compute_metrics(result, &values);
    if (is_given_a_time(result))
        find_limit(result, &insights);
    if (result->detail && !result->is_excerpt)
        find_waste(result, &values, &insights);
    find_divergence(result, &insights);
    if (!result->is_excerpt)
        find_underuse(result, &values, &insights);
    find_caveats(result, &insights);
    ARRAY_FOR_EACH(Insight, insight, &insights) {
        reword(&insight->title, result->is_amd);
        reword(&insight->text, result->is_amd);
    }
    ARRAY_FOR_EACH(char *const, note, result->notes)
        add(&insights, false, "Notice", copy_string(*note));
    return insights;
}

void insights_free(Insights *insights) {
    ARRAY_FOR_EACH(const Insight, insight, insights) {
        free(insight->title);
        free(insight->text);
    }
    free(insights->items);
}
