// What `--sample --rest skip` saves, and what it costs in accuracy.
#include "tests/bench/bench.h"

#include <string.h>

enum { MOST_KERNELS = 64, FEWEST_KERNELS = 30, FEWEST_INSTRUCTIONS = 20000000 };

typedef struct {
    double error, gain; // the former in percent
} Comparison;

static double sample_field(const char *path, const char *field) {
    json_t *results = json_load_file(path, 0, NULL);
    json_t *kernel = json_array_get(json_object_get(results, "kernels"), 0);
    double value = json_number_value(json_object_get(json_object_get(kernel, "sample"), field));
    json_decref(results);
    return value;
}

static Comparison compare_kernel(const Bench *bench, const char *program, const char *name) {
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
    Comparison comparison = {100 * (total_in_results(bench->json, "cycles") / cycles - 1),
                             full.seconds / sampled.seconds};
    printf("  %-20s %10.0f %9.1f%% %+9.1f%% %9.1f%% %10.1f\n", name, instructions / 1e6,
           100 * sample_field(bench->json, "simulated_share"), comparison.error,
           100 * sample_field(bench->json, "error_estimate"), comparison.gain);
    fflush(stdout);
    return comparison;
}

static int by_gain(const void *a, const void *b) {
    double first = ((const Comparison *)a)->gain;
    double second = ((const Comparison *)b)->gain;
    return (first > second) - (first < second);
}

static bool compare_kernels(const Bench *bench, const char *program) {
    Finished list = run_process(WORDS(bench->lanesim, "exec", "--", program), NULL);
    Comparison all[MOST_KERNELS];
    size_t count = 0;
    double sum = 0;
    double worst = 0;
    printf("\n  %-20s %10s %10s %10s %10s %10s\n", "Sampled on h100", "millions", "timed", "error",
           "estimate", "gain");
    for (char *name = strtok(list.out, "\n"); name && count < MOST_KERNELS;
         name = strtok(NULL, "\n")) {
        all[count] = compare_kernel(bench, program, name);
        sum += fabs(all[count].error);
        worst = fmax(worst, fabs(all[count++].error));
    }
    free(list.out);
    free(list.err);
    if (count < FEWEST_KERNELS)
        give_up(program, "lists too few kernels");
    qsort(all, count, sizeof *all, by_gain);
    double mean = sum / (double)count;
    double median = (all[(count - 1) / 2].gain + all[count / 2].gain) / 2;
    bool met = verdict("  mean error, %", mean, "at most 3", mean <= 3);
    met = verdict("  worst error, %", worst, "at most 10", worst <= 10) && met;
    return verdict("  median gain", median, "10", median >= 10) && met;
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
