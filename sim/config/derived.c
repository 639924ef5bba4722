#include "sim/config/derived.h"

#include "isa/arch.h"
#include "sim/base/sectors.h"
#include "sim/config/peaks.h"

// Per second, from a rate for each SM and cycle.
static double whole_gpu(const Config *config, uint64_t rate) {
    return (double)rate * (double)config->sm_count * (double)config->core_clock;
}

double teraflops(const Config *config, uint64_t multiply_adds) {
    return 2 * whole_gpu(config, multiply_adds) / 1e12;
}

Derived derive(const Config *c) {
    return (Derived){{
        {"FP64", teraflops(c, c->sm_fp64_lanes), "TFLOP/s"},
        {"FP32", teraflops(c, lane_rate(c, MMA_FP32)), "TFLOP/s"},
        {"FP16", teraflops(c, lane_rate(c, MMA_FP16)), "TFLOP/s"},
        {"Tensor FP64", teraflops(c, c->tensor_fp64), "TFLOP/s"},
        {"Tensor FP32", teraflops(c, c->tensor_fp32), "TFLOP/s"},
        {"Tensor TF32", teraflops(c, c->tensor_tf32), "TFLOP/s"},
        {"Tensor FP16", teraflops(c, c->tensor_fp16), "TFLOP/s"},
        {"Tensor BF16", teraflops(c, c->tensor_bf16), "TFLOP/s"},
        {"Tensor FP8", teraflops(c, c->tensor_fp8), "TFLOP/s"},
        {"Tensor FP4", teraflops(c, c->tensor_fp4), "TFLOP/s"},
        {"Tensor INT8", teraflops(c, c->tensor_int8), "TOP/s"},
        {"Special functions", whole_gpu(c, c->sm_sfu_lanes) / 1e12, "TOP/s"},
        {"L1 and shared memory",
         whole_gpu(c, c->shared_banks * WORD_BYTES) / (double)c->l1_pass_cycles / 1e9, "GB/s"},
        {"Crossbar, to the SMs", whole_gpu(c, c->crossbar_read_bytes) / 1e9, "GB/s"},
        {"L2", (double)(c->l2_slices * c->l2_slice_bytes) * (double)l2_hertz(c) / 1e9, "GB/s"},
        {"Last-level cache", c->llc_size ? (double)c->llc_bandwidth / 1e9 : 0, "GB/s"},
        {"DRAM", (double)c->dram_bandwidth / 1e9, "GB/s"},
        {"DRAM, one channel", (double)c->dram_bandwidth / (double)c->dram_channels / 1e9, "GB/s"},
        {"FP32 ridge point", 2 * whole_gpu(c, lane_rate(c, MMA_FP32)) / (double)c->dram_bandwidth,
         "FLOP/byte"},
        {"Special functions, each",
         (double)c->sm_subcores * lanes_of_arch((unsigned)c->gpu_arch) /
             (double)max_u64(c->sm_sfu_lanes, 1),
         "cycles of a sub-core's pipe"},
        {"L1, all of it", (double)c->l1_size / (double)(c->l1_ways * LINE_BYTES), "sets"},
        {"L2, one slice", (double)c->l2_size / (double)(c->l2_slices * c->l2_ways * LINE_BYTES),
         "sets"},
        {"Registers",
         (double)c->sm_registers / (double)(c->sm_max_warps * lanes_of_arch((unsigned)c->gpu_arch)),
         "for each thread of a full SM"},
        {"Launch", nanoseconds_of(c, launch_latency_cycles(c) + 2 * c->launch_block_latency), "ns"},
    }};
}
