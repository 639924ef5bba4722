// What `--sample --rest skip` saves, and what it costs in accuracy.
#include "tests/bench/bench.h"

#include <string.h>

enum { FEWEST_KERNELS = 30, FEWEST_INSTRUCTIONS = 20000000 };

static double sample_field(const char *path, const char *field) {
    json_t *results = json_load_file(path, 0, NULL);
    json_t *kernel = json_array_get(json_object_get(results, "kernels"), 0);
    double value = json_number_value(json_object_get(json_object_get(kernel, "sample"), field));
    json_decref(results);
    return value;
}

void print_comparison_heading(void) {
    printf("\n  %-32s %10s %10s %10s %10s %10s\n", "Sampled on h100", "millions", "timed", "error",
           "interval", "gain");
}

void add_comparison(Comparisons *all, const Bench *bench, const char *name, double full_cycles,
                    double gain) {
    Comparison comparison = {100 * (total_in_results(bench->json, "cycles") / full_cycles - 1),
                             100 * sample_field(bench->json, "error_estimate"),
                             100 * sample_field(bench->json, "simulated_share"), gain};
    printf("  %-32.32s %10.0f %9.1f%% %+9.1f%% %9.1f%% %10.1f\n", name,
           total_in_results(bench->json, "warp_instructions") / 1e6, comparison.share,
           comparison.error, comparison.estimate, gain);
    fflush(stdout);
    ARRAY_PUSH(all, comparison);
}

static void compare_kernel(Comparisons *all, const Bench *bench, const char *program,
                           const char *name) {
    Cost full = unmeasured;
    Cost sampled = unmeasured;
    measure(
        &full,
        WORDS(bench->lanesim, "exec", "--threads", "1", "--json", bench->json, "--", program, name),
        NULL, NULL);
    double cycles = total_in_results(bench->json, "cycles");
    double instructions = total_in_results(bench->json, "warp_instructions");
    if (instructions <= FEWEST_INSTRUCTIONS)
        give_up(name, "is too short");
    measure(&sampled,
            WORDS(bench->lanesim, "exec", "--threads", "1", "--sample", "--rest", "skip", "--json",
                  bench->json, "--", program, name),
            NULL, NULL);
    add_comparison(all, bench, name, cycles, full.seconds / sampled.seconds);
}

static int by_gain(const void *a, const void *b) {
    double first = ((const Comparison *)a)->gain;
    double second = ((const Comparison *)b)->gain;
    return (first > second) - (first < second);
}

bool judge_comparisons(Comparisons *all) {
    size_t count = all->count;
    double mean = 0;
    double worst = 0;
    double within = 0;
    ARRAY_FOR_EACH(const Comparison, comparison, all) {
        mean += fabs(comparison->error) / (double)count;
        worst = fmax(worst, fabs(comparison->error));
        within += fabs(comparison->error) <= comparison->estimate ? 100.0 / (double)count : 0;
    }
    qsort(all->items, count, sizeof *all->items, by_gain);
    double median = (all->items[(count - 1) / 2].gain + all->items[count / 2].gain) / 2;
    free(all->items);
    bool met = verdict("  mean error, %", mean, "at most 2", mean <= 2);
    met = verdict("  worst error, %", worst, "at most 10", worst <= 10) && met;
    met = verdict("  within their intervals, %", within, "90", within >= 90) && met;
    return verdict("  median gain", median, "10", median >= 10) && met;
}

static bool compare_kernels(const Bench *bench, const char *program) {
    Finished list = run_process(WORDS(bench->lanesim, "exec", "--", program), NULL);
    Comparisons all = {0};
    print_comparison_heading();
    for (char *name = strtok(list.out, "\n"); name; name = strtok(NULL, "\n"))
        compare_kernel(&all, bench, program, name);
    free(list.out);
    free(list.err);
    if (all.count < FEWEST_KERNELS)
        give_up(program, "lists too few kernels");
    return judge_comparisons(&all);
}

static void print_large_gemm(const Bench *bench, const char *gpu, const char *target,
                             const char *source) {
    char *program = compile_cuda(bench, target, source);
    if (!program)
        return;
    Cost cost = unmeasured;
    // It is stopped before it checks a product that was not worked out.
    measure(&cost,
            WORDS(bench->lanesim, "exec", "--gpu", gpu, "--sample", "--rest", "skip",
                  "--stop-after", "1", "--json", bench->json, "--", program, "8192", "8192"),
            NULL, NULL);
    printf("  %s: %.1f s on the clock, %.1f s of CPU; %.1f%% timed, for %.0f us\n", gpu,
           cost.wall_seconds, cost.seconds, 100 * sample_field(bench->json, "simulated_share"),
           total_in_results(bench->json, "time_ns") / 1e3);
    free(program);
}

bool large_gemms(const Bench *bench) {
    puts("\nA BF16 GEMM of 8192 cubed, sampled; the target is 10 s");
    print_large_gemm(bench, "h100", "-gencode=arch=compute_90a,code=sm_90a",
                     "traces/gemm_wgmma.cu");
    print_large_gemm(bench, "b200", "-gencode=arch=compute_100a,code=sm_100a",
                     "traces/gemm_tcgen05.cu");
    return true;
}

bool sampling_gains(const Bench *bench) {
    char *program = compile_cuda(bench, "-arch=sm_90", "tests/bench/large.cu");
    bool met = !program || compare_kernels(bench, program);
    free(program);
    return met;
}
