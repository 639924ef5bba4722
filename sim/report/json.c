#include "sim/report/json.h"

#include "sim/base/demangle.h"
#include "sim/base/ranges.h"
#include "sim/base/version.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/agreement.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { SCHEMA = 1, FORMAT = JSON_INDENT(2) | JSON_REAL_PRECISION(12) | JSON_ENCODE_ANY };

// Writes `value`, indented as if `depth` levels in, and releases it.
static void dump(FILE *out, json_t *value, int depth) {
    char *text = require_memory(json_dumps(require_memory(value), FORMAT));
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        fwrite(line, 1, length, out);
        line += length;
        if (*line && line++)
            fprintf(out, "\n%*s", 2 * depth, "");
    }
    free(text);
    json_decref(value);
}

static void add_member(FILE *out, const char *name, json_t *value) {
    fprintf(out, "  \"%s\": ", name);
    dump(out, value, 1);
    fputs(",\n", out);
}

static json_t *count(uint64_t value) {
    return json_integer((json_int_t)value);
}

static json_t *triple(const uint32_t size[3]) {
    return json_pack("[o, o, o]", count(size[0]), count(size[1]), count(size[2]));
}

static json_t *notes_array(const Notes *notes) {
    json_t *array = json_array();
    ARRAY_FOR_EACH(char *const, note, notes)
        json_array_append_new(array, json_string(*note));
    return array;
}

static json_t *config_object(const Config *config) {
    json_t *object = json_object();
    for (KeyId key = 0; key < config_key_count(config); key++) {
        Text value = {0};
        config_format(config, key, config_value(config, key), &value);
        json_object_set_new(object, config_key(config, key).name, json_string(text_string(&value)));
        text_free(&value);
    }
    return object;
}

static json_t *plugins_array(const Plugins *plugins) {
    json_t *array = json_array();
    for (size_t i = 0; plugins && i < plugins->files.count; i++) {
        char *name = copy_string(plugins->files.items[i].file);
        make_printable(name, false);
        json_array_append_new(array, json_string(name));
        free(name);
    }
    return array;
}

static json_t *totals_array(const Totals *totals) {
    KernelTotal *sorted = costliest_first(totals);
    json_t *array = json_array();
    for (const KernelTotal *total = sorted; total < sorted + totals->kernels.count; total++) {
        char *name = demangle(total->mangled);
        json_t *row =
            json_pack("{s:s, s:s, s:o, s:o}", "name", name, "mangled", total->mangled, "launches",
                      count(total->launches), "warp_instructions", count(total->warp_instructions));
        if (total->limiter)
            json_object_update_new(row,
                                   json_pack("{s:f, s:f, s:s}", "time_ns", total->nanoseconds,
                                             "share", share_of_time(totals, total->nanoseconds),
                                             "limiter", total->limiter));
        if (total->joules > 0)
            json_object_set_new(row, "energy_j", json_real(total->joules));
        json_array_append_new(array, row);
        free(name);
    }
    free(sorted);
    return array;
}

static json_t *share_object(const Totals *totals, const char *name, uint64_t launches,
                            double nanoseconds) {
    json_t *object = json_pack("{s:s, s:o}", "name", name, "launches", count(launches));
    if (totals->nanoseconds > 0)
        json_object_set_new(object, "time_ns", json_real(nanoseconds));
    return object;
}

static json_t *ranges_array(const Totals *totals) {
    RangeList ranges = list_ranges(&totals->by_range, SIZE_MAX);
    json_t *array = json_array();
    ARRAY_FOR_EACH(const RangeTotal *const, range, &ranges) {
        json_t *row =
            share_object(totals, (*range)->path, (*range)->launches, (*range)->nanoseconds);
        json_t *kernels = json_array();
        ARRAY_FOR_EACH(const uint32_t, number, &(*range)->kernels) {
            const KernelInRange *share = &totals->by_range.shares.items[*number];
            char *name = demangle(totals->kernels.items[share->kernel].mangled);
            json_array_append_new(kernels,
                                  share_object(totals, name, share->launches, share->nanoseconds));
            free(name);
        }
        json_object_set_new(row, "by_kernel", kernels);
        json_array_append_new(array, row);
    }
    free(ranges.items);
    return array;
}

static json_t *place_object(const Party *party) {
    char *name = party->kernel ? demangle(party->kernel) : NULL;
    json_t *object = json_pack("{s:s?, s:s?, s:o?}", "kernel", name, "file", party->file, "line",
                               party->line ? count(party->line) : NULL);
    free(name);
    return object;
}

static json_t *words_or_null(const char *text, bool is_amd) {
    char *words = text ? reworded(is_amd, text) : NULL;
    json_t *string = words ? json_string(words) : json_null();
    free(words);
    return string;
}

// Every access has every field, so that a script need only look for null.
static json_t *access_object(const Party *party, bool is_amd) {
    bool in_kernel = party->kernel != NULL;
    json_t *object = json_pack("{s:o, s:o}", "action", words_or_null(party->action, is_amd),
                               "actor", words_or_null(party->actor, is_amd));
    json_object_update_new(object, place_object(party));
    json_object_update_new(
        object, json_pack("{s:s?, s:o?, s:o?, s:o?, s:o?, s:s?}", "mangled", party->kernel,
                          "launch", in_kernel ? count(party->launch) : NULL, "block",
                          in_kernel ? triple(party->block) : NULL, "thread",
                          in_kernel ? triple(party->thread) : NULL, "pc",
                          in_kernel ? json_sprintf("0x%04" PRIx64, party->pc) : NULL, "instruction",
                          party->instruction));
    return object;
}

static json_t *findings_array(const Findings *findings, bool are_deliberate, bool is_amd) {
    json_t *array = json_array();
    ARRAY_FOR_EACH(const Finding, finding, findings) {
        if (finding->is_deliberate != are_deliberate)
            continue;
        json_t *accesses = json_array();
        for (unsigned i = 0; i < finding->party_count; i++)
            json_array_append_new(accesses, access_object(&finding->parties[i], is_amd));
        json_t *object = json_pack("{s:s}", "kind", finding_kind_name(finding->kind));
        json_object_update_new(object, place_object(&finding->parties[0]));
        json_object_update_new(object, json_pack("{s:o, s:o, s:o}", "count", count(finding->count),
                                                 "message", words_or_null(finding->advice, is_amd),
                                                 "accesses", accesses));
        json_array_append_new(array, object);
    }
    return array;
}

char *json_preface(const Totals *totals, const CheckReport *check, bool is_amd) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = require_memory(open_memstream(&text, &size));
    fputs("{\n", out);
    add_member(out, "schema", json_integer(SCHEMA));
    if (check) {
        add_member(out, "findings", findings_array(&check->findings, false, is_amd));
        add_member(out, "deliberate_races", findings_array(&check->findings, true, is_amd));
        add_member(out, "suppressed_findings", count(check->suppressed.count));
    }
    add_member(out, "elapsed_ns", json_real(totals->last_ns - totals->first_ns));
    add_member(out, "overlap_ns", json_real(totals->overlap_ns));
    if (totals->joules > 0)
        add_member(out, "energy_j", json_real(totals->joules));
    add_member(out, "by_kernel", totals_array(totals));
    if (totals->by_range.ranges.count > 1)
        add_member(out, "by_range", ranges_array(totals));
    fclose(out);
    return require_memory(text);
}

void json_begin(FILE *out, const RunInfo *run) {
    add_member(out, "version", json_string(LANESIM_VERSION));
    add_member(out, "gpu", json_string(run->config->name));
    add_member(out, "mode", json_string(mode_name(run->mode)));
    add_member(out, "clock_mhz", json_real((double)run->config->core_clock / 1e6));
    add_member(out, "clock_locked", json_boolean(run->config->clock_is_locked));
    add_member(out, "power_model",
               json_string(!run->config->power_idle        ? "none"
                           : run->config->power_is_checked ? "fitted"
                                                           : "estimated"));
    add_member(out, "cache_control", json_string(run->cache_control));
    add_member(out, "concurrent_kernels", json_string(run->serialises ? "off" : "on"));
    add_member(out, "seed", count(run->config->seed));
    add_member(out, "plugins", plugins_array(run->config->plugins));
    add_member(out, "notes", notes_array(run->notes));
    add_member(out, "config_hash", json_sprintf("%016" PRIx64, config_hash(run->config)));
    add_member(out, "config", config_object(run->config));
    fputs("  \"kernels\": [", out);
}

static json_t *metrics_object(const KernelResult *result) {
    MetricValues values;
    compute_metrics(result, &values);
    json_t *object = json_object();
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        double value = values.values[i];
        bool whole = value == floor(value) && value < 0x1p63;
        if (!isnan(value))
            json_object_set_new(object, metrics[i].name,
                                whole ? count((uint64_t)value) : json_real(value));
    }
    for (size_t i = 0; i < count_plugin_metrics(result); i++)
        json_object_set_new(object, result->plugin_metrics->items[i],
                            count(result->counters.of_plugins[i]));
    return object;
}

static json_t *hot_object(const HotInstruction *hot) {
    json_t *stalls = json_object();
    for (Stall stall = 0; stall < STALL_COUNT; stall++) {
        if (hot->counters.stalls[stall])
            json_object_set_new(stalls, stall_name(stall), count(hot->counters.stalls[stall]));
    }
    return json_pack("{s:o, s:s, s:o*, s:o, s:o, s:o}", "pc", json_sprintf("0x%04" PRIx64, hot->pc),
                     "text", hot->text, "line", hot->line ? count(hot->line) : NULL, "executed",
                     count(hot->counters.executed), "warp_cycles", count(hot->warp_cycles),
                     "stalls", stalls);
}

static void add_detail(json_t *kernel, const Detail *detail) {
    json_t *warps = json_array();
    json_t *instructions = json_array();
    ARRAY_FOR_EACH(const WarpSpan, warp, &detail->warps) {
        if (warp->name)
            json_array_append_new(warps, json_pack("{s:s, s:o, s:o}", "name", warp->name, "begin",
                                                   count(warp->begin), "end", count(warp->end)));
    }
    ARRAY_FOR_EACH(const HotInstruction, instruction, &detail->instructions)
        json_array_append_new(instructions, hot_object(instruction));
    json_object_set_new(kernel, "warps", warps);
    json_object_set_new(kernel, "instructions", instructions);
}

static void add_divergence(json_t *kernel, const KernelResult *result) {
    json_t *histogram = json_array();
    json_t *branches = json_array();
    for (size_t lanes = 0; lanes <= result->lanes; lanes++)
        json_array_append_new(histogram, count(result->counters.active_histogram[lanes]));
    for (const HotInstruction *branch = result->branches;
         branch < result->branches + result->branch_count; branch++)
        json_array_append_new(
            branches,
            json_pack("{s:o, s:s, s:o*, s:o, s:o, s:o, s:o}", "pc",
                      json_sprintf("0x%04" PRIx64, branch->pc), "text", branch->text, "line",
                      branch->line ? count(branch->line) : NULL, "executed",
                      count(branch->counters.executed), "splits", count(branch->counters.splits),
                      "lost_lane_cycles", count(branch->counters.lost_lane_cycles),
                      "lost_lane_slots", count(branch->counters.lost_lane_slots)));
    json_object_set_new(kernel, "active_lane_histogram", histogram);
    json_object_set_new(kernel, "divergent_branches", branches);
}

static json_t *busy_object(const KernelResult *result) {
    json_t *object = json_object();
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (result->counters.busy[resource])
            json_object_set_new(object, resource_name(resource),
                                json_real(percent_of_elapsed(result, resource)));
    }
    return object;
}

static json_t *sample_object(const Sampling *sampling) {
    return json_pack("{s:f, s:f, s:o, s:o, s:b}", "simulated_share", sampling->share,
                     "error_estimate", sampling->error, "block_groups",
                     count(sampling->block_groups), "repeats",
                     sampling->repeated ? count(sampling->repeated) : json_null(), "output_trusted",
                     !sampling->spoils_output);
}

static void add_energy(json_t *object, const Energy *energy, double hertz, double nanoseconds) {
    json_object_set_new(object, "clock_mhz", json_real(hertz / 1e6));
    if (!energy->is_known)
        return;
    json_t *parts = json_object();
    for (Component component = 0; component < COMPONENT_COUNT; component++) {
        double joules = energy->joules[component];
        if (joules > 0)
            json_object_set_new(
                parts, component_name(component),
                json_pack("{s:f, s:f}", "energy_j", joules, "power_w", joules / nanoseconds * 1e9));
    }
    json_object_update_new(object,
                           json_pack("{s:f, s:f, s:o}", "energy_j", total_joules(energy), "power_w",
                                     watts_of(energy, nanoseconds), "components", parts));
}

static json_t *analytic_object(const KernelResult *result) {
    const Estimate *estimate = &result->estimate;
    json_t *needs =
        json_pack("{s:f, s:f}", "launch", estimate->launch, "latency", estimate->latency);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (estimate->needs[resource] > 0)
            json_object_set_new(needs, resource_name(resource),
                                json_real(estimate->needs[resource]));
    }
    json_t *object = json_pack(
        "{s:f, s:f, s:s, s:o, s:o, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "time_ns", estimate->time,
        "roofline_ns", estimate->roofline, "limiter", find_estimated_limiter(result).name, "cycles",
        count(estimate->cycles), "needs_ns", needs, "operations", estimate->operations,
        "distinct_bytes", estimate->distinct_bytes, "dram_bytes", estimate->dram_bytes,
        "l1_hit_rate", estimate->l1_hits, "l2_hit_rate", estimate->l2_hits, "waves",
        estimate->waves, "share_read", estimate->share_read);
    add_energy(object, &estimate->energy, estimate->hertz, estimate->time);
    if (result->timed) {
        Agreement agreement = find_agreement(result);
        json_object_set_new(object, "difference", json_real(agreement.difference));
        json_object_set_new(object, "disagrees_on",
                            agreement.is_flagged ? json_string(agreement.name) : json_null());
    }
    return object;
}

static json_t *range_names(const char *ranges) {
    json_t *names = json_array();
    for (Range range; ranges_next(&ranges, &range);)
        json_array_append_new(names, json_stringn(range.name, (size_t)range.length));
    return names;
}

void json_add_kernel(FILE *out, const KernelResult *result, bool first) {
    char *name = demangle(result->mangled);
    // The stream is a string because many JSON readers round numbers beyond 53 bits.
    json_t *kernel =
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "name", name, "mangled", result->mangled, "id",
                  count(result->id), "stream", json_sprintf("%" PRIu64, result->stream), "grid",
                  triple(result->grid), "block", triple(result->block));
    free(name);
    if (result->ranges && *result->ranges)
        json_object_set_new(kernel, "ranges", range_names(result->ranges));
    if (is_given_a_time(result)) {
        json_object_set_new(kernel, "cycles", count(result->cycles));
        json_object_set_new(kernel, "start_ns", json_real(result->begin_ns));
        json_object_set_new(kernel, "time_ns", json_real(result->nanoseconds));
        json_object_set_new(kernel, "limiter", json_string(find_limiter(result).name));
        add_energy(kernel, &result->energy, result->hertz, result->nanoseconds);
    }
    json_object_set_new(kernel, "warp_instructions", count(result->counters.total.executed));
    json_object_set_new(kernel, "thread_instructions", count(result->counters.total.enabled_lanes));
    json_object_set_new(kernel, "occupancy_limiter",
                        json_string(occupancy_limit_name(result->occupancy.limiter)));
    if (result->is_excerpt)
        json_object_set_new(kernel, "traced_sms", count(result->sm_count));
    if (result->sampling.was_tried)
        json_object_set_new(kernel, "sample", sample_object(&result->sampling));
    if (result->estimate.is_known)
        json_object_set_new(kernel, "analytic", analytic_object(result));
    json_object_set_new(kernel, "notes", notes_array(result->notes));
    json_object_set_new(kernel, "metrics", metrics_object(result));
    if (result->timed) {
        json_t *hot = json_array();
        for (size_t i = 0; i < result->hot_count; i++)
            json_array_append_new(hot, hot_object(&result->hot[i]));
        json_object_set_new(kernel, "hot_instructions", hot);
        json_object_set_new(kernel, "busy_pct", busy_object(result));
    }
    if (result->timed && !result->is_excerpt)
        add_divergence(kernel, result);
    if (result->detail && result->is_excerpt)
        add_detail(kernel, result->detail);
    fputs(first ? "\n    " : ",\n    ", out);
    dump(out, kernel, 2);
}

void json_end(FILE *out, HostUsage host, const char *failure) {
    fputs("\n  ],\n", out);
    add_member(out, "partial", json_boolean(failure));
    if (failure)
        add_member(out, "error", json_string(failure));
    fputs("  \"host\": ", out);
    dump(out,
         json_pack("{s:f, s:o}", "cpu_seconds", host.cpu_seconds, "peak_memory_bytes",
                   count(host.peak_memory_bytes)),
         1);
    fputs("\n}\n", out);
}
