#include "sim/report/html/run_page.h"

#include "sim/base/bits.h"
#include "sim/report/findings.h"
#include "sim/report/html/page.h"
#include "sim/report/kernel_charts.h"
#include "sim/report/kernel_text.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>

enum {
    NAME_WIDTH = 200,
    KERNELS_AT_ONCE = 8, // that are there without the script
    // Once the page is this large, listings are short and metrics are left to the JSON.
    FULL_BYTES = 8 << 20,
    LONG_LISTING = 5000,
    SHORT_LISTING = 20,
};

void run_page_begin(RunPage *page, FILE *out, const RunInfo *run, const char *subject) {
    const Config *config = page->config = run->config;
    Text text = {0};
    Text about = {0};
    text_add(&about, "on %s: %s, %" PRIu64 " SMs at %.6g MHz", config->name,
             config->description ? config->description : "a custom GPU", config->sm_count,
             (double)config->core_clock / 1e6);
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
        if (!starts_with(config->provenance[key].place, "--set"))
            continue;
        text_add(&about, ", %s=", config_keys[key].name);
        value_format(config_keys[key].type.kind, config_value(config, key), &about);
    }
    page_begin(&text, subject, text_string(&about));
    ARRAY_FOR_EACH(char *const, note, run->notes)
        add_element(&text, "p class=\"about\"", "Notice: %s", *note);
    write_text(page->out = out, &text);
    text_free(&about);
}

static void add_tiles(Text *out, const KernelResult *result, const MetricValues *values) {
    const InstructionCounters *total = &result->counters.total;
    char *cycles = format_string("%s cycles", label_count(result->cycles).text);
    text_add(out, "<div class=\"tiles\">");
    if (is_given_a_time(result))
        add_tile(out, label_time(result->nanoseconds).text, cycles);
    if (result->timed) {
        add_tile(
            out,
            label_percent(metric_named(values, "sm__throughput.avg.pct_of_peak_sustained_elapsed"))
                .text,
            "of compute peak");
        add_tile(out, label_percent(percent_of_elapsed(result, RESOURCE_DRAM)).text,
                 "of DRAM peak");
        add_tile(
            out,
            label_percent(metric_named(values, "sm__warps_active.avg.pct_of_peak_sustained_active"))
                .text,
            "occupancy");
    }
    add_tile(out,
             label_percent(percent(total->enabled_lanes, total->executed * result->lanes)).text,
             "of lanes do work");
    add_tile(out, label_number((double)total->executed).text, "warp instructions");
    text_add(out, "</div>\n");
    free(cycles);
}

static void add_findings(Text *out, const KernelResult *result) {
    Findings findings = find_findings(result);
    text_add(out, "<div class=\"findings\">");
    ARRAY_FOR_EACH(const Finding, finding, &findings) {
        text_add(out, finding->is_problem ? "<div class=\"problem\">" : "<div>");
        add_element(out, "b", "%s", finding->title);
        add_escaped(out, finding->text);
        text_add(out, "</div>");
    }
    text_add(out, "</div>\n");
    findings_free(&findings);
}

static void add_charts(Text *out, const Config *config, const KernelResult *result) {
    static KernelChart *const charts[] = {chart_stalls,       chart_share_of_peak, chart_occupancy,
                                          chart_roofline,     chart_memory,        chart_activity,
                                          chart_active_lanes, chart_needs};
    text_add(out, "<div class=\"charts\">");
    for (size_t i = 0; i < COUNT_OF(charts); i++) {
        Text chart = {0};
        charts[i](&chart, config, result);
        add_figure(out, &chart);
    }
    text_add(out, "</div>\n");
}

static void add_metrics(Text *out, const MetricValues *values) {
    text_add(out, "<details><summary>All metrics</summary><div class=\"table\"><table>");
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        double value = values->values[i];
        if (!isnan(value))
            text_add(out, "<tr><td class=\"left\">%s<td>%.*f<td class=\"left\">%s", metrics[i].name,
                     value == floor(value) ? 0 : 2, value, metrics[i].unit);
    }
    text_add(out, "</table></div></details>");
}

static void add_entry(RunPage *page, const KernelResult *result, const char *name) {
    Text link = {0};
    text_add(&link, "<a href=\"#k%zu\">", page->entries.count + 1);
    add_element(&link, "b", "%" PRIu64 " %s", result->id, name);
    if (is_given_a_time(result))
        add_element(&link, "span", "%s, %s", label_time(result->nanoseconds).text,
                    find_limiter(result).name);
    ARRAY_PUSH(&page->entries, (PageEntry){link.items, result->nanoseconds});
}

void run_page_add_kernel(RunPage *page, const KernelResult *result) {
    char *name = short_kernel_name(result->mangled, NAME_WIDTH);
    bool in_full = ftell(page->out) < FULL_BYTES;
    bool waits = page->entries.count >= KERNELS_AT_ONCE;
    MetricValues values;
    Text out = {0};
    compute_metrics(result, &values);
    add_entry(page, result, name);
    if (waits)
        text_add(&out, "<script type=\"text/html\" id=\"text-k%zu\">", page->entries.count);
    text_add(&out, "<section data-id=\"k%zu\">", page->entries.count);
    add_element(&out, "h2", "%s", name);
    add_element(&out, "p class=\"about\"",
                "Kernel %" PRIu64 ": (%u,%u,%u) blocks of (%u,%u,%u) threads, with %" PRIu64
                " registers each and %s of shared memory",
                result->id, result->grid[0], result->grid[1], result->grid[2], result->block[0],
                result->block[1], result->block[2], result->registers,
                label_bytes((double)result->shared_bytes).text);
    add_tiles(&out, result, &values);
    add_findings(&out, result);
    add_charts(&out, page->config, result);
    add_splits(&out, result);
    add_listing(&out, result, &page->sources, in_full ? LONG_LISTING : SHORT_LISTING);
    if (in_full)
        add_metrics(&out, &values);
    text_add(&out, "</section>%s\n", waits ? "</script>" : "");
    write_text(page->out, &out);
    free(name);
}

void run_page_end(const RunPage *page) {
    Text out = {0};
    double longest = 1e-9;
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries)
        longest = fmax(longest, entry->nanoseconds);
    text_add(&out, "%s</main>\n", page->entries.count ? "" : "<p>No kernel was launched.</p>");
    if (page->entries.count > 1) {
        text_add(&out,
                 "<nav><input type=\"search\" placeholder=\"Filter %zu kernels\" "
                 "aria-label=\"Filter\">\n",
                 page->entries.count);
        ARRAY_FOR_EACH(const PageEntry, entry, &page->entries)
            text_add(&out, "%s<i style=\"width:%.0f%%\"></i></a>\n", entry->link,
                     100 * entry->nanoseconds / longest);
        text_add(&out, "</nav>\n");
    }
    page_end(&out);
    write_text(page->out, &out);
}

void run_page_free(RunPage *page) {
    ARRAY_FOR_EACH(const PageEntry, entry, &page->entries)
        free(entry->link);
    free(page->entries.items);
    source_files_free(&page->sources.files);
}
