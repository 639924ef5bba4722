// The HeCBench programs: how long each takes to reach its kernels, and how well those are sampled.
#include "tests/bench/bench.h"
#include "tests/validate/table.h"
#include "tests/validate/words.h"

#include <string.h>

enum { LONGEST_REACH = 20, LONGEST_RUN = 200 }; // seconds
enum { FEWEST_INSTRUCTIONS = 8000000, MOST_INSTRUCTIONS = 150000000 };

// Runs to the end of the kernel's first launch, and returns the CPU seconds; or infinity, unless it
// ends as `error` says. Some of the programs read just past their arrays.
static double run_to_kernel(const Bench *bench, const Row *row, const char *options,
                            const char *error) {
    char *folder = format_string("%s/%s", bench->programs, row->program);
    Words words = {0};
    words_add(&words, "timeout");
    words_add(&words, "%d", LONGEST_RUN);
    words_add(&words, "%s", bench->lanesim);
    words_split(&words, "exec --gpu h100 --threads 1 --cache-control flush --overruns allow "
                        "--invocations 1 --stop-after 1");
    words_split(&words, options);
    words_add(&words, "--kernel=^%s$", row->selector);
    words_add(&words, "--json=%s", bench->json);
    words_split(&words, "-- ./main");
    words_split(&words, row->args);
    ARRAY_PUSH(&words, NULL);
    Finished finished = run_process((const char *const *)words.items, folder);
    bool is_as_wanted = error ? strstr(finished.err, error) != NULL : finished.status == 0;
    free(finished.out);
    free(finished.err);
    words_free(&words);
    free(folder);
    return is_as_wanted ? finished.cpu_seconds : INFINITY;
}

// The kernel is given up while it is still being launched. That limit also stops an earlier launch
// whose warps are very long, and the time then includes executing the kernel.
static double seconds_to_reach(const Bench *bench, const Row *row) {
    double seconds = run_to_kernel(bench, row, "--set launch.latency=1000000 --max-cycles 999999",
                                   "ran past --max-cycles");
    return isfinite(seconds) ? seconds : run_to_kernel(bench, row, "--mode functional", NULL);
}

static void compare_kernel(Comparisons *all, const Bench *bench, const Row *row, double reach) {
    // With --rest skip, the launches before it would not make its input.
    double sampled = run_to_kernel(bench, row, "--sample", NULL);
    double instructions =
        isfinite(sampled) ? total_in_results(bench->json, "warp_instructions") : 0;
    if (instructions < FEWEST_INSTRUCTIONS || instructions > MOST_INSTRUCTIONS)
        return;
    Bench in_full = *bench;
    in_full.json = format_string("%s/full.json", bench->folder);
    double full = run_to_kernel(&in_full, row, "", NULL);
    if (isfinite(full))
        add_comparison(all, bench, row->name, total_in_results(in_full.json, "cycles"),
                       (full - reach) / fmax(sampled - reach, 0.01));
    free(in_full.json);
}

bool outside_programs(const Bench *bench) {
    if (!bench->programs) {
        puts("\nSkipped outside programs: PROGRAMS=DIR says where HeCBench's are built");
        return true;
    }
    Error error = {0};
    Table table = {0};
    char *path = format_string("%s/hardware/hecbench.csv", bench->shared);
    if (!table_read(&table, path, "h100/", &error))
        give_up(path, text_string(&error.message));
    Notes programs = {0};
    Notes slow = {0};
    Comparisons all = {0};
    print_comparison_heading();
    ARRAY_FOR_EACH(const Row, row, &table) {
        char *folder = format_string("%s/%s", bench->programs, row->program);
        if (is_folder(folder)) {
            double reach = seconds_to_reach(bench, row);
            notes_add(&programs, "%s", row->program);
            if (reach > LONGEST_REACH)
                notes_add(&slow, "%s", row->program);
            else
                compare_kernel(&all, bench, row, reach);
        }
        free(folder);
    }
    if (!all.count)
        give_up(bench->programs, "has none of the programs");
    bool met = judge_comparisons(&all);
    ARRAY_FOR_EACH(char *, program, &slow)
        printf("  %s does not reach its kernels in %d s\n", *program, LONGEST_REACH);
    size_t reaching = programs.count - slow.count;
    met = verdict("  programs that do", (double)reaching, "85", reaching >= 85) && met;
    notes_free(&slow);
    notes_free(&programs);
    table_free(&table);
    free(path);
    return met;
}
