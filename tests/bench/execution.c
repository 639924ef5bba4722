// How fast `lanesim exec` runs the workloads in kernels.cu, and the sample GEMMs.
#include "isa/amdgpu/toolkit.h"
#include "isa/arch.h"
#include "sim/base/thread_pool.h"
#include "tests/bench/bench.h"

static const char source[] = "tests/bench/kernels.cu";
const char *const workloads[WORKLOADS] = {"gemm", "stencil", "reduction", "bfs"};

bool compile_workloads(const Bench *bench, Contender *contenders) {
    Error error = {0};
    contenders[0] = (Contender){"h100", compile_cuda(bench, "-arch=sm_90", source)};
    contenders[1] = (Contender){"mi300a", format_string("%s/hip", bench->folder)};
    if (!compile_hip(ARCH_GFX942, WORDS(source, "-o", contenders[1].program), &error))
        printf("\nSkipped %s: %s\n", source, text_string(&error.message));
    bool has_both = contenders[0].program && !failed(&error);
    for (size_t i = 0; !has_both && i < VENDORS; i++)
        free(contenders[i].program);
    error_free(&error);
    return has_both;
}

// The GPUs take turns, so that a busy spell of the host's slows both.
static bool compare_in_mode(const char *lanesim, Contender *contenders, const char *mode,
                            int runs) {
    double rates[2][WORKLOADS] = {0};
    char *json = format_string("%s.json", contenders->program);
    for (size_t turn = 0; turn < (size_t)runs * 2 * WORKLOADS; turn++) {
        const Contender *contender = &contenders[turn % 2];
        size_t i = turn / 2 % WORKLOADS;
        Cost cost = unmeasured;
        measure(&cost,
                WORDS(lanesim, "exec", "--gpu", contender->gpu, "--mode", mode, "--threads", "1",
                      "--json", json, "--", contender->program, workloads[i]),
                NULL, NULL);
        rates[turn % 2][i] = fmax(rates[turn % 2][i],
                                  total_in_results(json, "warp_instructions") / cost.seconds / 1e6);
    }
    double means[2] = {1, 1};
    for (size_t gpu = 0; gpu < 2; gpu++) {
        printf("  %-10s %-6s", mode, contenders[gpu].gpu);
        for (size_t i = 0; i < WORKLOADS; i++) {
            means[gpu] *= pow(rates[gpu][i], 1.0 / WORKLOADS);
            printf("  %s %5.1f", workloads[i], rates[gpu][i]);
        }
        printf("  geometric mean %5.1f\n", means[gpu]);
    }
    free(json);
    return verdict("  AMDGPU's rate over SASS's", means[1] / means[0], "at least 0.5",
                   means[1] >= means[0] / 2);
}

static void print_gemms(const Bench *bench) {
    static const struct {
        const char *source, *target, *gpu;
    } gemms[] = {{"traces/gemm_mma.cu", "-arch=sm_80", "a100"},
                 {"traces/gemm_wgmma.cu", "-gencode=arch=compute_90a,code=sm_90a", "h100"},
                 {"traces/gemm_tcgen05.cu", "-gencode=arch=compute_100a,code=sm_100a", "b200"}};
    puts("\nA BF16 GEMM of 2048 cubed in cycle mode");
    for (size_t i = 0; i < COUNT_OF(gemms); i++) {
        Cost costs[] = {unmeasured, unmeasured};
        char *program = compile_cuda(bench, gemms[i].target, gemms[i].source);
        for (int fast = 0; fast < 2; fast++)
            measure(&costs[fast],
                    WORDS(bench->lanesim, "exec", "--gpu", gemms[i].gpu, "--threads", "1",
                          "--arithmetic", fast ? "fast" : "exact", "--", program, "2048", "2048"),
                    NULL, "correct");
        print_cost(gemms[i].source, costs[0]);
        printf("    %.2f times as long as with --arithmetic fast\n",
               costs[0].seconds / costs[1].seconds);
        free(program);
    }
}

// The rates depend on the host, so only their ratio between the vendors is judged.
bool execution_rates(const Bench *bench) {
    Contender contenders[VENDORS];
    if (!compile_workloads(bench, contenders))
        return true;
    puts("\nPrograms on one thread, in millions of warp or wave instructions a second");
    bool met = compare_in_mode(bench->lanesim, contenders, "functional", 5);
    met = compare_in_mode(bench->lanesim, contenders, "cycle", 1) && met;
    print_gemms(bench);
    free(contenders[0].program);
    free(contenders[1].program);
    return met;
}

// Of the time on the clock. `words` has NULL where the number of threads goes.
static double gain_of_two_threads(const char **words, int runs) {
    const char **threads = words;
    while (*threads)
        threads++;
    Cost costs[] = {unmeasured, unmeasured};
    for (int turn = 0; turn < 2 * runs; turn++) {
        *threads = turn % 2 ? "2" : "1";
        measure(&costs[turn % 2], words, NULL, NULL);
    }
    return costs[0].wall_seconds / costs[1].wall_seconds;
}

static bool gains_on_small_traces(const Bench *bench) {
    static const char *const captures[] = {"h100-ffma-1x32-i40-v5", "sm80-vectoradd-v5",
                                           "sm80-bfs-v3", "h100-btree-v5"};
    bool met = true;
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        char *trace = convert_capture(bench, captures[i]);
        if (!trace)
            continue;
        double gain = gain_of_two_threads(
            (const char *[]){bench->lanesim, "run", trace, "--threads", NULL, NULL}, 30);
        met = verdict(captures[i], gain, "1, less 5% for noise", gain >= 0.95) && met;
        free(trace);
    }
    return met;
}

// A shared host's second core is often worth much less than its first.
static double gain_of_two_processes(const Bench *bench, const char *program, const char *mode,
                                    const char *workload, int runs) {
    static const char *const scripts[] = {"\"$@\"", "\"$@\" & \"$@\" && wait $!"};
    Cost costs[] = {unmeasured, unmeasured};
    for (int turn = 0; turn < 2 * runs; turn++)
        measure(&costs[turn % 2],
                WORDS("sh", "-c", scripts[turn % 2], "sh", bench->lanesim, "exec", "--threads", "1",
                      "--mode", mode, "--", program, workload),
                NULL, NULL);
    return 2 * costs[0].wall_seconds / costs[1].wall_seconds;
}

bool thread_gains(const Bench *bench) {
    if (available_cores() < 2) {
        puts("\nSkipped two threads: there is one core");
        return true;
    }
    puts("\nHow many times as fast two threads are as one");
    bool met = gains_on_small_traces(bench);
    char *program = compile_cuda(bench, "-arch=sm_90", source);
    for (int timed = 0; program && timed < 2; timed++) {
        const char *mode = timed ? "cycle" : "functional";
        int runs = timed ? 2 : 7;
        double of_threads = 1;
        double of_processes = 1;
        printf("  %-10s", mode);
        for (size_t i = 0; i < WORKLOADS; i++) {
            double gain = gain_of_two_threads((const char *[]){bench->lanesim, "exec", "--mode",
                                                               mode, "--threads", NULL, "--",
                                                               program, workloads[i], NULL},
                                              runs);
            printf("  %s %.2f", workloads[i], gain);
            of_threads *= pow(gain, 1.0 / WORKLOADS);
            of_processes *= pow(gain_of_two_processes(bench, program, mode, workloads[i], runs),
                                1.0 / WORKLOADS);
        }
        printf("\n  Their geometric mean is %.2f, and two processes at once gain %.2f\n",
               of_threads, of_processes);
        met = verdict("  the first over the second", of_threads / of_processes, "0.9",
                      of_threads >= 0.9 * of_processes) &&
              met;
    }
    free(program);
    return met;
}
