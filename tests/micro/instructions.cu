// Cycles for each step of a chain of operations: its latency in one warp, and its interval in a
// sub-core that has four warps of four chains each.
#include "probe.cuh"

#include <cuda_fp16.h>

enum { UNROLLED = 32 };

template <class T, int CHAINS, class Step> double time_chains(int threads, T other, Step step) {
    return cycles_per_step(1, threads, 4,
                           [=] __device__(int rounds) {
                               T values[CHAINS];
                               for (int chain = 0; chain < CHAINS; chain++)
                                   values[chain] = T(threadIdx.x % 32 + chain + rounds);
#pragma unroll 1
                               for (int round = 0; round < rounds; round++) {
#pragma unroll
                                   for (int i = 0; i < UNROLLED * CHAINS; i++)
                                       values[i % CHAINS] = step(values[i % CHAINS], other);
                               }
                               for (int chain = 1; chain < CHAINS; chain++)
                                   values[0] += values[chain];
                               return values[0];
                           }) /
           (UNROLLED * CHAINS);
}

template <class T, class Step> void measure(const char *name, T other, Step step) {
    printf("%s latency: %.2f\n", name, time_chains<T, 1>(32, other, step));
    printf("%s interval: %.2f\n", name, time_chains<T, 4>(512, other, step) / 4);
}

#define STEP(name, other, ...)                                                                     \
    measure(name, other, [] __device__(decltype(other) x, decltype(other) y) -> decltype(other) {  \
        return __VA_ARGS__;                                                                        \
    })

// The compiler may not merge or move these.
#define PTX(name, other, kind, text)                                                               \
    measure(name, other, [] __device__(decltype(other) x, decltype(other) y) {                     \
        asm volatile("{" text "}" : "+" kind(x) : kind(y));                                        \
        return x;                                                                                  \
    })

__constant__ unsigned constants[64];

int main() {
    const float real = 1.0009765625f;
    const double wide = 1.0009765625;
    const unsigned word = 3;
    const u64 pair = 3;
    PTX("fp32 add", +real, "f", "add.f32 %0, %0, %1;");
    PTX("fp32 fma", +real, "f", "fma.rn.f32 %0, %0, %1, %0;");
    PTX("fp32 min and multiply", +real, "f", "min.f32 %0, %0, %1; mul.f32 %0, %0, %1;");
    PTX("fp16 fma", +word, "r", "fma.rn.f16x2 %0, %0, %1, %0;");
    PTX("fp64 add", +wide, "d", "add.f64 %0, %0, %1;");
    PTX("fp64 fma", +wide, "d", "fma.rn.f64 %0, %0, %1, %0;");
    STEP("fp64 select", +wide, x > y ? x + y : y);
    PTX("funnel shift", +word, "r", "shf.l.wrap.b32 %0, %0, %1, %0;");
    PTX("permute", +word, "r", "prmt.b32 %0, %0, %1, %0;");
    STEP("add and xor", +word, (x + y) ^ y);
    STEP("compare and select", +word, x > y ? x - y : x ^ 0x5555);
    PTX("integer multiply", +word, "r", "mad.lo.u32 %0, %0, %0, %1;");
    PTX("high multiply", +word, "r", "mul.hi.u32 %0, %0, %1;");
    STEP("wide multiply", +pair, u64(unsigned(x >> 32)) * unsigned(y) + x);
    STEP("64-bit multiply", +pair, x * x + y);
    PTX("dot product", +word, "r", "dp4a.u32.u32 %0, %0, %1, %0;");
    STEP("byte differences", +word, __vabsdiffu4(x, y));
    PTX("population count", +word, "r", "popc.b32 %0, %0;");
    PTX("leading one", +word, "r", "bfind.u32 %0, %0;");
    PTX("exponential", +real, "f", "ex2.approx.ftz.f32 %0, %0;");
    PTX("root", +real, "f", "rsqrt.approx.ftz.f32 %0, %0;");
    PTX("sine", +real, "f", "sin.approx.ftz.f32 %0, %0;");
    PTX("fp32 to integer", +real, "f", ".reg .b32 t; cvt.rzi.s32.f32 t, %0; mov.b32 %0, t;");
    PTX("integer to fp32", +word, "r", "cvt.rn.f32.s32 %0, %0;");
    PTX("integer to fp32, up", +word, "r", "cvt.rp.f32.u32 %0, %0;");
    PTX("fp32 to fp16", +word, "r", "cvt.rn.f16x2.f32 %0, %0, %1;");
    STEP("fp32 floor", +real, floorf(x) + y);
    STEP("fp32 to fp64 and back", +real, float(double(x) + 0.1));
    PTX("fp64 to integer", +pair, "l", "cvt.rzi.s64.f64 %0, %0;");
    PTX("integer to fp64", +pair, "l", "cvt.rn.f64.s64 %0, %0;");
    STEP("fp64 to word and back", +wide, double(int(x)) + y);
    STEP("fp64 floor", +wide, floor(x) + y);
    STEP("fp32 divide", +real, y / x);
    STEP("fp32 square root", +real, sqrtf(x + y));
    STEP("fp64 divide", +wide, y / x);
    STEP("fp64 square root", +wide, sqrt(x + y));
    STEP("integer divide", +word, 0x7654321 / (x + y));
    STEP("shuffle", +word, __shfl_xor_sync(~0U, x, 1));
    STEP("ballot", +word, __ballot_sync(~0U, x > y) + threadIdx.x);
    STEP("match", +word, __match_any_sync(~0U, x) + y);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define WARP_SUM(x) __reduce_add_sync(~0U, x)
#else
#define WARP_SUM(x) x
#endif
    if (properties().major >= 8)
        STEP("warp sum", +word, WARP_SUM(x) + threadIdx.x);
    STEP("constant", +word, constants[x % 64]);
    STEP("constant, four addresses", +word, constants[(x + threadIdx.x % 4) % 64]);
    printf("empty loop: %.2f\n", cycles_per_step(1, 32, 64, [] __device__(int steps) {
               unsigned x = threadIdx.x;
               _Pragma("unroll 1") for (int i = 0; i < steps; i++) x = x * x + 1;
               return x;
           }));
    printf("divergent loop: %.2f\n", cycles_per_step(1, 32, 64, [] __device__(int steps) {
               unsigned x = threadIdx.x;
               _Pragma("unroll 1") for (int i = 0; i < steps; i++) {
                   if ((threadIdx.x + i) % 2)
                       _Pragma("unroll") for (int j = 0; j < 10; j++) x = x * x + 1;
                   else
                       _Pragma("unroll") for (int j = 0; j < 10; j++) x = __funnelshift_l(x, i, x);
               }
               return x;
           }));
}
