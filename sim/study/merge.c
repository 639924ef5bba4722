// The tables of a sweep. They depend only on its results, and not on how or when those were made.
#include "sim/study/pass.h"

#include "sim/base/files.h"
#include "sim/base/version.h"
#include "sim/report/csv.h"
#include "sim/report/difference.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_NOTICES = 200 };

Notes notices_of(const Pass *pass) {
    Notes notices = {0};
    for (size_t i = 0; i < count_runs(pass->study); i++) {
        const Task *task = pass->task_of[i];
        for (size_t j = 0; task && j < task->notices.count && notices.count < MOST_NOTICES; j++)
            notes_add(&notices, "%s: %s",
                      pass->study->workloads.items[i % pass->study->workloads.count].name,
                      task->notices.items[j]);
    }
    return notices;
}

static void put_text(FILE *out, const char *text) {
    fputc(',', out);
    csv_put_text(out, text);
}

// Frees them.
static void put_notices(FILE *out, Notes *notices) {
    Text all = {0};
    ARRAY_FOR_EACH(char *const, notice, notices)
        text_add(&all, "%s%s", all.count ? " | " : "", *notice);
    put_text(out, text_string(&all));
    text_free(&all);
    notes_free(notices);
}

static void put_ratio(FILE *out, double value) {
    fputc(',', out);
    if (isfinite(value))
        fprintf(out, "%.6f", value);
}

static void put_value(FILE *out, const json_t *value) {
    fputc(',', out);
    if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.12g", json_real_value(value));
}

static void put_point_heading(FILE *out, const Study *study) {
    fputs("point,gpu", out);
    ARRAY_FOR_EACH(char *const, key, &study->keys)
        fprintf(out, ",%s", *key);
}

static void put_point(FILE *out, const StudyPoint *point) {
    csv_put_text(out, point->name);
    put_text(out, point->base->name);
    ARRAY_FOR_EACH(char *const, value, &point->values)
        put_text(out, *value);
}

// The plug-ins' come after the others. NULL past the last.
static const char *metric_name(const Study *study, size_t number) {
    const Notes *own = plugin_metrics(study->plugins);
    return number < METRIC_COUNT                       ? metrics[number].name
           : own && number - METRIC_COUNT < own->count ? own->items[number - METRIC_COUNT]
                                                       : NULL;
}

static void put_energy(FILE *out, const json_t *kernel, double nanoseconds) {
    const json_t *joules = json_object_get(kernel, "energy_j");
    json_t *product = joules ? json_real(json_number_value(joules) * nanoseconds / 1e9) : NULL;
    put_value(out, json_object_get(kernel, "clock_mhz"));
    put_value(out, joules);
    put_value(out, json_object_get(kernel, "power_w"));
    put_value(out, product);
    json_decref(product);
}

static void put_rows(FILE *out, const Pass *pass, RunIndex run, const json_t *result) {
    const json_t *kernels = json_object_get(result, "kernels");
    const Study *study = pass->study;
    const StudyPoint *point = &study->points.items[run.point];
    const Task *task = task_for(pass, run);
    const Task *baseline = baseline_task(pass, run);
    for (size_t i = 0; i < task->kernels.count; i++) {
        const json_t *kernel = json_array_get(kernels, i);
        const KernelTime *time = &task->kernels.items[i];
        const KernelTime *before =
            baseline && i < baseline->kernels.count ? &baseline->kernels.items[i] : NULL;
        put_point(out, point);
        put_text(out, study->workloads.items[run.workload].name);
        put_value(out, json_object_get(kernel, "id"));
        put_text(out, string_of(json_object_get(kernel, "name")));
        put_text(out, string_of(json_object_get(kernel, "mangled")));
        put_value(out, json_object_get(kernel, "cycles"));
        put_value(out, json_object_get(kernel, "time_ns"));
        put_ratio(out, before && before->name == time->name
                           ? before->nanoseconds / time->nanoseconds
                           : NAN);
        put_text(out, study->points.items[point->baseline].name);
        put_text(out, string_of(json_object_get(kernel, "limiter")));
        put_value(out, json_object_get(kernel, "warp_instructions"));
        put_value(out, json_object_get(kernel, "thread_instructions"));
        put_value(out, json_object_get(json_object_get(kernel, "analytic"), "time_ns"));
        put_value(out, json_object_get(json_object_get(kernel, "analytic"), "roofline_ns"));
        fprintf(out, ",%s,%s,%016" PRIx64 "," LANESIM_VERSION ",%s,%" PRIu64, mode_name(pass->mode),
                string_of(json_object_get(result, "config_hash")), task->workload->hash, task->name,
                task->seed);
        put_energy(out, kernel, time->nanoseconds);
        for (size_t metric = 0; metric_name(study, metric); metric++)
            put_value(out, json_object_get(json_object_get(kernel, "metrics"),
                                           metric_name(study, metric)));
        Notes notices = {0};
        add_notices(&notices, result);
        add_notices(&notices, kernel);
        put_notices(out, &notices);
        fputc('\n', out);
    }
}

void write_rows(const Pass *pass, const char *name, Error *error) {
    const Study *study = pass->study;
    char *path = format_string("%s/%s", study->folder, name);
    Output output = {0};
    if (output_open(&output, path, error)) {
        put_point_heading(output.stream, study);
        fputs(",trace,id,name,mangled,cycles,time_ns,speedup,baseline,limiter,warp_instructions,"
              "thread_instructions,"
              "analytic_time_ns,roofline_ns,mode,config_hash,trace_hash,version,result_hash,seed,"
              "clock_mhz,energy_j,power_w,energy_delay_js",
              output.stream);
        for (size_t metric = 0; metric_name(study, metric); metric++)
            fprintf(output.stream, ",%s", metric_name(study, metric));
        fputs(",notices\n", output.stream);
        for (size_t i = 0; i < count_runs(study); i++) {
            const Task *task = pass->task_of[i];
            json_t *result = task && task->is_done ? task_result(pass, task) : NULL;
            if (result)
                put_rows(output.stream, pass, run_numbered(study, i), result);
            else if (task && task->is_done)
                error_set(error, in_file(study->folder),
                          "the result %s has gone; run the sweep again", task->name);
            json_decref(result);
        }
        if (!failed(error))
            output_commit(&output, error);
    }
    output_close(&output);
    free(path);
}

static void put_point_notices(FILE *out, const Pass *pass, size_t point) {
    Notes notices = {0};
    for (size_t workload = 0; workload < pass->study->workloads.count; workload++) {
        const Task *task = task_at(pass, point, workload);
        for (size_t i = 0; task && i < task->notices.count; i++)
            notes_add(&notices, "%s: %s", pass->study->workloads.items[workload].name,
                      task->notices.items[i]);
    }
    put_notices(out, &notices);
}

static bool has_failed(const Pass *pass, size_t point) {
    const Study *study = pass->study;
    for (size_t i = 0; i < study->seeds * study->workloads.count; i++) {
        const Task *task = task_for(
            pass, (RunIndex){i / study->workloads.count, point, i % study->workloads.count});
        if (task && !task->is_done)
            return true;
    }
    return study->points.items[point].failure != NULL;
}

void write_point_summary(const Pass *pass, Error *error) {
    const Study *study = pass->study;
    char *path = format_string("%s/points.csv", study->folder);
    Output output = {0};
    if (output_open(&output, path, error)) {
        put_point_heading(output.stream, study);
        fputs(",status,speedup,baseline,speedup_least,speedup_most,energy,energy_delay,notices\n",
              output.stream);
        for (size_t i = 0; i < study->points.count; i++) {
            const StudyPoint *point = &study->points.items[i];
            Spread spread = spread_of_speedups(pass, i, EVERY_WORKLOAD);
            put_point(output.stream, point);
            put_text(output.stream, has_failed(pass, i)   ? "failed"
                                    : task_at(pass, i, 0) ? "done"
                                                          : "screened out");
            put_ratio(output.stream, mean_speedup(pass, i));
            put_text(output.stream, study->points.items[point->baseline].name);
            put_ratio(output.stream, spread.least);
            put_ratio(output.stream, spread.most);
            put_ratio(output.stream, relative_cost(pass, i, EVERY_WORKLOAD, COST_IN_ENERGY));
            put_ratio(output.stream, relative_cost(pass, i, EVERY_WORKLOAD, COST_IN_ENERGY_DELAY));
            put_point_notices(output.stream, pass, i);
            fputc('\n', output.stream);
        }
        output_commit(&output, error);
    }
    output_close(&output);
    free(path);
}
