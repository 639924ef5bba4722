#include "sim/report/difference.h"

#include "sim/base/bits.h"
#include "sim/base/demangle.h"
#include "sim/base/json_file.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/limiter.h"

#include <math.h>
#include <string.h>

enum { SCHEMA = 1 };

static const char *const compared_metrics[COMPARED_METRICS] = {
    "smsp__inst_executed.sum",
    "sm__warps_active.avg.pct_of_peak_sustained_active",
    "launch__waves_per_multiprocessor",
    "l1tex__t_sector_hit_rate.pct",
    "lts__t_sector_hit_rate.pct",
    "lanesim__l2_hit_rate.pct",
    "dram__bytes.sum"};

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

static void add_pair(json_t *object, const char *name, const double values[2]) {
    if (values[0] > 0 || values[1] > 0)
        json_object_set_new(object, name, json_pack("[ff]", values[0], values[1]));
}

static json_t *changes_between(const Sides results) {
    static const char *const fields[] = {"gpu", "mode", "cache_control", "concurrent_kernels",
                                         "version"};
    const Sides configs = {json_object_get(results[0], "config"),
                           json_object_get(results[1], "config")};
    json_t *changes = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const Sides values = {json_object_get(results[0], fields[i]),
                              json_object_get(results[1], fields[i])};
        if (values[0] && values[1] && !json_equal(values[0], values[1]))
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
static json_t *stalls_of(const Digest *const kernels[2]) {
    json_t *stalls = json_object();
    double launches[2];
    double scales[2];
    for (size_t side = 0; side < 2; side++) {
        double time = kernels[side]->nanoseconds;
        double sum = 0;
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            sum += kernels[side]->stalls[stall];
        if (sum <= 0)
            return stalls;
        launches[side] =
            time * fmin(kernels[side]->launch_cycles / fmax((double)kernels[side]->cycles, 1), 1);
        scales[side] = (time - launches[side]) / sum;
    }
    add_pair(stalls, "launch", launches);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        add_pair(stalls, stall_name(stall),
                 (double[]){scales[0] * kernels[0]->stalls[stall],
                            scales[1] * kernels[1]->stalls[stall]});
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

typedef struct {
    Difference *difference;
    size_t side;
} Digester;

static void digest(void *context, json_t *kernel) {
    const Digester *digester = context;
    NameTable *words = &digester->difference->words;
    Digest own = {.name = name_table_add(words, string_of(json_object_get(kernel, "mangled"))),
                  .id = json_integer_value(json_object_get(kernel, "id")),
                  .cycles = json_integer_value(json_object_get(kernel, "cycles")),
                  .nanoseconds = number_in(kernel, "time_ns"),
                  .launch_cycles = metric_of(kernel, "lanesim__launch_cycles")};
    own.limiter = name_table_add(words, string_of(json_object_get(kernel, "limiter")));
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        own.stalls[stall] = stall_ratio(kernel, stall);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        own.busy[resource] = busy_percent_of(kernel, resource);
    for (size_t i = 0; i < COMPARED_METRICS; i++) {
        const json_t *value =
            json_object_get(json_object_get(kernel, "metrics"), compared_metrics[i]);
        own.metrics[i] = value ? json_number_value(value) : NAN;
    }
    ARRAY_PUSH(&digester->difference->launches[digester->side], own);
}

static json_t *metrics_of(const Digest *const kernels[2]) {
    json_t *metrics = json_object();
    for (size_t i = 0; i < COMPARED_METRICS; i++) {
        const double values[] = {kernels[0]->metrics[i], kernels[1]->metrics[i]};
        if (!isnan(values[0]) && !isnan(values[1]))
            add_pair(metrics, compared_metrics[i], values);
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

static json_t *explain(const json_t *pair, bool is_amd) {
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
    reword_from(&text, 0, is_amd);
    json_t *explanation = json_string(text.items);
    text_free(&text);
    return explanation;
}

json_t *describe_pair(const Difference *difference, const LaunchPair *launches) {
    const Digest *a = launches->sides[0];
    const Digest *b = launches->sides[1];
    char *const *words = difference->words.names.items;
    json_t *busy = json_object();
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        add_pair(busy, resource_name(resource), (double[]){a->busy[resource], b->busy[resource]});
    char *names[] = {demangle_short(words[a->name]), demangle_short(words[b->name])};
    json_t *pair = json_pack("{s[oo] s[II] s[ff] s[II] s[oo] so so so}", "name",
                             printable(names[0]), printable(names[1]), "id", a->id, b->id,
                             "time_ns", a->nanoseconds, b->nanoseconds, "cycles", a->cycles,
                             b->cycles, "limiter", printable(words[a->limiter]),
                             printable(words[b->limiter]), "stalls_ns", stalls_of(launches->sides),
                             "busy_pct", busy, "metrics", metrics_of(launches->sides));
    json_object_set_new(pair, "speedup", json_real(a->nanoseconds / b->nanoseconds));
    json_object_set_new(pair, "explanation", explain(pair, difference->is_amd));
    free(names[0]);
    free(names[1]);
    return pair;
}

static double gap_of(const LaunchPair *pair) {
    return fabs(pair->sides[0]->nanoseconds - pair->sides[1]->nanoseconds);
}

const LaunchPair *largest_difference(const Difference *difference) {
    const LaunchPair *largest = difference->pairs.items;
    ARRAY_FOR_EACH(const LaunchPair, pair, &difference->pairs)
        largest = gap_of(pair) > gap_of(largest) ? pair : largest;
    return largest;
}

// Launches of one name are paired in order. Two versions of some code often have other names, and
// then all go by their order.
static void pair_launches(Difference *difference, json_t *notes) {
    const Digest *a = difference->launches[0].items;
    const Digest *b = difference->launches[1].items;
    const size_t counts[] = {difference->launches[0].count, difference->launches[1].count};
    // For each name, a chain of B's launches that are still free. Links count from 1.
    size_t *first = NEW_ARRAY(size_t, difference->words.names.count + 1);
    size_t *next = NEW_ARRAY(size_t, counts[1] + 1);
    for (size_t i = counts[1]; i--;) {
        next[i] = first[b[i].name];
        first[b[i].name] = i + 1;
    }
    bool by_order = counts[0] == counts[1];
    for (size_t i = 0; i < counts[0]; i++)
        by_order = by_order && !first[a[i].name];
    for (size_t i = 0; i < counts[0]; i++) {
        size_t link = by_order ? i + 1 : first[a[i].name];
        if (!link)
            continue;
        first[a[i].name] = next[link - 1];
        if (a[i].nanoseconds > 0 && b[link - 1].nanoseconds > 0)
            ARRAY_PUSH(&difference->pairs, (LaunchPair){{&a[i], &b[link - 1]}});
    }
    free(first);
    free(next);
    if (by_order)
        json_array_append_new(
            notes, json_string("no kernel has the same name in both, so they are paired in order"));
    for (size_t side = 0; side < 2; side++) {
        size_t left = counts[side] - difference->pairs.count;
        if (left)
            json_array_append_new(
                notes, json_sprintf("%zu kernel%s of %c had no partner, and are left out", left,
                                    plural(left), "AB"[side]));
    }
}

static void make_document(Difference *difference, const Sides results, const char *const names[2]) {
    json_t *notes = json_array();
    double totals[2] = {0};
    pair_launches(difference, notes);
    difference->is_amd = true;
    for (size_t side = 0; side < 2; side++) {
        const json_t *arch = json_object_get(json_object_get(results[side], "config"), "gpu.arch");
        difference->is_amd &= starts_with(string_of(arch), "gfx");
        ARRAY_FOR_EACH(const LaunchPair, pair, &difference->pairs)
            totals[side] += pair->sides[side]->nanoseconds;
        double overlap_ns = number_in(results[side], "overlap_ns");
        if (overlap_ns > 0 && difference->pairs.count == difference->launches[side].count) {
            totals[side] -= overlap_ns;
            json_array_append_new(
                notes,
                json_sprintf("the kernels of %c overlap, so its total is less than their sum",
                             "AB"[side]));
        }
        if (json_is_true(json_object_get(results[side], "partial")))
            json_array_append_new(
                notes, json_sprintf("%c is the result of a run that did not finish", "AB"[side]));
    }
    difference->document =
        json_pack("{si s[oo] so so}", "schema", SCHEMA, "results", printable(names[0]),
                  printable(names[1]), "changes", changes_between(results), "notes", notes);
    add_pair(difference->document, "time_ns", totals);
    json_object_set_new(difference->document, "speedup", json_real(totals[0] / totals[1]));
}

bool difference_read(Difference *difference, const char *const paths[2], Error *error) {
    json_t *results[2] = {0};
    *difference = (Difference){0};
    for (size_t side = 0; side < 2 && !failed(error); side++)
        results[side] = read_json_list(paths[side], "kernels", digest,
                                       &(Digester){difference, side}, HOW_TO_GET_A_RESULT, error);
    if (!failed(error))
        make_document(difference, (Sides){results[0], results[1]}, paths);
    json_decref(results[0]);
    json_decref(results[1]);
    return difference->pairs.count ||
           FAIL(error, in_file(paths[0]),
                "it has no timed kernel in common with %s; " HOW_TO_GET_A_RESULT, paths[1]);
}

void difference_free(Difference *difference) {
    json_decref(difference->document);
    name_table_free(&difference->words);
    free(difference->launches[0].items);
    free(difference->launches[1].items);
    free(difference->pairs.items);
}
