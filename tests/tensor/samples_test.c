// What the kernels in traces/ are there to show. A few SMs stand for the GPU, to keep this quick.
#include "tests/exec/cuda.h"

#define BUSY "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active"

static const char *sample(const char *name, Target target) {
    return compiled_from(formatted("traces/%s.cu", name), target);
}

// The kernel's own check of its results must pass.
static json_t *run_sample(const char *name, Target target, const char *setting,
                          const char *const arguments[3]) {
    Finished finished = LANESIM("exec", "--gpu", target.gpu, "--set", setting, "--json",
                                scratch("live.json"), "--save-trace", scratch("live.lst"), "--",
                                sample(name, target), arguments[0], arguments[1], arguments[2]);
    CHECK_EQUAL(finished.status, 0);
    json_t *result = json_load_file(scratch("live.json"), 0, NULL);
    REQUIRE(result);
    return result;
}

#define RUN_SAMPLE(name, target, setting, ...)                                                     \
    run_sample(name, target, setting, (const char *const[3]){__VA_ARGS__})

static void check_replay(json_t *live, const char *gpu) {
    json_t *replayed = RESULT_OF(scratch("live.lst"), "--gpu", gpu);
    CHECK_EQUAL(sum_over_kernels(replayed, "cycles"), sum_over_kernels(live, "cycles"));
    json_decref(replayed);
}

static void check_gemm(const char *name, Target target, double peak_operations) {
    json_t *deep = RUN_SAMPLE(name, target, "tma.max_requests=512", "256", "16384", "4");
    check_replay(deep, target.gpu);
    json_t *shallow = RUN_SAMPLE(name, target, "tma.max_requests=512", "256", "16384", "1");
    json_t *kernel = kernel_at(deep, 0);
    CHECK(metric_in(kernel, BUSY) >= 80 && metric_in(kernel, BUSY) <= 100);
    CHECK_NEAR(metric_in(kernel, "sm__ops_path_tensor.sum"), 2.0 * 256 * 256 * 16384, 0);
    CHECK(metric_in(kernel, "sm__ops_path_tensor.sum") <
          2 * peak_operations * count_in(kernel, "cycles"));
    CHECK(2 * sum_over_kernels(shallow, "cycles") > 3 * sum_over_kernels(deep, "cycles"));
    json_decref(deep);
    json_decref(shallow);
}

TEST(a_pipelined_gemm_keeps_the_tensor_pipe_busy_and_one_stage_does_not) {
    if (!have_cuda_tools())
        return;
    check_gemm("gemm_wgmma", hopper, 4096);
    check_gemm("gemm_tcgen05", blackwell, 8192);
    json_decref(
        RUN_SAMPLE("gemm_mma", ((Target){80, false, "a100"}), "sm.count=108", "256", "256", "3"));
}

TEST(a_trace_of_clusters_and_barriers_replays_to_the_live_cycles) {
    if (!have_cuda_tools())
        return;
    // Its last kernels poll the clock.
    Finished live = LANESIM("exec", "--gpu", "b200", "--stop-after", "13", "--json",
                            scratch("live.json"), "--save-trace", scratch("live.lst"), "--",
                            compiled_from("tests/tensor/copies.cu", blackwell));
    CHECK_EQUAL(live.status, 0);
    json_t *result = json_load_file(scratch("live.json"), 0, NULL);
    CHECK_CONTAINS(keep(json_dumps(result, 0)), "hand_round");
    check_replay(result, "b200");
    json_decref(result);
}

TEST(split_inputs_come_near_the_accuracy_of_fp32) {
    if (!have_cuda_tools())
        return;
    const char *errors = LANESIM("exec", "--gpu", "b200", "--mode", "functional", "--",
                                 sample("fp32_emulation", blackwell))
                             .out;
    double fp32 = number_after(errors, "fp32: relative error ");
    CHECK(fp32 > 1e-8 && fp32 < 1e-6);
    CHECK(number_after(errors, "tf32: relative error ") > 100 * fp32);
    // Each MMA rounds its sum towards zero, and those errors add up.
    CHECK_NEAR(number_after(errors, "tf32x3: relative error ") / fp32, 3, 1);
    CHECK(number_after(errors, "bf16x9: relative error ") < 2 * fp32);
}

TEST(attention_is_held_back_by_the_special_function_unit) {
    if (!have_cuda_tools())
        return;
    json_t *result = RUN_SAMPLE("attention", blackwell, "sm.count=8", "16", "64");
    json_t *wider = RESULT_OF(scratch("live.lst"), "--gpu", "b200", "--set", "sm.count=8", "--set",
                              "sm.sfu_lanes=32");
    uint64_t cycles = count_in(kernel_at(result, 0), "cycles");
    CHECK_STRING(string_in(kernel_at(result, 0), "limiter"), "sfu");
    CHECK(count_in(kernel_at(result, 1), "cycles") < cycles);
    CHECK(strcmp(string_in(kernel_at(result, 1), "limiter"), "sfu") != 0);
    CHECK(count_in(kernel_at(wider, 0), "cycles") < 0.95 * cycles);
    json_decref(result);
    json_decref(wider);
}

TEST(block_sparse_attention_does_a_quarter_of_the_work) {
    if (!have_cuda_tools())
        return;
    json_t *result = RUN_SAMPLE("sparse_attention", blackwell, "sm.count=148", NULL);
    CHECK_NEAR(metric_in(kernel_at(result, 0), "sm__ops_path_tensor.sum"),
               4 * metric_in(kernel_at(result, 1), "sm__ops_path_tensor.sum"), 0);
    CHECK(count_in(kernel_at(result, 1), "cycles") < count_in(kernel_at(result, 0), "cycles"));
    json_decref(result);
}
