#include "sim/report/csv.h"

#include "sim/base/demangle.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A leading apostrophe stops a spreadsheet from running a name as a formula.
void csv_put_text(FILE *out, const char *text) {
    fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

void csv_begin(FILE *out, const RunInfo *run) {
    fputs("name,mangled,gpu,id,stream,grid_x,grid_y,grid_z,block_x,block_y,block_z,cycles,time_ns,"
          "limiter,warp_instructions,thread_instructions,notes",
          out);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        fprintf(out, ",%s", metrics[i].name);
    if (mode_estimates(run->mode))
        fputs(",analytic_time_ns,roofline_ns,analytic_limiter", out);
    const Notes *own = plugin_metrics(run->config->plugins);
    for (size_t i = 0; own && i < own->count; i++)
        fprintf(out, ",%s", own->items[i]);
    fputs(",clock_mhz,energy_j,power_w", out);
    for (Component component = 0; component < COMPONENT_COUNT; component++)
        fprintf(out, ",energy_%s_j", component_name(component));
    fputc('\n', out);
}

static void put_notes(FILE *out, const RunInfo *run, const KernelResult *result) {
    const Notes *lists[] = {run->notes, result->notes};
    Text notes = {0};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        ARRAY_FOR_EACH(char *const, note, lists[i])
            text_add(&notes, "%s%s", notes.count ? " | " : "", *note);
    }
    csv_put_text(out, text_string(&notes));
    text_free(&notes);
}

static void put_if(FILE *out, bool is_known, double value) {
    fputc(',', out);
    if (is_known)
        fprintf(out, "%.12g", value);
}

static void put_energy(FILE *out, const KernelResult *result) {
    const Energy *energy = &result->energy;
    put_if(out, is_given_a_time(result), result->hertz / 1e6);
    put_if(out, energy->is_known, total_joules(energy));
    put_if(out, energy->is_known, watts_of(energy, result->nanoseconds));
    for (Component component = 0; component < COMPONENT_COUNT; component++)
        put_if(out, energy->is_known, energy->joules[component]);
}

void csv_add_kernel(FILE *out, const RunInfo *run, const KernelResult *result) {
    char *name = demangle(result->mangled);
    const char *texts[] = {name, result->mangled, run->config->name};
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++) {
        csv_put_text(out, texts[i]);
        fputc(',', out);
    }
    free(name);
    fprintf(out, "%" PRIu64 ",%" PRIu64 ",%u,%u,%u,%u,%u,%u,", result->id, result->stream,
            result->grid[0], result->grid[1], result->grid[2], result->block[0], result->block[1],
            result->block[2]);
    if (is_given_a_time(result))
        fprintf(out, "%" PRIu64 ",%.12g,%s,", result->cycles, result->nanoseconds,
                find_limiter(result).name);
    else
        fputs(",,,", out);
    fprintf(out, "%" PRIu64 ",%" PRIu64 ",", result->counters.total.executed,
            result->counters.total.enabled_lanes);
    put_notes(out, run, result);

    MetricValues values;
    compute_metrics(result, &values);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        double value = values.values[i];
        fputc(',', out);
        if (!isnan(value))
            fprintf(out, value == floor(value) ? "%.0f" : "%.12g", value);
    }
    if (mode_estimates(run->mode))
        fprintf(out, ",%.12g,%.12g,%s", result->estimate.time, result->estimate.roofline,
                find_estimated_limiter(result).name);
    for (size_t i = 0; i < count_plugin_metrics(result); i++)
        fprintf(out, ",%" PRIu64, result->counters.of_plugins[i]);
    put_energy(out, result);
    fputc('\n', out);
}
