// How a sweep's points compare with their baselines, and with one another.
#include "sim/study/pass.h"

#include <math.h>

const Task *baseline_task(const Pass *pass, RunIndex run) {
    run.point = pass->study->points.items[run.point].baseline;
    const Task *task = task_for(pass, run);
    return task && task->is_done ? task : NULL;
}

static double cost_of(const Task *task, Measure measure) {
    return (measure == COST_IN_ENERGY ? 1 : task->nanoseconds) *
           (measure == COST_IN_TIME ? 1 : task->joules);
}

static double gain_with_seed(const Pass *pass, RunIndex run, Measure measure) {
    if (run.workload != EVERY_WORKLOAD) {
        const Task *task = task_for(pass, run);
        const Task *baseline = baseline_task(pass, run);
        return task && task->is_done && baseline
                   ? cost_of(baseline, measure) / cost_of(task, measure)
                   : NAN;
    }
    double sum = 0;
    for (run.workload = 0; run.workload < pass->study->workloads.count; run.workload++)
        sum += log(gain_with_seed(pass, run, measure));
    return exp(sum / (double)pass->study->workloads.count);
}

static double mean_gain(const Pass *pass, size_t point, size_t workload, Measure measure) {
    double sum = 0;
    for (size_t seed = 0; seed < pass->study->seeds; seed++)
        sum += log(gain_with_seed(pass, (RunIndex){seed, point, workload}, measure));
    return exp(sum / (double)pass->study->seeds);
}

double speedup_on(const Pass *pass, size_t point, size_t workload) {
    return mean_gain(pass, point, workload, COST_IN_TIME);
}

double relative_cost(const Pass *pass, size_t point, size_t workload, Measure measure) {
    return 1 / mean_gain(pass, point, workload, measure);
}

double mean_speedup(const Pass *pass, size_t point) {
    return speedup_on(pass, point, EVERY_WORKLOAD);
}

Spread spread_of_speedups(const Pass *pass, size_t point, size_t workload) {
    Spread spread = {NAN, NAN};
    for (size_t seed = 0; seed < pass->study->seeds; seed++) {
        double speedup = gain_with_seed(pass, (RunIndex){seed, point, workload}, COST_IN_TIME);
        if (isnan(speedup))
            return (Spread){NAN, NAN};
        spread = (Spread){fmin(spread.least, speedup), fmax(spread.most, speedup)};
    }
    return spread;
}

typedef struct {
    double key;
    size_t point;
} Ranked;

static int by_key(const void *a, const void *b) {
    const Ranked *first = a;
    const Ranked *second = b;
    return first->key != second->key
               ? (first->key < second->key ? -1 : 1)
               : (first->point > second->point) - (first->point < second->point);
}

size_t *fastest_first(const Pass *pass, size_t *count) {
    const Study *study = pass->study;
    Ranked *ranked = NEW_ARRAY(Ranked, study->points.count);
    *count = 0;
    for (size_t point = 0; point < study->points.count; point++) {
        double sum = 0;
        for (size_t i = 0; i < study->seeds * study->workloads.count; i++) {
            const Task *task = task_for(
                pass, (RunIndex){i / study->workloads.count, point, i % study->workloads.count});
            sum += task && task->is_done ? log(task->nanoseconds) : NAN;
        }
        if (!isnan(sum))
            ranked[(*count)++] = (Ranked){sum, point};
    }
    qsort(ranked, *count, sizeof *ranked, by_key);
    size_t *points = NEW_ARRAY(size_t, *count + 1);
    for (size_t i = 0; i < *count; i++)
        points[i] = ranked[i].point;
    free(ranked);
    return points;
}
