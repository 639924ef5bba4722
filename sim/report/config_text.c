#include "sim/report/config_text.h"

#include "isa/arch.h"
#include "sim/config/derived.h"
#include "sim/config/peaks.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <string.h>

void print_gpu_table_heading(FILE *out) {
    fprintf(out, "%-10s %-7s %4s %6s %9s %10s %13s  %s\n", "Preset", "Arch", "SMs", "MHz", "L2",
            "DRAM GB/s", "FP32 TFLOP/s", "Board");
}

void print_gpu_row(FILE *out, const Config *config) {
    fprintf(out, "%-10s %-7s %4" PRIu64 " %6.0f %9s %10.0f %13.1f  %s\n", config->name,
            label_arch(config->gpu_arch).text, config->sm_count, (double)config->core_clock / 1e6,
            label_bytes((double)config->l2_size).text, (double)config->dram_bandwidth / 1e9,
            teraflops(config, lane_rate(config, MMA_FP32)),
            config->description ? config->description : "");
}

static void print_peaks(FILE *out, const Config *c) {
    Derived derived = derive(c);
    const Quantity *peaks = derived.items;
    fprintf(out, "\nDerived peaks at %.6g MHz\n", (double)c->core_clock / 1e6);
    for (size_t i = 0; i < DERIVED_COUNT; i++) {
        if (peaks[i].value > 0)
            fprintf(out, "  %-24s %9.1f %s\n", peaks[i].name, peaks[i].value, peaks[i].unit);
    }
}

void print_gpu(FILE *out, const Config *config) {
    fprintf(out, "%s: %s\n", config->name,
            config->description ? config->description : "a custom GPU");
    fprintf(out, "Applications timed against hardware: %s\n",
            config->applications ? config->applications : "none");
    print_peaks(out, config);
    fprintf(out, "\nValues, and where they come from (lanesim help keys explains them)\n");
    for (KeyId key = 0; key < config_key_count(config); key++) {
        Text value = {0};
        config_format(config, key, config_value(config, key), &value);
        fprintf(out, "  %-24s %-12s %s", config_key(config, key).name, text_string(&value),
                config->provenance[key].origin);
        const char *meaning = key < CONFIG_KEY_COUNT ? "" : config_key(config, key).meaning;
        fprintf(out, "%s%s\n", *meaning ? ": " : "", meaning);
        text_free(&value);
    }
}

void print_key_reference(FILE *out) {
    fputs("# Configuration keys\n\n"
          "Printed by `lanesim help keys`. `lanesim gpus NAME` shows a preset's values. Cycles are "
          "core\n"
          "cycles unless the row says otherwise.\n\n"
          "| Key | Meaning | Allowed |\n|---|---|---|\n",
          out);
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++) {
        Text allowed = {0};
        config_describe(&(Config){0}, key, &allowed);
        fprintf(out, "| `%s` | %s | %s |\n", config_keys[key].name, config_keys[key].meaning,
                text_string(&allowed));
        text_free(&allowed);
    }
}

void print_metric_reference(FILE *out) {
    fputs("# Metrics\n\n"
          "Printed by `lanesim help metrics`. Names are Nsight Compute's, or start with "
          "`lanesim__`. A ratio\n"
          "of nothing is 0. Metrics marked * are also given with `--mode functional`.\n\n"
          "| Metric | Unit | Meaning |\n|---|---|---|\n",
          out);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        fprintf(out, "| `%s`%s | %s | %s |\n", metrics[i].name, metrics[i].needs_timing ? "" : " *",
                metrics[i].unit, metrics[i].meaning);
    fputs("\n## Limiters\n\n| `limiter` | The kernel is held back by |\n|---|---|\n"
          "| `launch` | the fixed cost of a launch |\n"
          "| `latency` | waiting, with no resource saturated |\n",
          out);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        fprintf(out, "| `%s` | %s |\n", resource_name(resource), resource_what(resource));
}
