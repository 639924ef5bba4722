// Blackwell's tensor memory and its MMAs. An address has a lane in its upper half, and a column in
// its lower. `BLOCKS` is 2 for a pair of SMs.
#pragma once

#include "async.cuh"

// These two are for a whole warp.
template <int BLOCKS = 1> __device__ void allocate_columns(uint32_t *address, int columns) {
    asm volatile("tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;"
                 "tcgen05.relinquish_alloc_permit.cta_group::%2.sync.aligned;" ::"r"(
                     shared_address(address)),
                 "r"(columns), "n"(BLOCKS)
                 : "memory");
}

template <int BLOCKS = 1> __device__ void free_columns(uint32_t address, int columns) {
    asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;" ::"r"(address),
                 "r"(columns), "n"(BLOCKS));
}

// Barriers order what threads do to tensor memory only between these two.
__device__ inline void fence_before_signalling() {
    asm volatile("tcgen05.wait::st.sync.aligned; tcgen05.fence::before_thread_sync;" ::: "memory");
}

__device__ inline void fence_after_waiting() {
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

__device__ inline void sync_tensor_memory() {
    __syncwarp();
    fence_before_signalling();
    __syncthreads();
    fence_after_waiting();
}

// BF16 inputs and FP32 sums. B's rows run along K unless it is transposed.
__host__ __device__ constexpr uint32_t bf16_form(int m, int n, bool b_transposed = false) {
    return 1 << 4 | 1 << 7 | 1 << 10 | b_transposed << 16 | n / 8 << 17 | m / 16 << 24;
}

template <int BLOCKS = 1>
__device__ void multiply(uint32_t sums, uint64_t a, uint64_t b, uint32_t form, bool adds) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %4, 0; tcgen05.mma.cta_group::%5.kind::f16 [%0], "
                 "%1, %2, %3, p;}" ::"r"(sums),
                 "l"(a), "l"(b), "r"(form), "r"(+adds), "n"(BLOCKS));
}

// With A in tensor memory.
template <int BLOCKS = 1>
__device__ void multiply(uint32_t sums, uint32_t a, uint64_t b, uint32_t form, bool adds) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %4, 0; tcgen05.mma.cta_group::%5.kind::f16 [%0], "
                 "[%1], %2, %3, p;}" ::"r"(sums),
                 "r"(a), "l"(b), "r"(form), "r"(+adds), "n"(BLOCKS));
}

template <int BLOCKS = 1> __device__ void arrive_after_multiplying(Barrier &barrier) {
    asm volatile(
        "tcgen05.commit.cta_group::%1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
            shared_address(&barrier)),
        "n"(BLOCKS)
        : "memory");
}

// Each thread of a warpgroup has the lane of its own number.
__device__ inline uint32_t own_lanes(uint32_t address) {
    return address + (threadIdx.x / 32 % 4 * 32 << 16);
}

#define SIXTEEN(kind, v)                                                                           \
    kind(v[0]), kind(v[1]), kind(v[2]), kind(v[3]), kind(v[4]), kind(v[5]), kind(v[6]),            \
        kind(v[7]), kind(v[8]), kind(v[9]), kind(v[10]), kind(v[11]), kind(v[12]), kind(v[13]),    \
        kind(v[14]), kind(v[15])
#define FIRST_SIXTEEN "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}"

template <int COUNT> __device__ void load_columns(float (&values)[COUNT], uint32_t address) {
    for (int i = 0; i < COUNT; i += 16)
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 " FIRST_SIXTEEN ", [%16];"
                     : SIXTEEN("=f", (values + i))
                     : "r"(own_lanes(address) + i));
    asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

template <int COUNT> __device__ void store_columns(uint32_t address, const float (&values)[COUNT]) {
    for (int i = 0; i < COUNT; i += 16)
        asm volatile("tcgen05.st.sync.aligned.32x32b.x16.b32 [%16], " FIRST_SIXTEEN
                     ";" ::SIXTEEN("f", (values + i)),
                     "r"(own_lanes(address) + i));
}
