#include "sim/report/estimate_text.h"

#include "sim/base/bits.h"
#include "sim/report/rows.h"
#include "sim/stats/agreement.h"
#include "sim/stats/limiter.h"

static void describe_agreement(const KernelResult *result, Text *text) {
    Agreement agreement = find_agreement(result);
    text_add(text, ", %+.0f%% from the cycle model; limited by %s", 100 * agreement.difference,
             find_estimated_limiter(result).what);
    if (!agreement.is_flagged)
        return;
    start_row(text, "DISAGREEMENT");
    text_add(text, "the two models differ most on %s", agreement.what);
    if (agreement.simulated_ns > 0 || agreement.estimated_ns > 0)
        text_add(text, ": busy for %s when simulated, and %s by analysis",
                 label_time(agreement.simulated_ns).text, label_time(agreement.estimated_ns).text);
}

void describe_estimate(const KernelResult *result, Text *text) {
    const Estimate *estimate = &result->estimate;
    start_row(text, "Analytical");
    if (result->timed) {
        text_add(text, "%s", label_time(estimate->time).text);
        describe_agreement(result, text);
    } else {
        text_add(
            text,
            "from %.3g%% of the blocks; hit rates of L1 %.0f%% and L2 %.0f%%, and %s through DRAM",
            100 * estimate->share_read, 100 * estimate->l1_hits, 100 * estimate->l2_hits,
            label_bytes(estimate->dram_bytes).text);
    }
    start_row(text, "Roofline");
    text_add(text, "%s at the datasheet's peak of %s, for %.3g GFLOP and %s",
             label_time(estimate->roofline).text,
             estimate->roofline_is_dram ? "DRAM" : "arithmetic", estimate->operations / 1e9,
             label_bytes(estimate->distinct_bytes).text);
}

void describe_needs(const KernelResult *result, Text *text) {
    const Estimate *estimate = &result->estimate;
    Need needs[RESOURCE_COUNT + 2] = {
        {"latency", "the chains of dependences, wave after wave", estimate->latency},
        {"launch", "the fixed cost of a launch", estimate->launch}};
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        needs[resource + 2] =
            (Need){resource_name(resource), resource_what(resource), estimate->needs[resource]};
    text_add(text, "\n");
    add_chart_of_needs(text, needs, COUNT_OF(needs), estimate->time);
}
