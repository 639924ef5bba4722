#include "sim/report/difference.h"

#include "sim/base/bits.h"
#include "sim/base/name_table.h"
#include "sim/report/kernel_text.h"
#include "sim/stats/limiter.h"

#include <math.h>
#include <string.h>

enum { SCHEMA = 1, NAME_WIDTH = 160 };

typedef const json_t *Sides[2];

static double number_in(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}

static double metric_of(const json_t *kernel, const char *name) {
    return number_in(json_object_get(kernel, "metrics"), name);
}

static json_t *printable(const char *text) {
    char *copy = copy_string(text);
    make_printable(copy, false);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

static json_t *pair_of_strings(const Sides sides, const char *field) {
    return json_pack("[oo]", printable(string_of(json_object_get(sides[0], field))),
                     printable(string_of(json_object_get(sides[1], field))));
}

static json_t *pair_of(const Sides sides, const char *field) {
    return json_pack("[O?O?]", json_object_get(sides[0], field), json_object_get(sides[1], field));
}

static void add_pair(json_t *object, const char *name, const double values[2]) {
    if (values[0] > 0 || values[1] > 0)
        json_object_set_new(object, name, json_pack("[ff]", values[0], values[1]));
}

static json_t *changes_between(const Sides results) {
    static const char *const fields[] = {"gpu", "mode", "cache_control", "version"};
    const Sides configs = {json_object_get(results[0], "config"),
                           json_object_get(results[1], "config")};
    json_t *changes = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!json_equal(json_object_get(results[0], fields[i]),
                        json_object_get(results[1], fields[i])))
            json_object_set_new(changes, fields[i], pair_of_strings(results, fields[i]));
    }
    double clocks[] = {number_in(results[0], "clock_mhz"), number_in(results[1], "clock_mhz")};
    if (clocks[0] != clocks[1])
        json_object_set_new(
            changes, "clock",
            json_pack("[oo]", json_sprintf("%gMHz", clocks[0]), json_sprintf("%gMHz", clocks[1])));
    json_t *keys = json_deep_copy(configs[0]);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(keys, key, value) {
        json_t *shown = printable(key);
        if (json_object_get(configs[1], key) &&
            !json_equal(value, json_object_get(configs[1], key)))
            json_object_set_new(changes, string_of(shown), pair_of_strings(configs, key));
        json_decref(shown);
    }
    json_decref(keys);
    return changes;
}

static double stall_ratio(const json_t *kernel, Stall stall) {
    char *name = format_string("smsp__average_warps_issue_stalled_%s_per_issue_active.ratio",
                               stall_name(stall));
    double value = metric_of(kernel, name);
    free(name);
    return value;
}

// Each kernel's time after its launch is shared out as its warps' is, so the parts add up to it.
static json_t *stalls_of(const Sides kernels) {
    json_t *stalls = json_object();
    double launches[2];
    double scales[2];
    for (size_t side = 0; side < 2; side++) {
        double time = number_in(kernels[side], "time_ns");
        double sum = 0;
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            sum += stall_ratio(kernels[side], stall);
        if (sum <= 0)
            return stalls;
        launches[side] = time * fmin(metric_of(kernels[side], "lanesim__launch_cycles") /
                                         fmax(number_in(kernels[side], "cycles"), 1),
                                     1);
        scales[side] = (time - launches[side]) / sum;
    }
    add_pair(stalls, "launch", launches);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        add_pair(stalls, stall_name(stall),
                 (double[]){scales[0] * stall_ratio(kernels[0], stall),
                            scales[1] * stall_ratio(kernels[1], stall)});
    return stalls;
}

// An older result has only some resources, among its metrics. An analytical one has their needs.
static double busy_percent_of(const json_t *kernel, Resource resource) {
    static const char *const metrics[RESOURCE_COUNT] = {
        [RESOURCE_DRAM] = "dram__throughput",
        [RESOURCE_L2] = "lts__throughput",
        [RESOURCE_CROSSBAR] = "lanesim__crossbar_throughput",
        [RESOURCE_L1] = "l1tex__throughput",
        [RESOURCE_TENSOR] = "sm__pipe_tensor_cycles_active"};
    const json_t *needs = json_object_get(json_object_get(kernel, "analytic"), "needs_ns");
    if (json_object_get(kernel, "busy_pct"))
        return number_in(json_object_get(kernel, "busy_pct"), resource_name(resource));
    if (needs)
        return 100 * number_in(needs, resource_name(resource)) / number_in(kernel, "time_ns");
    char *name = format_string("%s.avg.pct_of_peak_sustained_elapsed",
                               metrics[resource] ? metrics[resource] : "");
    double busy = metric_of(kernel, name);
    free(name);
    return busy;
}

static json_t *metrics_of(const Sides kernels) {
    static const char *const names[] = {
        "smsp__inst_executed.sum",          "sm__warps_active.avg.pct_of_peak_sustained_active",
        "launch__waves_per_multiprocessor", "l1tex__t_sector_hit_rate.pct",
        "lts__t_sector_hit_rate.pct",       "dram__bytes.sum"};
    const Sides all = {json_object_get(kernels[0], "metrics"),
                       json_object_get(kernels[1], "metrics")};
    json_t *metrics = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (json_object_get(all[0], names[i]) && json_object_get(all[1], names[i]))
            add_pair(metrics, names[i],
                     (double[]){number_in(all[0], names[i]), number_in(all[1], names[i])});
    }
    return metrics;
}

static const char *limit_called(const char *name) {
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (strcmp(name, resource_name(resource)) == 0)
            return resource_what(resource);
    }
    return strcmp(name, "launch") == 0 ? "the cost of a launch" : name;
}

static json_t *explain(const json_t *pair) {
    const json_t *limiters = json_object_get(pair, "limiter");
    const json_t *stalls = json_object_get(pair, "stalls_ns");
    const char *limits[] = {limit_called(string_of(json_array_get(limiters, 0))),
                            limit_called(string_of(json_array_get(limiters, 1)))};
    double speedup = number_in(pair, "speedup");
    Text text = {0};
    if (fabs(speedup - 1) < 0.005)
        text_add(&text, "B takes as long as A. ");
    else
        text_add(&text, speedup > 1 ? "B is %.2f times as fast. " : "B takes %.2f times as long. ",
                 fmax(speedup, 1 / speedup));
    if (strcmp(limits[0], limits[1]) == 0)
        text_add(&text, "Both are limited by %s.", limits[0]);
    else
        text_add(&text, "A is limited by %s, and B by %s.", limits[0], limits[1]);
    Stall main = STALL_COUNT; // which stands for the launch
    double most = 0;
    for (Stall stall = 0; stall <= STALL_COUNT && fabs(speedup - 1) >= 0.005; stall++) {
        const json_t *times =
            json_object_get(stalls, stall < STALL_COUNT ? stall_name(stall) : "launch");
        double change =
            (number_of_pair(times, 0) - number_of_pair(times, 1)) * (speedup > 1 ? 1 : -1);
        main = change > most ? stall : main;
        most = fmax(most, change);
    }
    if (most > 0)
        text_add(&text, " The largest %s is %s in %s (%s).", speedup > 1 ? "saving" : "loss",
                 label_time(most).text, main < STALL_COUNT ? stall_name(main) : "launch",
                 main < STALL_COUNT ? stall_meaning(main) : "its fixed cost");
    json_t *explanation = json_string(text.items);
    text_free(&text);
    return explanation;
}

static json_t *compare_kernels(const Sides kernels) {
    json_t *busy = json_object();
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        add_pair(busy, resource_name(resource),
                 (double[]){busy_percent_of(kernels[0], resource),
                            busy_percent_of(kernels[1], resource)});
    char *names[] = {
        short_kernel_name(string_of(json_object_get(kernels[0], "mangled")), NAME_WIDTH),
        short_kernel_name(string_of(json_object_get(kernels[1], "mangled")), NAME_WIDTH)};
    json_t *pair = json_pack("{s[oo] so so so so so so so}", "name", printable(names[0]),
                             printable(names[1]), "id", pair_of(kernels, "id"), "time_ns",
                             pair_of(kernels, "time_ns"), "cycles", pair_of(kernels, "cycles"),
                             "limiter", pair_of_strings(kernels, "limiter"), "stalls_ns",
                             stalls_of(kernels), "busy_pct", busy, "metrics", metrics_of(kernels));
    json_object_set_new(
        pair, "speedup",
        json_real(number_in(kernels[0], "time_ns") / number_in(kernels[1], "time_ns")));
    json_object_set_new(pair, "explanation", explain(pair));
    free(names[0]);
    free(names[1]);
    return pair;
}

// A kernel is known by its name and how many of that name came before it.
static NameTable keys_of(const json_t *kernels) {
    NameTable names = {0};
    NameTable keys = {0};
    uint64_t *seen = NEW_ARRAY(uint64_t, json_array_size(kernels) + 1);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const char *name = string_of(json_object_get(json_array_get(kernels, i), "mangled"));
        char *key = format_string("%zu %s", (size_t)seen[name_table_add(&names, name)]++, name);
        name_table_add(&keys, key);
        free(key);
    }
    free(seen);
    name_table_free(&names);
    return keys;
}

// Two versions of some code often have other names, and then go by their order.
static json_t *pair_kernels(const Sides lists, json_t *notes) {
    NameTable keys[] = {keys_of(lists[0]), keys_of(lists[1])};
    json_t *pairs = json_array();
    bool by_order = keys[0].names.count == keys[1].names.count;
    uint32_t other = 0;
    ARRAY_FOR_EACH(char *const, key, &keys[0].names)
        by_order = by_order && !name_table_find(&keys[1], *key, &other);
    for (uint32_t i = 0; i < keys[0].names.count; i++) {
        other = i;
        bool found = by_order || name_table_find(&keys[1], keys[0].names.items[i], &other);
        const Sides kernels = {json_array_get(lists[0], i), json_array_get(lists[1], other)};
        if (found && number_in(kernels[0], "time_ns") > 0 && number_in(kernels[1], "time_ns") > 0)
            json_array_append_new(pairs, compare_kernels(kernels));
    }
    if (by_order)
        json_array_append_new(
            notes, json_string("no kernel has the same name in both, so they are paired in order"));
    for (size_t side = 0; side < 2; side++) {
        size_t left = keys[side].names.count - json_array_size(pairs);
        if (left)
            json_array_append_new(
                notes, json_sprintf("%zu kernel%s of %c had no partner, and are left out", left,
                                    plural(left), "AB"[side]));
        name_table_free(&keys[side]);
    }
    return pairs;
}

json_t *difference_between(const json_t *a, const json_t *b, const char *const names[2]) {
    const Sides results = {a, b};
    json_t *notes = json_array();
    json_t *pairs =
        pair_kernels((Sides){json_object_get(a, "kernels"), json_object_get(b, "kernels")}, notes);
    double totals[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < json_array_size(pairs); i++)
            totals[side] +=
                number_of_pair(json_object_get(json_array_get(pairs, i), "time_ns"), side);
        if (json_is_true(json_object_get(results[side], "partial")))
            json_array_append_new(
                notes, json_sprintf("%c is the result of a run that did not finish", "AB"[side]));
    }
    json_t *document = json_pack("{si s[oo] so so so}", "schema", SCHEMA, "results",
                                 printable(names[0]), printable(names[1]), "changes",
                                 changes_between(results), "notes", notes, "kernels", pairs);
    add_pair(document, "time_ns", totals);
    json_object_set_new(document, "speedup", json_real(totals[0] / totals[1]));
    return document;
}
