// How much sooner the analytical model answers.
#include "tests/bench/bench.h"

enum { FEWEST_INSTRUCTIONS = 10000000, QUICK_RUNS = 5 };

static double gain_on(const Bench *bench, const char *program, const char *name) {
    char *trace = format_string("%s/%s.lst", bench->folder, name);
    Cost saving = unmeasured;
    Cost simulated = unmeasured;
    Cost estimated = unmeasured;
    measure(&saving,
            WORDS(bench->lanesim, "exec", "--mode=functional", "--save-trace", trace, "--", program,
                  name),
            NULL, NULL);
    measure(&simulated, WORDS(bench->lanesim, "run", trace, "--threads=1", "--json", bench->json),
            NULL, NULL);
    double cycles = total_in_results(bench->json, "cycles");
    double instructions = total_in_results(bench->json, "warp_instructions");
    if (instructions <= FEWEST_INSTRUCTIONS)
        give_up(name, "is too short");
    for (unsigned i = 0; i < QUICK_RUNS; i++)
        measure(&estimated,
                WORDS(bench->lanesim, "run", trace, "--mode=analytic", "--json", bench->json), NULL,
                NULL);
    double gain = simulated.seconds / estimated.seconds;
    printf("  %-20s %10.0f %8.2f s %7.0f ms %10.0f %+9.1f%%\n", name, instructions / 1e6,
           simulated.seconds, 1000 * estimated.seconds, gain,
           100 * (total_in_results(bench->json, "cycles") / cycles - 1));
    fflush(stdout);
    free(trace);
    return gain;
}

static bool compare_modes(const Bench *bench, const char *program) {
    // From 131,072 short blocks down to 256 long ones.
    static const char *const kernels[] = {"five_points", "sparse_rows", "mandelbrot",
                                          "softmax",     "tiled_gemm",  "blocked_gemm"};
    double least = INFINITY;
    printf("\n  %-20s %10s %10s %10s %10s %10s\n", "Traces on h100", "millions", "cycle",
           "analytic", "gain", "difference");
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        least = fmin(least, gain_on(bench, program, kernels[i]));
    return verdict("  least gain", least, "30", least >= 30);
}

static void time_answer(const char *const *words) {
    Cost cost = unmeasured;
    for (unsigned i = 0; i < QUICK_RUNS; i++)
        measure(&cost, words, NULL, NULL);
    printf("  %-20s %7.1f ms\n", words[2], 1000 * cost.wall_seconds);
}

bool analytical_gains(const Bench *bench) {
    const char *lanesim = bench->lanesim;
    puts("\nlanesim model, by the clock; the target is 10 ms");
    time_answer(WORDS(lanesim, "model", "gemm", "--gpu=b300", "--dtype=bf16x9", "--m=192", "--n=4k",
                      "--k=1k"));
    time_answer(WORDS(lanesim, "model", "attention", "--gpu=b200", "--heads=32", "--head-dim=128",
                      "--context=16k"));
    time_answer(WORDS(lanesim, "model", "decode", "--params=70B", "--draft=5", "--accept=0.9"));
    time_answer(WORDS(lanesim, "model", "roofline", "--flops=1T", "--bytes=1GB"));
    time_answer(WORDS(lanesim, "model", "occupancy", "--block-size=256", "--registers=64"));
    char *program = compile_cuda(bench, "-arch=sm_90", "tests/bench/large.cu");
    bool met = !program || compare_modes(bench, program);
    free(program);
    return met;
}
