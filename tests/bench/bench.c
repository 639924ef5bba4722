// make bench: run-bench LANESIM SHARED PART ACCELSIM RELEASE PROGRAMS. The last four may be empty.
// docs/performance.md gives the method.
#include "tests/bench/bench.h"

#include <string.h>

static const struct {
    const char *name;
    bool (*run)(const Bench *bench);
} parts[] = {
    {"accelsim", against_accelsim}, {"growth", growth},
    {"sizes", trace_sizes},         {"policies", policy_speeds},
    {"execution", execution_rates}, {"threads", thread_gains},
    {"sampling", sampling_gains},   {"gemms", large_gemms},
    {"billion", long_replay},       {"analytic", analytical_gains},
    {"sweep", sweep_speed},         {"launches", launch_rate},
    {"release", against_release},   {"outside", outside_programs},
    {"model", language_model},      {"check", checking_costs},
};

static const char *unless_empty(const char *word) {
    return *word ? word : NULL;
}

int main(int argc, char **argv) {
    char *lanesim = argc == 7 ? realpath(argv[1], NULL) : NULL;
    if (!lanesim)
        give_up("usage", "run-bench LANESIM SHARED PART ACCELSIM RELEASE PROGRAMS");
    bool met = true;
    bool ran = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*argv[3] && strcmp(argv[3], parts[i].name) != 0)
            continue;
        Bench bench = {lanesim,
                       argv[2],
                       unless_empty(argv[4]),
                       unless_empty(argv[5]),
                       unless_empty(argv[6]),
                       new_scratch_folder(),
                       NULL};
        bench.json = format_string("%s/result.json", bench.folder);
        met = parts[i].run(&bench) && met;
        ran = true;
        free(bench.json);
        remove_scratch_folder(bench.folder);
    }
    if (!ran)
        give_up(argv[3], "no part has this name; docs/performance.md lists them");
    free(lanesim);
    return !met;
}
