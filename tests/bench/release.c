// This build against the release, which takes turns with it.
#include "tests/bench/bench.h"

enum { OURS, RELEASE };

static double seconds_for(const Bench *bench, unsigned side, const char *cache, Contender contender,
                          const char *mode, const char *workload) {
    Cost cost = unmeasured;
    char *setting = format_string("XDG_CACHE_HOME=%s/%s", bench->folder, cache);
    measure(&cost,
            WORDS("env", setting, side == OURS ? bench->lanesim : bench->release, "exec", "--gpu",
                  contender.gpu, "--mode", mode, "--threads", "1", "--", contender.program,
                  workload),
            NULL, NULL);
    free(setting);
    return cost.seconds;
}

static bool compare_rates(const Bench *bench, Contender contender, const char *mode, int runs,
                          double wanted) {
    double mean = 1;
    printf("  %-10s %-6s", mode, contender.gpu);
    for (size_t i = 0; i < WORKLOADS; i++) {
        double best[] = {INFINITY, INFINITY};
        for (int turn = 0; turn < 2 * runs; turn++)
            best[turn % 2] = fmin(best[turn % 2], seconds_for(bench, turn % 2, "warm", contender,
                                                              mode, workloads[i]));
        printf("  %s %.2f", workloads[i], best[RELEASE] / best[OURS]);
        mean *= pow(best[RELEASE] / best[OURS], 1.0 / WORKLOADS);
    }
    puts("");
    char *target = format_string("%g", wanted);
    bool met = verdict("  their geometric mean", mean, target, mean >= wanted);
    free(target);
    return met;
}

// Every run has an empty cache of its own.
static bool compare_first_runs(const Bench *bench, Contender contender) {
    enum { RUNS = 3 };
    double worst = -INFINITY;
    for (size_t i = 0; i < WORKLOADS; i++) {
        double best[] = {INFINITY, INFINITY};
        for (int turn = 0; turn < 2 * RUNS; turn++) {
            char *cache = format_string("%s-%s-%d", contender.gpu, workloads[i], turn);
            best[turn % 2] = fmin(best[turn % 2], seconds_for(bench, turn % 2, cache, contender,
                                                              "functional", workloads[i]));
            free(cache);
        }
        worst = fmax(worst, best[OURS] - best[RELEASE]);
    }
    return verdict("  the most seconds that a cold cache loses to it", worst, "at most 0.3",
                   worst <= 0.3);
}

bool against_release(const Bench *bench) {
    Contender contenders[VENDORS];
    if (!bench->release)
        puts("\nSkipped the release, which the history of this checkout does not have");
    if (!bench->release || !compile_workloads(bench, contenders))
        return true;
    puts("\nHow many times as fast as the release this build is, on one thread");
    bool met = true;
    for (size_t i = 0; i < VENDORS; i++) {
        met = compare_rates(bench, contenders[i], "functional", 8, 4) && met;
        met = compare_first_runs(bench, contenders[i]) && met;
        met = compare_rates(bench, contenders[i], "cycle", 2, 2) && met;
        free(contenders[i].program);
    }
    return met;
}
