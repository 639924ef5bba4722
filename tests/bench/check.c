// What --check costs, against the interpreter in functional mode.
#include "tests/bench/bench.h"

enum { RUNS = 3 };

static void run_once(Cost *cost, const Bench *bench, const Contender *contender,
                     const char *workload, const char *option, const char *suppressions) {
    measure(cost,
            WORDS(bench->lanesim, "exec", "--gpu", contender->gpu, "--mode", "functional",
                  "--threads", "1", option, suppressions, "--", contender->program, workload),
            NULL, NULL);
}

// A program touches what it takes beyond one that does nothing. The search races by design.
static bool compare(const Bench *bench, const Contender *contender, const char *suppressions) {
    Cost idle = unmeasured;
    // The first run of a program also disassembles it.
    run_once(&(Cost){0}, bench, contender, "nothing", "--jit", "never");
    run_once(&idle, bench, contender, "nothing", "--jit", "never");
    double most_time = 0;
    double most_memory = 0;
    for (size_t i = 0; i < WORKLOADS; i++) {
        Cost plain = unmeasured;
        Cost checked = unmeasured;
        for (int run = 0; run < RUNS; run++) {
            run_once(&plain, bench, contender, workloads[i], "--jit", "never");
            run_once(&checked, bench, contender, workloads[i], "--check", suppressions);
        }
        double time = checked.seconds / plain.seconds;
        double memory = (checked.mebibytes - idle.mebibytes) / (plain.mebibytes - idle.mebibytes);
        printf("  %-6s %-10s %4.1f times the time, %3.1f times the memory\n", contender->gpu,
               workloads[i], time, memory);
        most_time = fmax(most_time, time);
        most_memory = fmax(most_memory, memory);
    }
    bool met = verdict("  the most time", most_time, "at most 20", most_time <= 20);
    return verdict("  the most memory", most_memory, "at most 8", most_memory <= 8) && met;
}

bool checking_costs(const Bench *bench) {
    Contender contenders[VENDORS];
    if (!compile_workloads(bench, contenders))
        return true;
    FILE *rules = create_in(bench->folder, "rules");
    fputs("race expand\n", rules);
    fclose(rules);
    char *suppressions = format_string("--suppressions=%s/rules", bench->folder);
    puts("\n--check against the interpreter, in functional mode on one thread");
    bool met = true;
    for (size_t i = 0; i < VENDORS; i++) {
        met = compare(bench, &contenders[i], suppressions) && met;
        free(contenders[i].program);
    }
    free(suppressions);
    return met;
}
