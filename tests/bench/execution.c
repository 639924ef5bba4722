// How fast `lanesim exec` runs the workloads in kernels.cu, and the sample GEMMs.
#include "sim/base/bits.h"
#include "sim/base/tools.h"
#include "tests/bench/bench.h"

#include <jansson.h>

static double warp_instructions_in(const char *path) {
    json_t *results = json_load_file(path, 0, NULL);
    json_t *kernels = json_object_get(results, "kernels");
    double total = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++)
        total +=
            json_number_value(json_object_get(json_array_get(kernels, i), "warp_instructions"));
    json_decref(results);
    if (total == 0)
        give_up(path, "lists no instructions");
    return total;
}

static void print_mode(const char *lanesim, const char *program, const char *mode, int runs) {
    static const char *const workloads[] = {"gemm", "stencil", "reduction", "bfs"};
    size_t count = COUNT_OF(workloads);
    char *json = format_string("%s.json", program);
    double product = 1;
    printf("  %-10s", mode);
    for (size_t i = 0; i < count; i++) {
        Cost cost = unmeasured;
        for (int run = 0; run < runs; run++)
            measure(&cost,
                    (const char *const[]){lanesim, "exec", "--gpu", "h100", "--mode", mode,
                                          "--json", json, "--", program, workloads[i], NULL},
                    NULL, NULL);
        double rate = warp_instructions_in(json) / cost.seconds / 1e6;
        product *= rate;
        printf("  %s %5.1f", workloads[i], rate);
        fflush(stdout);
    }
    printf("   geometric mean %5.1f\n", pow(product, 1 / (double)count));
    free(json);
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

void print_execution_rates(const char *lanesim) {
    Error error = {0};
    char *nvdisasm = find_cuda_tool("nvdisasm", &error);
    char *nvcc = nvdisasm ? find_cuda_tool("nvcc", &error) : NULL;
    free(nvdisasm);
    if (!nvcc) {
        printf("\nSkipped running CUDA programs: %s\n", text_string(&error.message));
        text_free(&error.message);
        return;
    }
    puts("\nCUDA programs on h100, in millions of warp instructions a second");
    char *folder = new_scratch_folder();
    char *program = format_string("%s/kernels", folder);
    compile(nvcc, "-arch=sm_90", "tests/bench/kernels.cu", program);
    print_mode(lanesim, program, "functional", 5);
    print_mode(lanesim, program, "cycle", 1);
    print_gemms(lanesim, nvcc, program);
    free(program);
    remove_scratch_folder(folder);
    free(nvcc);
}
