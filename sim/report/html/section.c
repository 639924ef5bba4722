#include "sim/report/html/section.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/report/html/page.h"
#include "sim/report/insights.h"
#include "sim/report/kernel_charts.h"
#include "sim/report/kernel_text.h"
#include "sim/report/power_charts.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

char *kernel_heading(const char *mangled) {
    char *name = demangle_short(mangled);
    if (strlen(name) <= LONGEST_HEADING)
        return name;
    free(name);
    name = unscoped_kernel_name(mangled);
    if (strlen(name) > LONGEST_HEADING)
        name[1 + strcspn(name + 1, "<")] = '\0';
    return name;
}

void add_whole_name(Text *out, const char *mangled) {
    char *name = demangle_short(mangled);
    if (strlen(name) > LONGEST_HEADING) {
        text_add(out, "<details class=\"whole\"><summary>The whole name</summary>");
        add_escaped(out, name);
        text_add(out, "</details>");
    }
    free(name);
}

static void add_tiles(Text *out, const KernelResult *result, const MetricValues *values) {
    const InstructionCounters *total = &result->counters.total;
    char *cycles = format_string("%s cycles", label_count(result->cycles).text);
    text_add(out, "<div class=\"tiles\">");
    if (is_given_a_time(result))
        add_tile(out, label_time(result->nanoseconds).text, cycles);
    if (result->energy.is_known) {
        char *power =
            format_string("%.0f W at %.0f MHz", watts_of(&result->energy, result->nanoseconds),
                          result->hertz / 1e6);
        add_tile(out, label_energy(total_joules(&result->energy)).text, power);
        free(power);
    }
    if (result->timed) {
        add_tile(
            out,
            label_percent(metric_named(values, "sm__throughput.avg.pct_of_peak_sustained_elapsed"))
                .text,
            "of compute peak, launch included");
        add_tile(out, label_percent(percent_of_elapsed(result, RESOURCE_DRAM)).text,
                 "of DRAM peak, launch included");
        add_tile(
            out,
            label_percent(metric_named(values, "sm__warps_active.avg.pct_of_peak_sustained_active"))
                .text,
            "occupancy");
    }
    add_tile(out,
             label_percent(percent(total->enabled_lanes, total->executed * result->lanes)).text,
             "of lanes do work");
    add_tile(out, label_number((double)total->executed).text,
             result->is_amd ? "wave instructions" : "warp instructions");
    text_add(out, "</div>\n");
    free(cycles);
}

static void add_insights(Text *out, const KernelResult *result, uint64_t launch) {
    Insights insights = find_insights(result);
    text_add(out, "<div class=\"insights\">");
    ARRAY_FOR_EACH(const Insight, insight, &insights) {
        text_add(out, insight->is_problem ? "<div class=\"problem\">" : "<div>");
        add_element(out, "b", "%s", insight->title);
        add_escaped(out, insight->text);
        if (insight->cited && result->detail)
            text_add(out, " <a href=\"#" ROW_ID "\">See the instruction.</a>", launch,
                     insight->cited->index);
        text_add(out, "</div>");
    }
    text_add(out, "</div>\n");
    insights_free(&insights);
}

static void add_charts(Text *out, const Config *config, const KernelResult *result) {
    static KernelChart *const charts[] = {
        chart_stalls,   chart_share_of_peak, chart_occupancy, chart_roofline, chart_memory,
        chart_activity, chart_active_lanes,  chart_needs,     chart_energy,   chart_power};
    text_add(out, "<div class=\"charts\">");
    for (size_t i = 0; i < COUNT_OF(charts); i++) {
        Text chart = {0};
        charts[i](&chart, config, result);
        add_figure(out, &chart);
    }
    text_add(out, "</div>\n");
}

static void add_metrics(Text *out, const KernelResult *result, const MetricValues *values) {
    text_add(out, "<details><summary>All metrics</summary><div class=\"table\"><table>");
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        double value = values->values[i];
        if (!isnan(value))
            text_add(out, "<tr><td class=\"left\">%s<td>%.*f<td class=\"left\">%s", metrics[i].name,
                     value == floor(value) ? 0 : 2, value, metrics[i].unit);
    }
    for (size_t i = 0; i < count_plugin_metrics(result); i++)
        text_add(out, "<tr><td class=\"left\">%s<td>%" PRIu64 "<td>",
                 result->plugin_metrics->items[i], result->counters.of_plugins[i]);
    text_add(out, "</table></div></details>");
}

void add_section(Text *out, const Config *config, const KernelResult *result,
                 const KernelSources *sources, uint64_t launch) {
    char *name = kernel_heading(result->mangled);
    MetricValues values;
    compute_metrics(result, &values);
    text_add(out, "<section data-id=\"k%" PRIu64 "\">", launch);
    add_element(out, "h2", "%s", name);
    add_whole_name(out, result->mangled);
    size_t own_words = out->count;
    add_element(out, "p class=\"about\"",
                "Kernel %" PRIu64 ": (%u,%u,%u) blocks of (%u,%u,%u) threads, with %" PRIu64
                " registers each and %s of shared memory",
                result->id, result->grid[0], result->grid[1], result->grid[2], result->block[0],
                result->block[1], result->block[2], result->registers,
                label_bytes((double)result->shared_bytes).text);
    reword_from(out, own_words, result->is_amd);
    add_tiles(out, result, &values);
    add_insights(out, result, launch);
    add_charts(out, config, result);
    add_splits(out, result);
    add_listing(out, result, sources, launch);
    add_metrics(out, result, &values);
    text_add(out, "</section>");
    free(name);
}
