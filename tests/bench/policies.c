// What forming the warps again costs, beside replaying them as recorded.
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "tests/bench/bench.h"

enum { RUNS = 10 };

static const char *const policies[] = {
    "recorded",
#define RECONVERGENCE(id, name) name,
#include "sim/config/policies.def"
};

static bool compare_policies(const char *lanesim, const char *trace, const char *json) {
    Cost costs[COUNT_OF(policies)];
    double warp_instructions[COUNT_OF(policies)];
    double thread_instructions[COUNT_OF(policies)];
    for (size_t turn = 0; turn < RUNS * COUNT_OF(policies); turn++) {
        size_t i = turn % COUNT_OF(policies);
        char *setting = format_string("sm.reconvergence=%s", policies[i]);
        costs[i] = turn == i ? unmeasured : costs[i];
        measure(
            &costs[i],
            (const char *const[]){lanesim, "run", trace, "--set", setting, "--json", json, NULL},
            NULL, NULL);
        warp_instructions[i] = total_in_results(json, "warp_instructions");
        thread_instructions[i] = total_in_results(json, "thread_instructions");
        free(setting);
    }
    bool met = true;
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        double time = costs[i].seconds / costs[0].seconds;
        double each = time * warp_instructions[0] / warp_instructions[i];
        char *what = format_string("%-10s %6.0f by warps, %7.0f by threads", policies[i],
                                   warp_instructions[i], thread_instructions[i]);
        print_cost(what, costs[i]);
        if (i)
            met = verdict("  times the CPU time for each warp instruction", each, "at most 3",
                          each <= 3 && thread_instructions[i] == thread_instructions[0]) &&
                  met;
        free(what);
    }
    return met;
}

bool policy_speeds(const char *lanesim, const char *shared) {
    static const char *const captures[] = {"sm80-bfs-v3", "h100-btree-v5"};
    char *folder = new_scratch_folder();
    char *trace = format_string("%s/trace.lst", folder);
    char *json = format_string("%s/result.json", folder);
    bool met = true;
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        char *capture = format_string("%s/traces/nvbit/%s", shared, captures[i]);
        printf("\n%s from a native trace, under each reconvergence policy%s\n", captures[i],
               is_folder(capture) ? "" : ": skipped, since it is absent");
        if (is_folder(capture)) {
            measure(&(Cost){0},
                    (const char *const[]){lanesim, "trace", "convert", capture, trace, NULL}, NULL,
                    NULL);
            met = compare_policies(lanesim, trace, json) && met;
        }
        free(capture);
    }
    free(trace);
    free(json);
    remove_scratch_folder(folder);
    return met;
}
