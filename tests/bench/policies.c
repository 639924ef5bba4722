// What forming the warps again costs, beside replaying them as recorded.
#include "tests/bench/bench.h"

enum { RUNS = 10 };

static const char *const policies[] = {"recorded", "barrier",    "stack",
                                       "min-pc",   "interleave", "none"};

static bool compare_policies(const char *lanesim, const char *trace, const char *json) {
    Cost costs[COUNT_OF(policies)];
    double warp_instructions[COUNT_OF(policies)];
    double thread_instructions[COUNT_OF(policies)];
    for (size_t turn = 0; turn < RUNS * COUNT_OF(policies); turn++) {
        size_t i = turn % COUNT_OF(policies);
        char *setting = format_string("sm.reconvergence=%s", policies[i]);
        costs[i] = turn == i ? unmeasured : costs[i];
        measure(&costs[i],
                WORDS(lanesim, "run", trace, "--threads", "1", "--set", setting, "--json", json),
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

bool policy_speeds(const Bench *bench) {
    static const char *const captures[] = {"sm80-bfs-v3", "h100-btree-v5"};
    bool met = true;
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        char *trace = convert_capture(bench, captures[i]);
        if (!trace)
            continue;
        printf("\n%s from a native trace, under each reconvergence policy\n", captures[i]);
        met = compare_policies(bench->lanesim, trace, bench->json) && met;
        free(trace);
    }
    return met;
}
