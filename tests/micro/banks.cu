// Cycles for each warp's access to shared memory and to the L1, by width and stride: its latency
// in one warp, and its interval in an SM that has sixteen.
#include "probe.cuh"

enum { WORDS = 4096, UNROLLED = 16, WARPS = 16 };

// `access(words, place, last)` returns what the next one is given. Memory holds zeros.
template <bool DEPENDENT, class Access> double time_accesses(int stride, Access access) {
    int warps = DEPENDENT ? 1 : WARPS;
    return cycles_per_step(1, 32 * warps, 2,
                           [=] __device__(int rounds) {
                               __shared__ __align__(16) unsigned words[WORDS];
                               for (int i = threadIdx.x; i < WORDS; i += blockDim.x)
                                   words[i] = 0;
                               __syncthreads();
                               unsigned place = threadIdx.x % 32 * stride, sum = 0;
#pragma unroll 1
                               for (int round = 0; round < rounds; round++) {
#pragma unroll
                                   for (int i = 0; i < UNROLLED; i++)
                                       (DEPENDENT ? place : sum) += access(words + i * 128, place);
                                   place += sum;
                               }
                               return place;
                           }) /
           (UNROLLED * warps);
}

template <class Access>
void measure(const char *name, bool returns, std::vector<int> strides, Access access) {
    for (int stride : strides) {
        if (returns)
            printf("%s, stride %d, latency: %.2f\n", name, stride,
                   time_accesses<true>(stride, access));
        printf("%s, stride %d, interval: %.2f\n", name, stride,
               time_accesses<false>(stride, access));
    }
}

#define ACCESS(...) [=] __device__(unsigned *words, unsigned at) -> unsigned { __VA_ARGS__; }

__device__ unsigned load_four(const unsigned *place) {
    uint4 got;
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w)
                 : "r"(unsigned(__cvta_generic_to_shared(place))));
    return (got.x | got.y) | (got.z | got.w);
}

__device__ void store_four(unsigned *place, unsigned value) {
    asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"r"(
                     unsigned(__cvta_generic_to_shared(place))),
                 "r"(value));
}

__device__ unsigned folded(u64 value) {
    return unsigned(value) | unsigned(value >> 32);
}

int main() {
    Buffer<unsigned> zeros(2 * WORDS);
    const unsigned *cached = zeros;
    unsigned zero = zeros[0];
    measure("load", true, {0, 1, 2, 8, 32}, ACCESS(return ((volatile unsigned *)words)[at]));
    measure("load 8", true, {0, 2, 4}, ACCESS(return folded(*(volatile u64 *)(words + at))));
    measure("load 16", true, {0, 4, 8}, ACCESS(return load_four(words + at)));
    measure("store", false, {0, 1, 8}, ACCESS(return ((volatile unsigned *)words)[at] = zero));
    measure("store 8", false, {0, 2}, ACCESS(return *(volatile u64 *)(words + at) = zero));
    measure("store 16", false, {0, 4}, ACCESS(store_four(words + at, zero); return 0));
    measure("atomic add", true, {0, 1, 8}, ACCESS(return atomicAdd(words + at, at & zero)));
    measure("atomic count", false, {0, 1, 8}, ACCESS(atomicAdd(words + at, 1); return 0));
    measure("atomic exchange", true, {0, 1}, ACCESS(return atomicExch(words + at, zero)));
    measure("compare and swap", true, {0, 1, 8}, ACCESS(return atomicCAS(words + at, 1, zero)));
    measure("atomic fp32 add", false, {0, 1}, ACCESS(atomicAdd((float *)words + at, 1); return 0));
    measure("atomic fp64 add", false, {0, 2},
            ACCESS(atomicAdd((double *)(words + at), 1); return 0));
    measure(
        "L1 load", true, {0, 1, 2, 8, 32, 33},
        ACCESS(return __ldca(cached + at + __cvta_generic_to_shared(words) / 128 * 32 % WORDS)));
    measure("L1 load 8", true, {0, 2},
            ACCESS(return folded(__ldca(
                (const u64 *)(cached + at + __cvta_generic_to_shared(words) / 128 * 32 % WORDS)))));
}
