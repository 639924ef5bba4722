// How fast `lanesim exec` runs the workloads in kernels.cu, and the sample GEMMs.
#include "isa/amdgpu/toolkit.h"
#include "isa/arch.h"
#include "sim/base/bits.h"
#include "sim/base/tools.h"
#include "tests/bench/bench.h"

typedef struct {
    const char *gpu;
    char *program;
} Contender;

// The GPUs take turns, so that a busy spell of the host's slows both.
static bool compare_in_mode(const char *lanesim, Contender *contenders, const char *mode,
                            int runs) {
    static const char *const workloads[] = {"gemm", "stencil", "reduction", "bfs"};
    double rates[2][COUNT_OF(workloads)] = {0};
    char *json = format_string("%s.json", contenders->program);
    for (size_t turn = 0; turn < 2 * COUNT_OF(workloads) * (size_t)runs; turn++) {
        const Contender *contender = &contenders[turn % 2];
        size_t i = turn / 2 % COUNT_OF(workloads);
        Cost cost = unmeasured;
        measure(&cost,
                (const char *const[]){lanesim, "exec", "--gpu", contender->gpu, "--mode", mode,
                                      "--json", json, "--", contender->program, workloads[i], NULL},
                NULL, NULL);
        rates[turn % 2][i] = fmax(rates[turn % 2][i],
                                  total_in_results(json, "warp_instructions") / cost.seconds / 1e6);
    }
    size_t count = COUNT_OF(workloads);
    double means[2] = {1, 1};
    for (size_t gpu = 0; gpu < 2; gpu++) {
        printf("  %-10s %-6s", mode, contenders[gpu].gpu);
        for (size_t i = 0; i < COUNT_OF(workloads); i++) {
            means[gpu] *= pow(rates[gpu][i], 1.0 / (double)count);
            printf("  %s %5.1f", workloads[i], rates[gpu][i]);
        }
        printf("  geometric mean %5.1f\n", means[gpu]);
    }
    free(json);
    return verdict("  AMDGPU's rate over SASS's", means[1] / means[0], "at least 0.5",
                   means[1] >= means[0] / 2);
}

static void compile(const char *nvcc, const char *target, const char *source, const char *program) {
    Cost cost = unmeasured;
    measure(&cost,
            (const char *const[]){nvcc, "-O2", "-cudart", "shared", target, source, "-o", program,
                                  NULL},
            NULL, NULL);
}

static void print_gemms(const char *lanesim, const char *nvcc, const char *program) {
    static const struct {
        const char *source, *target, *gpu;
    } gemms[] = {{"traces/gemm_mma.cu", "-arch=sm_80", "a100"},
                 {"traces/gemm_wgmma.cu", "-gencode=arch=compute_90a,code=sm_90a", "h100"},
                 {"traces/gemm_tcgen05.cu", "-gencode=arch=compute_100a,code=sm_100a", "b200"}};
    puts("\nA BF16 GEMM of 2048 cubed in cycle mode; the target is 20 s");
    for (size_t i = 0; i < COUNT_OF(gemms); i++) {
        Cost cost = unmeasured;
        compile(nvcc, gemms[i].target, gemms[i].source, program);
        measure(&cost,
                (const char *const[]){lanesim, "exec", "--gpu", gemms[i].gpu, "--", program, "2048",
                                      "2048", NULL},
                NULL, "correct");
        print_cost(gemms[i].source, cost);
    }
}

bool execution_rates(const char *lanesim) {
    static const char source[] = "tests/bench/kernels.cu";
    Error error = {0};
    char *folder = new_scratch_folder();
    Contender contenders[] = {{"h100", format_string("%s/cuda", folder)},
                              {"mi300a", format_string("%s/hip", folder)}};
    free(find_cuda_tool("nvdisasm", &error));
    char *nvcc = find_cuda_tool("nvcc", &error);
    bool met = true;
    if (failed(&error) ||
        !compile_hip(ARCH_GFX942, (const char *const[]){source, "-o", contenders[1].program, NULL},
                     &error)) {
        printf("\nSkipped running programs: %s\n", text_string(&error.message));
    } else {
        puts("\nCUDA and HIP programs, in millions of warp or wave instructions a second");
        compile(nvcc, "-arch=sm_90", source, contenders[0].program);
        met = compare_in_mode(lanesim, contenders, "functional", 5);
        met = compare_in_mode(lanesim, contenders, "cycle", 1) && met;
        print_gemms(lanesim, nvcc, contenders[0].program);
    }
    free(contenders[0].program);
    free(contenders[1].program);
    remove_scratch_folder(folder);
    free(nvcc);
    error_free(&error);
    return met;
}
