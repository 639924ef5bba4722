#include "sim/report/kernel_text.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/report/energy_text.h"
#include "sim/report/estimate_text.h"
#include "sim/report/rows.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 160, STALLS_SHOWN = 5, INSTRUCTIONS_SHOWN = 5 };

static void describe_time(const KernelResult *result, Text *text) {
    start_row(text, "Time");
    text_add(text, "%s (%s cycles), ", label_time(result->nanoseconds).text,
             label_count(result->cycles).text);
    if (result->is_excerpt)
        text_add(text, "from the first traced wave's start to the last one's end");
    else
        text_add(
            text, "of which %s is the cost of any launch",
            label_time(result->nanoseconds * ratio(result->launch_cycles, result->cycles)).text);
    Limiter limiter = find_limiter(result);
    start_row(text, "Limited by");
    if (limiter.saturated)
        text_add(text, "%s: %.0f%% busy while the kernel runs", limiter.what, limiter.busy_percent);
    else if (strcmp(limiter.name, "launch") == 0)
        text_add(text, "%s: the kernel has too little work", limiter.what);
    else
        text_add(text, "latency: warps mostly wait, and nothing is busier than %s, at %.0f%%",
                 resource_what(limiter.busiest), limiter.busy_percent);
}

static void describe_sampling(const Sampling *sampling, Text *text) {
    start_row(text, "Sampled");
    if (sampling->repeated)
        text_add(text, "it repeats kernel %" PRIu64 ", whose result this is", sampling->repeated);
    else if (sampling->share < 1)
        text_add(text, "%.2g%% of its instructions were timed", 100 * sampling->share);
    else
        text_add(text, "no: it is too short or too irregular, or waits for other blocks or the "
                       "host, so all of it was timed");
    if (sampling->share < 1)
        text_add(text, "; the time may be out by %.1f%%", 100 * sampling->error);
}

static void describe_work(const KernelResult *result, const MetricValues *values, Text *text) {
    const InstructionCounters *total = &result->counters.total;
    start_row(text, "Instructions");
    text_add(text, "%s by warps, %s by threads", label_count(total->executed).text,
             label_count(total->enabled_lanes).text);
    if (result->timed)
        text_add(text, "; %.2f a cycle in a busy SM",
                 metric_named(values, "sm__inst_executed.avg.per_cycle_active"));
    start_row(text, "Lanes");
    text_add(text, "%.0f%% efficient: %.1f of %" PRIu64 " do work, and %.1f are active",
             percent(total->enabled_lanes, total->executed * result->lanes),
             ratio(total->enabled_lanes, total->executed), result->lanes,
             ratio(total->active_lanes, total->executed));
}

static void describe_occupancy(const KernelResult *result, const MetricValues *values, Text *text) {
    const Occupancy *occupancy = &result->occupancy;
    start_row(text, "Occupancy");
    if (result->timed)
        text_add(text, "%.0f%% achieved, ",
                 metric_named(values, "sm__warps_active.avg.pct_of_peak_sustained_active"));
    text_add(text, "%.0f%% possible: %" PRIu64 " block%s in an SM, limited by %s",
             metric_named(values, "sm__maximum_warps_per_active_cycle_pct"), occupancy->blocks,
             plural(occupancy->blocks), occupancy_limit_name(occupancy->limiter));
    start_row(text, "Grid");
    if (result->is_excerpt)
        text_add(text, "only the blocks of %" PRIu64 " traced CU%s", result->sm_count,
                 plural(result->sm_count));
    else if (result->counters.blocks < result->sm_count)
        text_add(text, "uses only %" PRIu64 " of the %" PRIu64 " SMs", result->counters.blocks,
                 result->sm_count);
    else
        text_add(text, "fills the GPU %.2f times",
                 metric_named(values, "launch__waves_per_multiprocessor"));
}

static void describe_memory(const KernelResult *result, const MetricValues *values, Text *text) {
    const CachedAccessCounters *loads = &result->counters.global[ACCESS_LOAD];
    const CachedAccessCounters *stores = &result->counters.global[ACCESS_STORE];
    if (loads->requests || stores->requests) {
        start_row(text, "Coalescing");
        text_add(text,
                 "%.1f sectors for a load and %.1f for a store (%" PRIu64
                 " adjacent floats take %" PRIu64 ")",
                 ratio(loads->sectors, loads->requests), ratio(stores->sectors, stores->requests),
                 result->lanes, result->lanes / 8);
    }
    if (metric_named(values, "l1tex__t_sectors.sum") > 0) {
        start_row(text, "Hit rates");
        text_add(text, "L1 %.0f%%; L2 %.0f%%, and %.0f%% of its reads",
                 metric_named(values, "l1tex__t_sector_hit_rate.pct"),
                 metric_named(values, "lanesim__l2_hit_rate.pct"),
                 metric_named(values, "lanesim__l2_read_hit_rate.pct"));
        if (result->has_llc)
            text_add(text, "; last-level cache %.0f%%",
                     metric_named(values, "lanesim__llc_read_hit_rate.pct"));
        start_row(text, "DRAM");
        text_add(text, "%s read, %s written; bandwidth %.0f GB/s, %.0f%% of peak, launch included",
                 label_bytes(metric_named(values, "dram__bytes_read.sum")).text,
                 label_bytes(metric_named(values, "dram__bytes_write.sum")).text,
                 metric_named(values, "dram__bytes.sum.per_second") / 1e9,
                 percent_of_elapsed(result, RESOURCE_DRAM));
        if (result->is_excerpt)
            text_add(text, " with what is assumed of the other CUs");
    }
    double passes = metric_named(values, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum");
    if (passes > 0) {
        start_row(text, result->is_amd ? "LDS" : "Shared memory");
        text_add(text, "%s passes through the banks, %.0f%% of them due to conflicts",
                 label_count((uint64_t)passes).text,
                 100 * metric_named(values, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum") /
                     passes);
    }
}

static void describe_tensor_work(const KernelResult *result, const MetricValues *values,
                                 Text *text) {
    const Counters *counters = &result->counters;
    if (counters->tensor_products) {
        start_row(text, "Tensor cores");
        text_add(text, "%.0f%% busy in a busy SM; %.4g TFLOP/s",
                 percent_of_active(result, RESOURCE_TENSOR),
                 metric_named(values, "sm__ops_path_tensor.sum") / result->nanoseconds / 1000);
    }
    if (counters->bulk_copies) {
        start_row(text, "Bulk copies");
        text_add(text, "%s, which read %s and write %s; %s more arrives by multicast",
                 label_count(counters->bulk_copies).text,
                 label_bytes((double)counters->bulk_bytes_read).text,
                 label_bytes((double)counters->bulk_bytes_written).text,
                 label_bytes((double)counters->multicast_bytes).text);
    }
}

static void describe_stalls(const KernelResult *result, Text *text) {
    InstructionCounters left = result->counters.total;
    text_add(text, "\n\n  Where warps spend their time (stall reasons)");
    for (int shown = 0; shown < STALLS_SHOWN; shown++) {
        Stall stall = main_stall(&left);
        double share = percent(left.stalls[stall], result->counters.warp_cycles);
        if (share < 1)
            break;
        add_bar(text, share);
        text_add(text, "%s: %s", stall_name(stall), stall_meaning(stall));
        left.stalls[stall] = 0;
    }
}

static void describe_hot(const KernelResult *result, Text *text) {
    text_add(text,
             "\n\n  Hottest instructions (where warps wait; the cause is usually just before)");
    for (size_t i = 0; i < result->hot_count && i < INSTRUCTIONS_SHOWN; i++) {
        const HotInstruction *hot = &result->hot[i];
        text_add(text, "\n    %3.0f%% 0x%04" PRIx64 "  %-36s %s",
                 percent(hot->warp_cycles, result->counters.warp_cycles), hot->pc, hot->text,
                 stall_name(main_stall(&hot->counters)));
        if (hot->line)
            text_add(text, "  (line %u)", hot->line);
    }
}

static void describe_histogram(const KernelResult *result, Text *text) {
    const uint64_t *counts = result->counters.active_histogram;
    text_add(text, "\n\n  Instructions by their active lanes");
    for (uint64_t first = 0, last = 0; first <= result->lanes; first = last + 1) {
        last = first == result->lanes
                   ? first
                   : min_u64(round_up(first + 1, result->lanes / 4), result->lanes - 1);
        uint64_t sum = 0;
        for (uint64_t lanes = first; lanes <= last; lanes++)
            sum += counts[lanes];
        add_bar(text, percent(sum, result->counters.total.executed));
        if (first == last)
            text_add(text, "%s%" PRIu64, last == result->lanes ? "all " : "", last);
        else
            text_add(text, "%" PRIu64 " to %" PRIu64, first + (!first && !counts[0]), last);
    }
}

static void describe_divergence(const KernelResult *result, Text *text) {
    const Counters *counters = &result->counters;
    uint64_t lost = counters->total.lost_lane_cycles;
    if (result->is_compacted &&
        counters->active_histogram[result->lanes] < counters->total.executed && result->timed)
        describe_histogram(result, text);
    if (percent(lost, counters->warp_cycles * result->lanes) < 1)
        return;
    describe_histogram(result, text);
    text_add(text,
             "\n\n  Costliest splits (warps are split %.0f%% of the time, up to %" PRIu64
             " deep; %.0f%% of idle lanes wait to reconverge)",
             percent(counters->split_cycles, counters->warp_cycles), counters->most_splits,
             fmin(percent(counters->reconvergence_wait, lost), 100));
    for (size_t i = 0; i < result->branch_count && i < INSTRUCTIONS_SHOWN; i++) {
        const HotInstruction *branch = &result->branches[i];
        text_add(text, "\n    %3.0f%% 0x%04" PRIx64 "  %-36s splits %s of %s times",
                 percent(branch->counters.lost_lane_cycles, lost), branch->pc, branch->text,
                 label_count(branch->counters.splits).text,
                 label_count(branch->counters.executed).text);
        if (branch->line)
            text_add(text, "  (line %u)", branch->line);
    }
}

static void describe_prefetches(const KernelResult *result, Text *text) {
    for (CacheLevel level = LEVEL_L1; level <= LEVEL_L2; level++) {
        const CacheCounters *cache = &result->counters.caches[level];
        if (!cache->prefetched)
            continue;
        start_row(text, level == LEVEL_L1 ? "L1 prefetches" : "L2 prefetches");
        text_add(text, "%s sectors; %s were used, %s of them before they had arrived",
                 label_count(cache->prefetched).text, label_count(cache->useful).text,
                 label_count(cache->useful_late).text);
    }
}

static void describe_plugin_counters(const KernelResult *result, Text *text) {
    for (size_t i = 0; i < count_plugin_metrics(result); i++) {
        start_row(text, i ? "" : "Plug-ins");
        text_add(text, "%s %s", result->plugin_metrics->items[i],
                 label_count(result->counters.of_plugins[i]).text);
    }
}

void describe_kernel(const KernelResult *result, Text *text) {
    MetricValues values;
    compute_metrics(result, &values);
    char *name = short_kernel_name(result->mangled, NAME_WIDTH);
    text_add(text, "Kernel %" PRIu64 ": %s", result->id, name);
    size_t own_words = text->count;
    text_add(text, ", a grid of (%u,%u,%u) blocks of (%u,%u,%u) threads", result->grid[0],
             result->grid[1], result->grid[2], result->block[0], result->block[1],
             result->block[2]);
    if (metric_named(&values, "launch__cluster_size") > 1)
        text_add(text, ", in clusters of (%u,%u,%u)", result->cluster[0], result->cluster[1],
                 result->cluster[2]);
    free(name);
    if (is_given_a_time(result))
        describe_time(result, text);
    if (result->estimate.is_known)
        describe_estimate(result, text);
    if (result->sampling.was_tried)
        describe_sampling(&result->sampling, text);
    describe_energy(result, text);
    describe_work(result, &values, text);
    describe_occupancy(result, &values, text);
    if (result->timed) {
        describe_memory(result, &values, text);
        describe_prefetches(result, text);
        describe_tensor_work(result, &values, text);
        describe_stalls(result, text);
        describe_hot(result, text);
        describe_divergence(result, text);
    } else if (result->estimate.is_known) {
        describe_needs(result, text);
    }
    reword_from(text, own_words, result->is_amd);
    describe_plugin_counters(result, text);
    text_add(text, "\n");
}
