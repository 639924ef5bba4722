#include "sim/report/nsight/errors.h"

#include "sim/base/bits.h"
#include "sim/base/json_file.h"
#include "sim/report/difference.h"
#include "sim/report/kernel_text.h"
#include "sim/report/nsight/pairing.h"

#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 80, METRIC_WIDTH = 76 };

#define CLOCK_TOLERANCE 0.03

static json_t *compare_launch(const json_t *kernel, const ProfiledLaunch *launch) {
    json_t *pairs = json_object();
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const json_t *predicted =
            json_object_get(json_object_get(kernel, "metrics"), metrics[i].name);
        if (json_is_number(predicted) && isfinite(launch->values[i]))
            json_object_set_new(pairs, metrics[i].name,
                                json_pack("{s:f, s:f}", "predicted", json_number_value(predicted),
                                          "recorded", launch->values[i]));
    }
    return json_pack(
        "{s:I, s:O, s:I, s:o}", "id", json_integer_value(json_object_get(kernel, "id")), "mangled",
        json_object_get(kernel, "mangled"), "profile_id", (json_int_t)launch->id, "metrics", pairs);
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void note_conditions(const json_t *result, double measured_mhz, Notes *notes) {
    double mhz = number_at(result, "clock_mhz");
    const char *mode = json_string_value(json_object_get(result, "mode"));
    const char *caches = json_string_value(json_object_get(result, "cache_control"));
    if (mode && strcmp(mode, "functional") == 0)
        return;
    if (fabs(mhz / measured_mhz - 1) > CLOCK_TOLERANCE)
        notes_add(notes, "the GPU ran at %.0f MHz and the simulation at %.0f; try --clock %.0f",
                  measured_mhz, mhz, measured_mhz);
    if (caches && strcmp(caches, "flush") != 0)
        notes_add(notes, "Nsight Compute flushes the caches unless it is told not to, and this "
                         "result did not; try --cache-control flush");
    if (number_at(result, "overlap_ns") > 0)
        notes_add(notes, "Nsight Compute runs one kernel at a time, and these overlapped; try "
                         "--concurrent-kernels off");
}

typedef struct {
    Pairing pairing;
    json_t *compared;
    size_t launches;
    double clock_sum, clocks;
} Matcher;

static void match_kernel(void *context, json_t *kernel) {
    Matcher *matcher = context;
    const ProfiledLaunch *launch = pair_launch(&matcher->pairing, kernel);
    matcher->launches++;
    if (!launch)
        return;
    json_array_append_new(matcher->compared, compare_launch(kernel, launch));
    if (launch->values[CLOCK_VALUE] > 0) {
        matcher->clock_sum += launch->values[CLOCK_VALUE];
        matcher->clocks++;
    }
}

bool compare_with_profile(const char *path, const Profile *profile, json_t *compared, Notes *notes,
                          Error *error) {
    Matcher matcher = {.pairing = pairing_begin(profile), .compared = compared};
    json_t *result =
        read_json_list(path, "kernels", match_kernel, &matcher, HOW_TO_GET_A_RESULT, error);
    size_t count = json_array_size(compared);
    if (count < matcher.launches || count < profile->count)
        notes_add(notes,
                  "%zu of the result's %zu launches and %zu of the profile's %zu have no "
                  "match in name and shape, and are left out",
                  matcher.launches - count, matcher.launches, profile->count - count,
                  profile->count);
    note_conditions(result, matcher.clocks > 0 ? matcher.clock_sum / matcher.clocks / 1e6 : NAN,
                    notes);
    pairing_free(&matcher.pairing);
    json_decref(result);
    return !failed(error);
}

static bool is_percentage(const MetricInfo *metric) {
    return strcmp(metric->unit, "%") == 0;
}

// In percent, or in points for a percentage. Not finite if only the recorded value is 0.
static double error_of(const MetricInfo *metric, const json_t *pair) {
    double difference = number_at(pair, "predicted") - number_at(pair, "recorded");
    return is_percentage(metric) || difference == 0
               ? difference
               : 100 * difference / number_at(pair, "recorded");
}

static Label label_error(const MetricInfo *metric, double error, bool with_sign) {
    Label label = {"-"};
    if (isfinite(error))
        snprintf(label.text, sizeof label.text, with_sign ? "%+.1f%s" : "%.1f%s", error,
                 is_percentage(metric) ? " pt" : "%");
    return label;
}

static Label label_value(double value) {
    if (value >= 1000 && value < 1e18)
        return label_count((uint64_t)(value + 0.5));
    Label label;
    snprintf(label.text, sizeof label.text, "%.4g", value);
    return label;
}

static const json_t *pair_in(const json_t *kernel, const MetricInfo *metric) {
    return json_object_get(json_object_get(kernel, "metrics"), metric->name);
}

static void print_kernel(FILE *out, const json_t *kernel) {
    char *name =
        short_kernel_name(json_string_value(json_object_get(kernel, "mangled")), NAME_WIDTH);
    make_printable(name, false);
    fprintf(out, "Kernel %.0f: %s, ID %.0f in the profile\n  %-*s %17s %17s %9s\n",
            number_at(kernel, "id"), name, number_at(kernel, "profile_id"), METRIC_WIDTH, "",
            "predicted", "recorded", "error");
    free(name);
    for (const MetricInfo *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        const json_t *pair = pair_in(kernel, metric);
        if (pair)
            fprintf(out, "  %-*s %17s %17s %9s\n", METRIC_WIDTH, metric->name,
                    label_value(number_at(pair, "predicted")).text,
                    label_value(number_at(pair, "recorded")).text,
                    label_error(metric, error_of(metric, pair), true).text);
    }
}

static void print_means(FILE *out, const json_t *compared) {
    fprintf(out, "\n%-*s %17s %17s %9s\n", METRIC_WIDTH + 2, "Absolute errors", "kernels", "mean",
            "worst");
    for (const MetricInfo *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        size_t count = 0;
        double sum = 0;
        double worst = 0;
        for (size_t i = 0; i < json_array_size(compared); i++) {
            const json_t *pair = pair_in(json_array_get(compared, i), metric);
            double error = pair ? fabs(error_of(metric, pair)) : NAN;
            if (!isfinite(error))
                continue;
            count++;
            sum += error;
            worst = fmax(worst, error);
        }
        if (count)
            fprintf(out, "  %-*s %17zu %17s %9s\n", METRIC_WIDTH, metric->name, count,
                    label_error(metric, sum / (double)count, false).text,
                    label_error(metric, worst, false).text);
    }
}

void print_metric_errors(FILE *out, const json_t *compared) {
    for (size_t i = 0; i < json_array_size(compared); i++) {
        fputs(i ? "\n" : "", out);
        print_kernel(out, json_array_get(compared, i));
    }
    if (json_array_size(compared) > 1)
        print_means(out, compared);
}
